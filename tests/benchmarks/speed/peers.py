"""The same work by others. It is run as a script: `peers.py NAME URL`."""

import json
import sqlite3
import sys
from pathlib import Path

QUESTION = "Read the files in ./"


def read_file(path: str) -> str:
    """Read a whole file."""
    return Path(path).read_text()


def pydantic_ai(url):
    from pydantic_ai import Agent, UsageLimits
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("instant", provider=OpenAIProvider(base_url=url, api_key="none"))
    Agent(model, tools=[read_file]).run_sync(QUESTION, usage_limits=UsageLimits(request_limit=None))


def bare_httpx(url):
    import httpx

    record = sqlite3.connect("bare.db", isolation_level=None)
    record.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS log (text)")
    messages = [{"role": "user", "content": QUESTION}]
    with httpx.Client(trust_env=False) as client:
        while True:
            said = client.post(f"{url}/chat/completions", json={"messages": messages}).json()["choices"][0]["message"]
            record.execute("INSERT INTO log VALUES (?)", [json.dumps(said)])
            if "tool_calls" not in said:
                return
            (call,) = said["tool_calls"]
            result = read_file(**json.loads(call["function"]["arguments"]))
            record.execute("INSERT INTO log VALUES (?)", [result])
            messages += [said, {"role": "tool", "tool_call_id": call["id"], "content": result}]


if __name__ == "__main__":
    {"pydantic-ai": pydantic_ai, "httpx": bare_httpx}[sys.argv[1]](sys.argv[2])
