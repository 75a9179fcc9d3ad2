"""The bundled tasks, filled in from a seed."""

from pathlib import Path
from random import Random
from string import Template
from typing import Any

import msgspec

from casework.evaluation import synthetic_data
from casework.evaluation.tasks import EvaluationTask, TaskSpec
from casework.system.home import resource_table


def bundled_tasks(seed: int, folder: Path) -> list[EvaluationTask]:
    """Return the bundled tasks for a seed, and write their files into the folder."""
    data = synthetic_data.make(seed)
    for name, text in (data.files | _filled(resource_table("evaluation/wording.toml")["files"], data.facts)).items():
        (folder / name).write_bytes(text.encode())
    tasks = []
    for name, written in resource_table("evaluation/tasks.toml").items():
        question = Random(f"{seed} {name}").choice(written["question"])
        rivals = [
            value for category in written.get("rivals", ()) for value in data.categories[category.removeprefix("$")]
        ]
        spec = _filled(written | {"question": question, "rivals": rivals}, data.facts)
        tasks.append(EvaluationTask(name, msgspec.convert(spec, TaskSpec), folder))
    return tasks


def _filled(value: Any, facts: dict[str, str]) -> Any:
    match value:
        case str():
            return Template(value).substitute(facts)
        case list():
            return [_filled(each, facts) for each in value]
        case dict():
            return {key: _filled(each, facts) for key, each in value.items()}
    return value
