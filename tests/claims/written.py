"""Answers in prose about `ssh_scene()`, all model-labelled."""

import json
from pathlib import Path

from tests.claims.generated import Trial

_HERE = Path(__file__).parent
BATCHES = ("answers.md", "more_answers.md")


def correct_answers(batch):
    return (_HERE / batch).read_text(encoding="utf-8").split("\n====\n")


def warnings(scene, answer):
    return [f"{claim.value} {claim.note}" for claim in scene.check(answer).claims if claim.verdict.warns]


def model_trials():
    """The embedded model's own answers: one trial for each wrong value, or one for an answer that is right."""
    lines = (_HERE / "embedded_model.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        Trial(entry["question"], entry["answer"], value, planted=bool(entry["wrong"]))
        for entry in map(json.loads, lines)
        for value in entry["wrong"] or entry["right"][:1]
    ]
