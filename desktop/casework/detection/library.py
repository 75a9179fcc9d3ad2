"""Keep the sets of rules in Casework's home, with a cache of their compiled form."""

import hashlib
import io
import re
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from casework import __version__
from casework.detection import rule_files
from casework.detection.plan import LoadedRuleSet, RulePlan
from casework.detection.rule_files import VERSION_FILE, RuleFiles
from casework.detection.rules import CompiledRules, RuleFault
from casework.records.detection import (
    ANALYST_RULES,
    OWN_RULES,
    SIGMAHQ_RULES,
    RuleSetInfo,
    RuleState,
    RuleStatus,
    RuleText,
)
from casework.records.errors import FileError, NotFoundError, UsageError
from casework.records.formatting import well_formed
from casework.system.files import make_private_folder, replacing
from casework.system.held_files import remove_leftover, retry_while_held
from casework.system.home import Home, resource
from casework.system.text import decode

# Raise this when a change to the compiler or to `rules.py` makes the cached form of a rule differ.
COMPILER_VERSION = 3

_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_SIGMAHQ_LICENCE = "Detection Rule License 1.1, https://github.com/SigmaHQ/Detection-Rule-License"
_SIGMAHQ_FILES = "https://github.com/SigmaHQ/sigma/blob/{}/"
_DATE = re.compile(rb"\d{4}-\d\d-\d\d")
_COMMIT = re.compile(rb"\b[0-9a-f]{7,40}\b")
_MANIFEST = "casework-import.json"


class _ImportManifest(Struct, frozen=True):
    """What is known about an imported set. It is kept inside the set's ZIP, so that both are replaced at once."""

    origin: str
    # Of the ZIP that was imported or downloaded, or else of the files' names and contents.
    sha256: str
    date: str
    commit: str
    unreadable: list[RuleFault]
    by_sigmahq: bool = False


