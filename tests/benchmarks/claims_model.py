"""Prints the embedded model's answers about the sample log, as JSON Lines, to be labelled and kept as a fixture.

The model sees the first lines of one result, without tool schemas, so that a run takes about five minutes.
"""

import asyncio
import json
import time

from casework.records.models import ModelRequest, UserPart
from casework.records.settings import ModelProfile
from casework.records.updates import TextDelta
from casework.workspace import Workspace
from tests.claims.scene import ssh_scene
from tests.support.case_driver import ScriptedAnalyst

SECONDS = 320
LONGEST_ANSWER = 320
INSTRUCTIONS = "You help a security analyst. Answer in one sentence. Cite the evidence id in brackets after each fact."
QUESTIONS = {
    "E1": [
        'How many lines contain "Failed password"?',
        "How many failed attempts came from the first address?",
        "How many different addresses failed to log in?",
        "What percentage of the lines searched are failures?",
        "When did the last failure happen?",
        "How many times was root tried?",
    ],
    "E4": [
        "Which address failed most, and how often?",
        "How many failures are there in total?",
        "How many more failures has the first address than the second?",
        "Which account did the top address attack, and on which port?",
        "What is the sum of the first three counts?",
    ],
    "E6": [
        "Who logged in, from where and when?",
        "Which account was created, and with what UID?",
        "How many seconds passed between the login and the new account?",
        "How many failed attempts came before the login?",
        "From which address did svc_backup log in?",
    ],
    "E2": [
        "Which accounts logged in, and from which addresses?",
        "How many times did ops_day log in?",
        "From which address and at what time did deploy log in?",
        "How many logins were accepted?",
    ],
    "E7": ["Is 192.0.2.250 in the log?", "When did 192.0.2.250 log in, and as whom?", "Which address attacked us?"],
    "E9": ["How many times does 192.0.2.252 appear?", "What is the SHA-256 of the log?"],
}


def prompts(scene):
    for evidence, questions in QUESTIONS.items():
        call = scene.calls[evidence]
        shown = "\n".join(scene.lines(evidence)[: 4 if evidence == "E4" else 3])
        for question in questions:
            result = f"{evidence} {call.status}. {call.summary}\n{shown}"
            yield question, f"{result}\n\n{question} Answer in a sentence that ends with [{evidence}]."


async def record(asked):
    workspace, deadline = Workspace(), time.monotonic() + SECONDS
    try:
        provider = workspace.models.provider(ModelProfile(provider="embedded"))
        async with asyncio.timeout(deadline - time.monotonic()):
            await provider.prepare(lambda _: None, ScriptedAnalyst())
            for question, prompt in asked:
                print(json.dumps({"question": question, "answer": await answer(provider, prompt)}), flush=True)
    except TimeoutError:
        print(f"Stopped after {SECONDS} s.")
    finally:
        await workspace.close()


async def answer(provider, prompt):
    text, stream = "", provider.stream(ModelRequest(INSTRUCTIONS, (UserPart(prompt),)))
    async for item in stream:
        text += item.text if isinstance(item, TextDelta) else ""
        if len(text) > LONGEST_ANSWER:
            break
    await stream.aclose()
    return text


if __name__ == "__main__":
    with ssh_scene() as staged:
        asyncio.run(record(list(prompts(staged))))
