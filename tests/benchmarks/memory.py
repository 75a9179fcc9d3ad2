"""How long the reads behind the memory panels, the brief and a search over all cases take."""

import asyncio
import os
import statistics
import tempfile
import time

from casework.analysis.tokens import estimate
from casework.engine import memory_prompt
from casework.engine.credential_mask import CredentialMask
from casework.records.memory import Entity, Finding, MemoryEntry, OpenQuestion, TimelineEvent, Todo
from casework.records.settings import AnalystSettings
from casework.workspace import Workspace, in_thread, search
from casework.workspace.memory import CaseMemory
from tests.benchmarks.memory_cases import build

RUNS = 7
CASES = 200


async def measure(name, work):
    """Processor time is given too, since other work on the machine stretches the rest."""
    took, processor = [], time.process_time()
    for _ in range(RUNS):
        began = time.perf_counter()
        result = await work()
        took.append((time.perf_counter() - began) * 1000)
    used = (time.process_time() - processor) * 1000 / RUNS
    print(f"{name:<46} first {took[0]:4.0f} ms, median {statistics.median(took):4.0f} ms, processor {used:4.0f} ms")
    return result


async def many_cases(workspace):
    folders = [build(workspace, f"Case {n}", entities=50, events=200, notes=10, messages=40) for n in range(CASES)]
    case = workspace.open(folders[0])
    await asyncio.sleep(3)
    print(f"{CASES} cases, each with 50 entities, 200 events, 30 other items and 40 messages")
    for text in ("nowhere-to-be-found", "site-5.example[.]org", "zürich"):
        found = await measure(f"search for {text}", lambda text=text: search.search(workspace, text))
        assert not found.skipped
    entities = await CaseMemory(workspace, case).page(Entity, 50)
    assert (
        await measure("also in other cases, for 50 entities", lambda: search.also_in(workspace, case, entities))
    ).hits


async def one_big_case(workspace):
    case = workspace.open(build(workspace, "Big"))
    memory = CaseMemory(workspace, case)
    print(await memory.counts())

    async def panel():
        return [
            await memory.counts(),
            *[await memory.page(kind, 100) for kind in (Finding, Entity, OpenQuestion, Todo)],
        ]

    await measure("memory panel: counts and 100 of each kind", panel)
    await measure("graph of 150 entities", lambda: memory.graph(150))
    await measure("graph of 150 around the largest hub", lambda: memory.graph(150, "X1"))
    await measure("items that cite evidence, where none does", lambda: memory.citing("E2"))
    await measure("filter events by a word that none has", lambda: memory.page(TimelineEvent, 100, text="absent"))
    await measure("an item's history", lambda: memory.history("X5"))
    await measure("add a to-do", lambda: memory.add(Todo, MemoryEntry(text="Call the owner")))
    for tokens in (memory_prompt.SLOW_TOKENS, memory_prompt.TOKENS):
        text = await measure(
            f"brief of at most {tokens} tokens",
            lambda t=tokens: in_thread(
                memory_prompt.compose, case.store, None, AnalystSettings(), t, CredentialMask(())
            ),
        )
        print(f"  it has {estimate(text)} tokens")
    await measure("search over all those cases and this one", lambda: search.search(workspace, "nowhere-to-be-found"))


async def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["CASEWORK_HOME"] = home
        workspace = Workspace()
        try:
            await many_cases(workspace)
            await one_big_case(workspace)
        finally:
            await workspace.close()


if __name__ == "__main__":
    asyncio.run(main())
