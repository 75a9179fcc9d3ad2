"""Find the owner and licence of every file in the app, and write the notices that are shipped with it."""

import json
import os
import platform
import re
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, distributions
from pathlib import Path

import debian_packages
from contents import HERE, ROOT, RULES, Entry, is_python_s, matching

FILE_NAME = "THIRD-PARTY-LICENCES.txt"
_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/.+|(licen[cs]e|copying|notice)[^/]*)$", re.IGNORECASE)
_QT_BINDING = re.compile(r"Qt(\w+)\.(abi3\.so|pyd)")
_MICROSOFT = "Part of the Microsoft Visual C++ runtime, copyright Microsoft, which allows it to be redistributed."


class UnfitError(Exception):
    """A file's licence does not allow it to be shipped, or its licence is not known."""


@dataclass(frozen=True)
class Component:
    """One third-party part of the app, with its licence and the texts of its notices."""

    name: str
    licence: str
    texts: tuple[str, ...]


def notices(entries: Iterable[Entry]) -> str:
    """Return the text of all licence notices. Raises `UnfitError`, which lists everything that may not be shipped."""
    found: set[Component] = set()
    faults: set[str] = set()
    for place, source, kind in entries:
        # Links and namespace packages have no content.
        if kind != "SYMLINK" and source not in (None, "-"):
            try:
                found.update(_components(Path(place).name, Path(source).resolve()))
            except (UnfitError, LookupError) as error:
                faults.add(f"{place}: {error}")
    faults |= {f"{each.name}: {each.licence!r} is not accepted" for each in found if not is_accepted(each.licence)}
    faults |= {f"{each.name}: there is no text of its licence" for each in found if not each.texts}
    if faults:
        raise UnfitError("\n  ".join(["These cannot be shipped. See packaging/contents.toml.", *sorted(faults)]))
    ordered = sorted(found, key=lambda each: each.name.lower())
    index = "\n".join(f"{each.name}: {each.licence}" for each in ordered)
    sections = (f"{'=' * 79}\n{each.name}\n{'=' * 79}\n\n" + "\n\n".join(each.texts) for each in ordered)
    return "\n\n".join(["Casework comes with the following work of others.", index, *sections]) + "\n"


def is_accepted(expression: str) -> bool:
    """Return whether an SPDX expression can be met with accepted licences alone."""
    expression = " ".join(expression.split())
    while inner := re.search(r"\(([^()]*)\)", expression):
        expression = expression.replace(inner[0], RULES["accepted"][0] if is_accepted(inner[1]) else "refused")
    return any(set(choice.split(" AND ")) <= set(RULES["accepted"]) for choice in expression.split(" OR "))


def _components(name: str, source: Path) -> list[Component]:
    if matching(name, RULES["gpl_files"]):
        raise UnfitError("it is under the GPL, or links to what is")
    if owner := _owners().get(source):
        return [_distribution(owner), *_beyond_its_wheel(source, owner)]
    if source.is_relative_to(ROOT / "resources") and source.suffix in (".otf", ".ttc", ".ttf"):
        return [_fonts(source)]
    if any(source.is_relative_to(ROOT / folder) for folder in ("desktop", "resources")):
        return []
    if is_python_s(source):
        return [_python()]
    if pattern := matching(name, RULES["carried"]):
        text = _MICROSOFT if name.lower().endswith(".dll") else debian_packages.copyright_of(source)
        return [Component(name, RULES["carried"][pattern], (text,))]
    raise UnfitError(f"nothing says whose {source} is")


@cache
def _owners() -> dict[Path, Distribution]:
    owners: dict[Path, Distribution] = {}
    for each in distributions():
        base = Path(str(each.locate_file(""))).resolve()
        owners |= {Path(os.path.normpath(base / file)): each for file in each.files or ()}
    return {path: each for path, each in owners.items() if not path.is_relative_to(ROOT / "desktop")}


@cache
def _distribution(owner: Distribution) -> Component:
    stated = RULES["distributions"].get(re.sub(r"[-_.]+", "-", owner.name).lower(), {})
    texts = [_text(Path(file.locate())) for file in owner.files or () if _LICENCE_FILE.search(file.as_posix())]
    texts += [_text(HERE / "notices" / f"{name}.txt") for name in stated.get("notices", ())]
    parts = _built_in(owner)
    licence = stated.get("licence") or _declared(owner)
    if unfit := [f"{name} ({terms})" for name, terms in parts.items() if not is_accepted(terms)]:
        raise UnfitError(f"{owner.name} has {', '.join(unfit)} built in")
    if texts and parts:
        texts.append("Built into it:\n" + "\n".join(f"  {name}: {terms}" for name, terms in sorted(parts.items())))
    return Component(f"{owner.name} {owner.version}", licence, tuple(texts))


def _declared(owner: Distribution) -> str:
    def field(name: str) -> list[str]:
        return owner.metadata.get_all(name) or []

    classified = [each.rpartition(" :: ")[2] for each in field("Classifier") if each.startswith("License :: ")]
    written = [RULES["spellings"].get(text, text) for text in field("License")]
    # The older `License` field is more exact than a classifier, if it holds an expression and not a whole licence.
    names = field("License-Expression") or list(filter(is_accepted, written)) or classified or written
    return " AND ".join(RULES["spellings"].get(name, name) for name in names)[:200]


def _built_in(owner: Distribution) -> dict[str, str]:
    """Return the licence of each part, such as a Rust crate, that a wheel's bill of materials says is compiled in."""
    bills = (file for file in owner.files or () if file.name.endswith((".cyclonedx.json", ".cdx.json")))
    parts = (part for bill in bills for part in json.loads(bill.read_binary()).get("components", ()))
    return {
        f"{part['name']} {part['version']}": " AND ".join(
            each.get("expression") or each["license"]["id"] for each in part.get("licenses", ())
        )
        for part in parts
        if part.get("scope") == "required"
    }


def _beyond_its_wheel(source: Path, owner: Distribution) -> list[Component]:
    if (binding := _QT_BINDING.fullmatch(source.name)) and binding[1] not in RULES["qt"]["modules"]:
        raise UnfitError("it is not among the Qt modules that are known to be under the LGPL")
    if not source.parent.name.endswith((".libs", ".dylibs")):
        return []
    if not (pattern := matching(source.name, RULES["vendored"])):
        raise UnfitError(f"{owner.name} brings it, under a licence that is not known")
    return [Component(source.name, RULES["vendored"][pattern], (f"It comes with {owner.name}; see there.",))]


def _fonts(source: Path) -> Component:
    text = _text(ROOT / "resources" / "fonts" / "OFL.txt")
    family = source.stem.partition("-")[0]
    if f"{family}:" not in text.replace(" ", ""):
        raise UnfitError("OFL.txt does not name this font")
    return Component("Fonts", "OFL-1.1", (text,))


@cache
def _python() -> Component:
    folders = (Path(sysconfig.get_path("stdlib")), Path(sys.base_prefix))
    # conda's Python for Windows calls it LICENSE_PYTHON.txt.
    texts = [_text(path) for folder in folders for path in sorted(folder.glob("LICENSE*.txt"))]
    return Component(f"Python {platform.python_version()}", "PSF-2.0", tuple(texts[:1]))


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace").strip()
