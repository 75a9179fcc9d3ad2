"""What the readers of whole files share: parsing in a worker, and JSON whose lines an answer can cite."""

import hashlib
import json
import re
import textwrap
from collections.abc import Callable, Generator, Mapping
from functools import partial

from msgspec.structs import replace

from casework.integrations.definition import Context
from casework.integrations.files.places import Place, locate
from casework.integrations.files.versions import version_note
from casework.records.calls import Outcome
from casework.records.errors import FileError
from casework.records.wording import byte_size, visible, well_formed
from casework.system import workers
from casework.system.files import open_ordinary

# From a file's bytes to the raw output. It runs in a worker, so it is a module-level function.
Parser = Callable[[bytes], tuple[bytes, Outcome]]

_PASSAGE = 600


def parse_file(context: Context, path: str, parser: Parser, largest: int) -> Outcome:
    place = locate(context.case, path)
    place.require(context.case)
    if (size := place.location.stat().st_size) > largest:
        raise FileError(f"The file is {byte_size(size)}, over this tool's limit of {byte_size(largest)}.")
    outcome = workers.stream(partial(_parse, place, parser), context.write, context.on_stop)
    return replace(outcome, summary=outcome.summary + version_note(context.case, [place], outcome.reads))


def _parse(place: Place, parser: Parser) -> Generator[bytes, None, Outcome]:
    with open_ordinary(place.location) as stream:
        data = stream.read()
    consumed = place.consumed(hashlib.sha256(data).hexdigest(), len(data))
    output, outcome = parser(data)
    yield output
    return replace(outcome, reads=(consumed,))


def one_line(value: object) -> str:
    """JSON in which letters of any script stay readable, and characters that hide or reorder text are escaped."""
    text = well_formed(json.dumps(value, ensure_ascii=False))
    return re.sub(r"[^ -~]", lambda found: c if visible(c := found[0]) == c else json.dumps(c)[1:-1], text)


def laid_out(report: Mapping[str, object]) -> bytes:
    """One object, with a line for each key and for each item of a list."""

    def spelled(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(map(one_line, value)) + "\n]"
        return one_line(value)

    return ("{\n" + ",\n".join(f'"{key}": {spelled(value)}' for key, value in report.items()) + "\n}\n").encode()


def passages(text: str) -> list[str]:
    """Running text in pieces short enough to cite. No word, and so no address, is split."""
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    wrapper = textwrap.TextWrapper(_PASSAGE, break_long_words=False, break_on_hyphens=False)
    return [piece for paragraph in paragraphs for piece in wrapper.wrap(paragraph)]
