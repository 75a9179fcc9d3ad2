"""A tool step, and the launch before it. Each program is timed from outside, by when its requests arrive."""

import inspect
import json
import os
import statistics
import subprocess
import sys
import time
import venv
from collections import defaultdict
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from casework.records.calls import FileRead
from casework.store import conversations
from casework.store.case import Case
from casework.system.home import Home
from tests.benchmarks.speed import peers
from tests.benchmarks.speed.instant_model import InstantModel
from tests.benchmarks.speed.rows import Row
from tests.support.case_driver import PROJECT, command

FILES, ROUNDS, CALLS = 50, 7, 100_000
PEERS = PROJECT / ".venv" / "peers" / ("Scripts" if sys.platform == "win32" else "bin")
LARGE = f"A case of {CALLS:,} calls"


def measure(folder):
    files = [folder / f"{number}.txt" for number in range(FILES)]
    for number, path in enumerate(files):
        path.write_text("".join(f"Line {line} of file {number}, which is small.\n" for line in range(5)))
    install_peers()
    steps, launches = defaultdict(list), defaultdict(list)
    with closing(InstantModel(files)) as model:
        run(ask(model, "large"), model, folder)
        swell(Home.locate().cases / "large")
        # The first round only warms the caches.
        for round_ in range(ROUNDS + 1):
            for name, program in programs(model, folder, round_).items():
                launch, step = run(program, model, folder)
                launches[name] += [launch] * bool(round_)
                steps[name] += [step] * bool(round_)
    step, launch = ({name: statistics.median(times) for name, times in each.items()} for each in (steps, launches))
    for peer, aim in (("pydantic-ai", 0.5), ("llm", 0), ("Bare httpx, two synced commits", 0)):
        yield Row("One tool step", step["Casework"], "ms", peer, step[peer], aim)
    yield Row(f"A step in a case of {CALLS:,} calls", step[LARGE], "ms", "A new case", step["Casework"], 1.2)
    yield Row("`casework ask`, launch to first request", launch["Casework"], "ms", "llm", launch["llm"], 1 / 3)
    yield Row("The same in that large case", launch[LARGE], "ms", "A new case", launch["Casework"])


def programs(model, folder, round_):
    listed = {
        "model_id": "instant",
        "model_name": "instant",
        "api_base": model.url("read_file"),
        "supports_tools": True,
    }
    (folder / "extra-openai-models.yaml").write_text(json.dumps([listed]))
    function = f"from pathlib import Path\n{inspect.getsource(peers.read_file)}"
    return {
        "Casework": ask(model, f"new-{round_}"),
        LARGE: ask(model, "large"),
        "pydantic-ai": [PEERS / "python", "-P", peers.__file__, "pydantic-ai", model.url("read_file")],
        "llm": [PEERS / "llm", "-m", "instant", "--functions", function, "--chain-limit", "0", peers.QUESTION],
        "Bare httpx, two synced commits": [sys.executable, "-P", peers.__file__, "httpx", model.url("read_file")],
    }


def ask(model, case):
    return command("ask", case, peers.QUESTION, "--base-url", model.url("files__read"), "--max-steps", FILES + 1)


def run(program, model, folder):
    """The milliseconds to its first request, and the median between two."""
    model.arrivals.clear()
    began, environment = time.perf_counter(), os.environ | {"LLM_USER_PATH": str(folder)}
    done = subprocess.run(program, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert (len(model.arrivals), model.last_body.count(b"which is small")) == (FILES + 1, 5 * FILES)
    return (model.arrivals[0] - began) * 1000, statistics.median(b - a for a, b in pairwise(model.arrivals)) * 1000


def swell(folder):
    """Copy the case's one turn, each call with other bytes from another path, until there are enough."""
    with closing(Case(folder, Home.locate().heads)) as case, case.database.transaction():
        (turn,), calls = case.turns.where(), case.calls.where()
        said = case.messages.get(calls[0].message)
        for copy in range(CALLS // FILES):
            here = {"conversation": conversations.start(case).id if copy % 10 == 0 else turn.conversation}
            turn = case.turns.add("admitted", replace(turn, **here))
            here["turn"] = turn.id
            for call in calls:
                spool = case.blobs.new_writer()
                spool.write(f"{copy} {call.preview}".encode())
                case.blobs.keep(spool)
                output = {"sha256": spool.digest.sha256, "size": spool.digest.size}
                read = FileRead(str(Path(call.reads[0].path).with_suffix(f".{copy}")), **output)
                message = case.messages.add("said", replace(said, **here))
                case.calls.add("ended", replace(call, message=message.id, reads=(read,), **here, **output))


def install_peers():
    if not any(PEERS.glob("llm*")):
        venv.create(PEERS.parent, with_pip=True)
        subprocess.run([PEERS / "python", "-m", "pip", "install", "-q", "pydantic-ai-slim[openai]", "llm"], check=True)
