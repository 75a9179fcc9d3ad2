"""How often the claim check flags planted and true claims, and how long it takes on 10 MB.

Usage: python -m tests.benchmarks.claims [SEED]. The rules were tuned on seeds 7 and 2026.
"""

import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from tests.claims import written
from tests.claims.generated import WEB_CALLS, score, ssh_trials, web_trials
from tests.claims.scene import SSH_CALLS, ssh_scene, staged
from tests.support.case_driver import PROJECT
from tests.support.ssh_log import auth_log

SAMPLES = PROJECT.parent / "shared" / "samples" / "elastic-examples"
RUNS = 7
LAST_LINE = b"Mar 11 04:05:06 bastion sshd[77]: Accepted password for backup from 192.0.2.199 port 50123 ssh2\n"
TIMED = {
    "one count": '{lines:,} lines in big.log contain "sshd" [E1].',
    "a summary, its values on the last line": (
        "User backup logged in from 192.0.2.199 on March 11 at 04:05:06, from port 50123 [E2]. "
        "Before that, 203.0.113.77 made {failures:,} failed attempts against `deploy` [E2] and created svc_backup [E2]."
    ),
    "a common value, cited by a late line": 'Line {late} has "Failed password" for `ubuntu` [E1:{late}].',
    "a count of addresses and a count for one": (
        "Failures came from 15 addresses, and 203.0.113.77 made {failures:,} failed attempts [E2]."
    ),
    "a domain, which loads the suffix list": "Traffic went to evil.example.com and 192.0.2.250 [E2].",
    "five values that are nowhere": "At 05:06:07, 192.0.2.250 ran `/tmp/x.sh` as user mallory, 17 times [E2].",
}


def report(name, result):
    caught, planted, true = len(result.planted) - len(result.missed), len(result.planted), len(result.true)
    print(
        f"{name}: {caught} of {planted} planted flagged ({caught / planted:.1%}); {len(result.alarms)} of {true} true"
        f" flagged ({len(result.alarms) / true:.1%})"
    )
    for label, trials in (("missed", result.missed), ("false alarm", result.alarms)):
        for trial in trials:
            print(f"  {label}, {trial.family}: {trial.text!r}")


def accuracy(seed):
    with ssh_scene(seed) as scene:
        report("Generated log", score(scene, ssh_trials(scene, seed, 40)))
    if not SAMPLES.exists():
        print("The public samples are not beside the project, so they are left out.")
        return
    with staged({"auth.log": (SAMPLES / "auth.log").read_bytes()}, SSH_CALLS) as scene:
        report("Public auth.log", score(scene, ssh_trials(scene, seed, 4)))
    with staged({"access.log": (SAMPLES / "apache_access.log").read_bytes()}, WEB_CALLS) as scene:
        report("Public apache_access.log", score(scene, web_trials(scene, seed, 4)))


def prose():
    with ssh_scene() as scene:
        report("The embedded model's answers", score(scene, written.model_trials()))
        for name in written.BATCHES:
            answers = written.correct_answers(name)
            warned = [found for answer in answers if (found := written.warnings(scene, answer))]
            print(f"{name}: a warning on {len(warned)} of {len(answers)} correct answers")
            for found in warned:
                print(f"  {found}")


def statements():
    """Score the model-written statements about Windows, Zeek and web logs."""
    batch = json.loads(Path(written.__file__).with_name("statements.json").read_text(encoding="utf-8"))
    files = {Path(name).name: (SAMPLES.parent / name).read_bytes() for name in batch["files"]}
    with staged(files, batch["calls"]) as scene:
        for truth in (name for name in batch if name not in ("files", "calls")):
            warned = {text: written.warnings(scene, text) for text in batch[truth]}
            print(f"Statements, {truth}: a warning on {sum(map(bool, warned.values()))} of {len(warned)}")
            for text, found in warned.items():
                if bool(found) == truth.startswith("true"):
                    print(f"  {text} {found}")


def speed():
    log = auth_log()
    copies = 10**7 // len(log) + 1
    big = log * copies + LAST_LINE
    calls = [("files__search", {"path": "big.log", "pattern": "sshd"}), ("files__read", {"path": "big.log"})]
    facts = {"lines": big.count(b"sshd"), "failures": 86 * copies, "late": log.count(b"\n") * (copies - 1) + 4}
    with staged({"big.log": big}, calls) as scene:
        for name, form in TIMED.items():
            answer = form.format(**facts)
            runs, spent = [], time.process_time()
            for _ in range(RUNS):
                began = time.perf_counter()
                claims = scene.check(answer).claims
                runs.append((time.perf_counter() - began) * 1000)
            print(
                f"{len(big) / 1e6:.1f} MB, {name}: median {statistics.median(runs):.0f} ms, first {runs[0]:.0f} ms,"
                f" processor time {(time.process_time() - spent) * 1000 / RUNS:.0f} ms"
            )
            print(f"  {dict(Counter(claim.verdict.value for claim in claims))}")


if __name__ == "__main__":
    speed()
    accuracy(int(sys.argv[1]) if sys.argv[1:] else 2026)
    prose()
    if SAMPLES.exists():
        statements()
