"""The bundled tasks, filled in from a seed."""

from pathlib import Path
from random import Random
from string import Template
from typing import Any

import msgspec

from casework.evaluation.generated_case import GeneratedCase, generate
from casework.evaluation.tasks import EvaluationTask, TaskSpec
from casework.system.home import resource_table


def bundled_tasks(seed: int, folder: Path) -> list[EvaluationTask]:
    """Return the bundled tasks for a seed, and write their files into the folder."""
    case = generate(seed)
    documents = {
        name: text.encode() for name, text in _filled(resource_table("evaluation/wording.toml")["files"], case).items()
    }
    for name, content in (case.files | documents).items():
        (folder / name).write_bytes(content)
    tasks = []
    for table, common in (("questions", {"files": sorted(case.files)}), ("tasks", {})):
        for name, written in resource_table(f"evaluation/{table}.toml").items():
            question = Random(f"{seed} {name}").choice(written["question"])
            spec = _filled({"kind": name.partition("-")[0], **common, **written, "question": question}, case)
            tasks.append(EvaluationTask(name, msgspec.convert(spec, TaskSpec), folder))
    return tasks


def _filled(value: Any, case: GeneratedCase) -> Any:
    """Return the value with each `$name` replaced. In a list, `@name` stands for all the values of a group."""
    match value:
        case str():
            return Template(value).substitute(case.truths)
        case list():
            groups = (case.groups[x[1:]] if isinstance(x, str) and x[0] == "@" else [_filled(x, case)] for x in value)
            return [each for group in groups for each in group]
        case dict():
            return {key: _filled(each, case) for key, each in value.items()}
    return value