class RuleLibrary:
    """Casework's own rules, the imported sets and the analyst's folder. Every method blocks."""

    def __init__(self, home: Home, off: Collection[str] = ()) -> None:
        """Use the sets of this home, of which those named in `off` are not run."""
        self._folder = home.rules
        self._off = off

    def names(self) -> list[str]:
        """Return the names of the sets. Of two rules with one id, that of the earlier set is run."""
        stems = {path.stem for path in self._folder.glob("*.zip") if _NAME.fullmatch(path.stem)}
        analyst = [ANALYST_RULES] if (self._folder / ANALYST_RULES).is_dir() else []
        imported = sorted(stems - {ANALYST_RULES, OWN_RULES}, key=lambda name: (name == SIGMAHQ_RULES, name))
        return [*analyst, *imported, OWN_RULES]

    def plan(self) -> RulePlan:
        """Return the plan for running the sets that are on."""
        return RulePlan([self._load(name) for name in self.names() if name not in self._off])

    def infos(self) -> list[RuleSetInfo]:
        """Return every set, with how many of its rules can be run and why the others cannot."""
        return [self._described(name)[0] for name in reversed(self.names())]

    def statuses(self, name: str) -> list[RuleStatus]:
        """Return the state of each rule of a set. Raises `NotFoundError` if there is no such set."""
        self.require(name)
        info, ready = self._described(name)
        return [*info.problems, *ready]

    def rule_text(self, name: str, rule_id: str) -> RuleText:
        """Return a rule of a set with its file. Raises `NotFoundError` if the set or the rule is no longer there."""
        self.require(name)
        if not (rule := next((each for each in self._load(name).compiled.rules if each.id == rule_id), None)):
            raise NotFoundError(f"The set {name} no longer has this rule.")
        if name in (OWN_RULES, ANALYST_RULES):
            content = ((resource("rules") if name == OWN_RULES else self._folder / name) / rule.file).read_bytes()
        else:
            with zipfile.ZipFile(self._zip(name)) as archive:
                content = archive.read(rule.file)
        text = decode(content).replace("\r\n", "\n")
        own_id = re.search(rf"^id:\W*{re.escape(rule.id)}", text, re.MULTILINE)
        divider = text.rfind("\n---\n", 0, own_id.start() if own_id else 0)
        return RuleText(rule.description, rule.licence, rule.file, text, divider + 5 if divider >= 0 else 0)

    def require(self, name: str) -> None:
        """Raise `NotFoundError` unless there is a set of this name."""
        if name not in (names := self.names()):
            raise NotFoundError(f"There is no rule set {name}. The sets are {', '.join(reversed(names))}.")

    def add(self, path: Path, name: str = "") -> RuleSetInfo:
        """Import a folder, a ZIP or one file, in place of any earlier import of it, and return the new set.

        Raises `UsageError` for a wrong name, and `FileError` if it cannot be read or has no valid rule.
        """
        if name and (not _NAME.fullmatch(name) or name in (OWN_RULES, ANALYST_RULES)):
            raise UsageError(f"{name!r} cannot name a set. Use up to 40 lower-case letters, digits, - and _.")
        files, sha256 = rule_files.read_rule_files(path), ""
        if path.is_file():
            with path.open("rb") as stream:
                sha256 = hashlib.file_digest(stream, "sha256").hexdigest()
        if of_sigmahq := rule_files.sigmahq_files(files):
            files, name = of_sigmahq, name or SIGMAHQ_RULES
        return self._store(name or self._name_for(path, files), files, well_formed(str(path)), sha256, bool(of_sigmahq))

    def add_release(self, content: bytes, address: str) -> RuleSetInfo:
        """Keep a downloaded ZIP as SigmaHQ's set, and return the set. Raises `FileError` if it has no valid rule."""
        files = rule_files.files_in_zip(content)
        files = rule_files.sigmahq_files(files) or files
        return self._store(SIGMAHQ_RULES, files, address, hashlib.sha256(content).hexdigest(), by_sigmahq=True)

    def remove(self, name: str) -> None:
        """Delete an imported set. Raises `NotFoundError` if there is none, and `UsageError` for any other set."""
        self.require(name)
        if name in (OWN_RULES, ANALYST_RULES):
            raise UsageError(f"The set {name} was not imported, so it cannot be removed. Switch it off instead.")
        retry_while_held(self._zip(name).unlink)
        remove_leftover(self._cache(name))

    def _zip(self, name: str) -> Path:
        return self._folder / f"{name}.zip"

    def _cache(self, name: str) -> Path:
        return self._folder / "cache" / f"{name}.msgpack"

    def _name_for(self, path: Path, files: RuleFiles) -> str:
        """Return a name from the path's own. Other rules that were imported under that name keep it."""
        stem = re.sub(r"[^a-z0-9_]+", "-", path.stem.lower()).strip("-_")[:36] or "imported"
        taken = self.names()
        ids = {rule.id for rule in _compiled(files).rules} if stem in taken else set()
        name, number = stem, 1
        while name in (*taken, ANALYST_RULES, SIGMAHQ_RULES):
            if name not in (OWN_RULES, ANALYST_RULES, SIGMAHQ_RULES):
                earlier = self._load(name)
                if earlier.info.origin == str(path) or any(rule.id in ids for rule in earlier.compiled.rules):
                    break
            number += 1
            name = f"{stem}-{number}"
        return name

    def _store(self, name: str, files: RuleFiles, origin: str, sha256: str, by_sigmahq: bool) -> RuleSetInfo:
        compiled = _compiled(files)
        if not (compiled.rules or compiled.filters):
            faults = "".join(f"\n{fault.file}: {fault.reason}" for fault in compiled.faults[:10])
            raise FileError(f"{origin} holds no valid Sigma rule, so nothing was changed.{faults}")
        version = text if isinstance(text := files.get(VERSION_FILE), bytes) else b""
        date, commit = (found[0].decode() if (found := each.search(version)) else "" for each in (_DATE, _COMMIT))
        unreadable = [each for each in files.values() if isinstance(each, RuleFault)]
        manifest = _ImportManifest(origin, sha256 or rule_files.digest_of(files), date, commit, unreadable, by_sigmahq)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
            for file, content in files.items():
                if isinstance(content, bytes):
                    archive.writestr(file, content)
        make_private_folder(self._folder)
        with replacing(self._zip(name)) as stream:
            stream.write(buffer.getvalue())
        self._cached(name, hashlib.sha256(buffer.getvalue()).hexdigest(), lambda: compiled)
        return self._described(name)[0]

    def _described(self, name: str) -> tuple[RuleSetInfo, list[RuleStatus]]:
        """Return a set and its usable rules. Its correlations may use the rules of the other sets that are on."""
        loaded = self._load(name)
        correlates = any(rule.correlation for rule in loaded.compiled.rules)
        others = [self._load(each) for each in self.names() if correlates and each != name and each not in self._off]
        plan = RulePlan([loaded, *others])
        ready = [each.status(RuleState.READY) for each in plan.rules if each.rule_set is loaded]
        problems = tuple(each for each in plan.problems if each.rule_set == name)
        return replace(loaded.info, rules=len(ready), problems=problems), ready

    def _load(self, name: str) -> LoadedRuleSet:
        """Return a set. One that cannot be read has no rules and one fault, so that the others still run."""
        info = RuleSetInfo(name, "", "", "", name not in self._off, 0, "", ())
        try:
            return self._load_folder(info) if name in (OWN_RULES, ANALYST_RULES) else self._load_zip(info)
        except (FileError, OSError, zipfile.BadZipFile, KeyError, msgspec.DecodeError) as error:
            fault = RuleFault(name, f"The set cannot be read, so add it again or remove it: {error}")
            return LoadedRuleSet(info, CompiledRules(faults=[fault]))

    def _load_folder(self, info: RuleSetInfo) -> LoadedRuleSet:
        own = info.name == OWN_RULES
        folder = resource("rules") if own else self._folder / ANALYST_RULES
        files = rule_files.read_rule_files(folder)
        digest = rule_files.digest_of(files)
        compiled = self._cached(info.name, digest, lambda: _compiled(files))
        version, origin = (__version__, "built in") if own else ("", str(folder))
        info = replace(info, version=version, sha256=digest, origin=origin, rules=len(compiled.rules))
        return LoadedRuleSet(info, compiled)

    def _load_zip(self, info: RuleSetInfo) -> LoadedRuleSet:
        content = self._zip(info.name).read_bytes()
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            manifest = msgspec.json.decode(archive.read(_MANIFEST), type=_ImportManifest)

        def compile_zip() -> CompiledRules:
            return _compiled(rule_files.files_in_zip(content) | {each.file: each for each in manifest.unreadable})

        compiled = self._cached(info.name, hashlib.sha256(content).hexdigest(), compile_zip)
        version = " ".join(filter(None, (manifest.date, manifest.commit[:7])))
        info = replace(info, version=version, sha256=manifest.sha256, origin=manifest.origin, rules=len(compiled.rules))
        if not manifest.by_sigmahq:
            return LoadedRuleSet(info, compiled)
        links = _SIGMAHQ_FILES.format(manifest.commit or "master")
        return LoadedRuleSet(replace(info, licence=_SIGMAHQ_LICENCE), compiled, links)

    def _cached(self, name: str, digest: str, compile_rules: Callable[[], CompiledRules]) -> CompiledRules:
        """Return the compiled form of the content with this hash, from the cache if it is there and undamaged."""
        key = f"{__version__} {COMPILER_VERSION} {digest}".encode()
        with suppress(OSError, msgspec.DecodeError):
            saved = self._cache(name).read_bytes()
            if saved[:32] == hashlib.sha256(key + saved[32:]).digest():
                return msgspec.msgpack.decode(saved[32:], type=CompiledRules)
        compiled = compile_rules()
        encoded = msgspec.msgpack.encode(compiled)
        # A home that cannot be written to only makes the next run slower.
        with suppress(OSError):
            make_private_folder(self._cache(name).parent)
            with replacing(self._cache(name), durable=False) as stream:
                stream.write(hashlib.sha256(key + encoded).digest() + encoded)
        # Decoding gives each use of a selection its own tests, exactly as a later run will have them.
        return msgspec.msgpack.decode(encoded, type=CompiledRules)


def _compiled(files: RuleFiles) -> CompiledRules:
    from casework.detection.parsing import compile_files

    return compile_files((name, each) for name, each in files.items() if not name.endswith(VERSION_FILE))
