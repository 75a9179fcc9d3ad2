"""The instructions that open every request of a conversation, and what has changed since they were written."""

import json
import platform
from collections.abc import Sequence
from string import Template

from msgspec.structs import replace

from casework.engine import coaching
from casework.engine.preview import defused
from casework.records.cases import Source
from casework.records.models import ModelFacts
from casework.records.wording import duration, now, shortened
from casework.store.case import Case
from casework.store.sources import latest, without_version
from casework.system.home import resource_table, resource_text

_SOURCES_NAMED = 30


def compose(case: Case, conversation: str | None, model: ModelFacts, max_steps: int, seconds: float) -> tuple[str, str]:
    """Blocks. The instructions give the date and sources of the conversation's first turn, so that a cache holds."""
    (first,) = case.turns.where("conversation = ? AND model != ''", [conversation], limit=1)
    since, today = first.started_at, now()[:10]
    attached = _sources_by_arrival(case)
    before, after = ([each for each in attached if (each.attached_at <= since) is early] for early in (True, False))
    system, wording = platform.system(), resource_table("prompts/brief.toml")
    bundled = coaching.instructions() if model.small else resource_text("prompts/instructions.md").strip()
    text = Template(model.instructions.strip() or bundled).safe_substitute(
        system={"Darwin": "macOS"}.get(system, system),
        date=min(since[:10], today),
        steps=max_steps,
        minutes=duration(round(seconds * 1000)).removesuffix(" 0 s"),
        sources=_named(before) if before else "none yet",
    )
    news = [Template(wording["date"]).substitute(text=today)] * (since[:10] < today)
    news += [Template(wording["sources"]).substitute(text=_named(after))] * bool(after)
    return text, "\n".join(news)


def _sources_by_arrival(case: Case) -> list[Source]:
    """Return each source with the time at which its name appeared. `auth.log@1` appears with the next version."""
    every = case.sources.where(order="name")
    arrived = {(each.name, each.version): each.attached_at for each in every}
    names = {each.name for each in every}
    rotated = (each for each in latest(case) if each.name not in names)
    earlier = [replace(each, attached_at=arrived[without_version(each), each.version + 1]) for each in rotated]
    return [*(each for each in every if each.version == 1), *earlier]


def _named(sources: Sequence[Source]) -> str:
    # As JSON strings, so that a file's name cannot end the list and go on as instructions.
    names = defused(json.dumps([shortened(s.name, 200) for s in sources[:_SOURCES_NAMED]], ensure_ascii=False))
    if len(sources) > _SOURCES_NAMED:
        folders = sorted({shortened(s.name.partition("/")[0], 200) for s in sources if "/" in s.name})
        names += f" and {len(sources) - _SOURCES_NAMED} more"
        names += f", in the folders {defused(json.dumps(folders[:_SOURCES_NAMED]))}" if folders else ""
    return names
