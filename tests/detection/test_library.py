"""Importing, caching and removing sets of rules, and what a bad rule file does."""

import json
import subprocess
import sys
import zipfile

import pytest

from casework.detection import library as library_module
from casework.detection.library import RuleLibrary
from casework.records.errors import FileError, NotFoundError, UsageError
from casework.system.home import Home
from tests.support.detection import matches, plan_of, run, windows


def rule(name="a", detection="{s: {user: a}, condition: s}", more=""):
    return f"title: Rule {name}\nid: {name}\nlogsource: {{product: casework}}\ndetection: {detection}\n{more}"


def folder_of(path, files):
    for name, content in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def zip_of(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def library(home, tmp_path, monkeypatch):
    """Casework's own set is one rule here, so that each test need not compile the real ones."""
    own = folder_of(tmp_path / "own", {"own.yml": rule("own", "{s: {user: own}, condition: s}")})
    monkeypatch.setattr(library_module, "resource", lambda _: own)
    return RuleLibrary(Home(home))


def titles(library):
    return sorted(match.title for match in run(library.plan(), [{"user": "a"}])[0])


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
MANY = json.dumps({f"f{n}": "x" for n in range(100)})
BAD = {
    "not valid YAML at line": "title: [a\nb: c",
    "not valid YAML": b"\x00\xff\x01",
    "It is empty": "# nothing\n",
    "not a Sigma rule": "- a\n- b",
    "no title": "detection: {}",
    "no logsource": "title: a\ndetection: {s: {a: b}, condition: s}",
    "repeats the key 'user'": rule("b", "{s: {user: a, user: b}, condition: s}"),
    "not one of its selections": rule("b", "{s: {user: a}, condition: s and t}"),
    "fits none": rule("b", "{s: {user: a}, condition: 1 of t*}"),
    "at least one condition": rule("b", "{s: {user: a}}"),
    "Unknown modifier": rule("b", "{s: {user|has: a}, condition: s}"),
    "pipe syntax": rule("b", "{s: {user: a}, condition: s | count() > 5}"),
    "RE2 cannot run|egular expression": rule("b", "{s: {user|re: '(?<=a)b'}, condition: s}"),
    "placeholder %admins%": rule("b", "{s: {user|expand: '%admins%'}, condition: s}"),
    "level 'severe'": rule("b", more="level: severe"),
    "expands past the limit of 100,000 values": BOMB + rule("b", "{s: {user: *a11}, condition: s}"),
    "is not defined before": rule("b", "&d {s: *d, condition: s}"),
    "nested deeper": "[" * 50 + "]" * 50,
    "nesting depth|nested deeper": "[" * 100_000,
    "nested too deeply": rule("b", f"{{s: {{user: a}}, condition: {'(' * 500}s{')' * 500}}}"),
    "condition is longer": rule("b", f"{{s: {{user: a}}, condition: {'s or ' * 2000}s}}"),
    "5,000 tests": rule("b", f"{{s: {MANY}, condition: {'s or ' * 60}s}}"),
    "2,000,000 characters": rule("b", f"{{s: {{a|windash: [{'a -b -c -d, ' * 5000}]}}, condition: s}}"),
    "repeats a modifier": rule("b", f"{{s: {{a{'|base64offset' * 30}: abcdef}}, condition: s}}"),
    "could not determine a constructor": "title: !!python/object/apply:builtins.print [x]",
    "larger than the limit": "#" * 2_000_001,
    "must be a comparison": "title: c\ncorrelation: {type: temporal, rules: [a], timespan: 1m, condition: a and a}",
    "Timespan": "title: c\ncorrelation: {type: temporal, rules: [a], timespan: soon}",
    "shape of a Sigma rule": "title: c\ncorrelation: 5",
    "name is longer": rule("b", json.dumps({"s": {"a" * 400: 1}, "condition": "s"})),
    "has the same id": rule("a"),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_file_gets_a_message_and_stops_no_other(library, tmp_path, message):
    info = library.add(folder_of(tmp_path / "mine", {"a.yml": rule(), "b.yml": BAD[message]}))
    (problem,) = info.problems
    assert problem.file == "b.yml"
    assert any(part in problem.reason for part in message.split("|")), problem.reason
    assert (info.rules, titles(library)) == (1, ["Rule a"])


def test_a_number_of_any_size_can_be_cached(library, tmp_path):
    huge = rule("b", f"{{s: {{n|gt: !!int {'9' * 40}}}, condition: s}}")
    assert library.add(folder_of(tmp_path / "mine", {"b.yml": huge})).rules == 1


def test_a_bad_rule_does_not_stop_the_next_one_of_its_file():
    plan = plan_of(f"{rule('b', '{condition: s}')}\n---\n{rule()}")
    assert ([each.title for each in plan.problems], len(plan.rules)) == (["Rule b"], 1)


def test_a_rule_s_text_cannot_control_a_terminal():
    (match,) = matches(rule(more='author: ["x\\e[2J\\ny", z]'), [{"user": "a"}])
    assert match.author == "x⟨U+001B⟩[2J y, z"


def test_files_as_people_save_them_are_read(library, tmp_path):
    files = {
        "bom.yml": rule("bom").encode("utf-8-sig"),
        "deep/er/wide.YAML": rule("wide").replace("\n", "\r\n").encode("utf-16"),
        "__MACOSX/._bom.yml": b"\0",
        ".github/check.yml": "on: push",
        "README.md": "Rules",
    }
    for path in (folder_of(tmp_path / "set", files), zip_of(tmp_path / "set.zip", files)):
        info = library.add(path)
        assert (info.name, info.rules, info.problems) == ("set", 2, ())


def test_a_zip_is_kept_as_a_zip_whatever_paths_it_has(library, home, tmp_path):
    library.add(zip_of(tmp_path / "Odd name!.zip", {"../../out.yml": rule("a"), "/top.yml": rule("b")}))
    assert titles(library) == ["Rule a", "Rule b"]
    assert [path.name for path in tmp_path.rglob("*.yml")] == ["own.yml"]
    assert (home / "rules" / "odd-name.zip").is_file()


def test_importing_again_replaces_but_other_rules_of_the_same_name_are_kept(library, tmp_path):
    first = library.add(folder_of(tmp_path / "x" / "rules", {"1.yml": rule("a")}))
    second = library.add(folder_of(tmp_path / "x" / "rules", {"1.yml": rule("b")}))
    assert (second.name, titles(library)) == ("rules", ["Rule b"])
    assert first.sha256 != second.sha256
    assert library.add(folder_of(tmp_path / "y" / "rules", {"1.yml": rule("c")})).name == "rules-2"
    assert titles(library) == ["Rule b", "Rule c"]


def test_a_failed_import_changes_nothing(library, tmp_path):
    path = folder_of(tmp_path, {"one.txt": rule()}) / "one.txt"
    library.add(path)
    for content, message in ((b"title: x", "no valid Sigma rule"), (b"PK\3\4 cut", "ZIP cannot be read")):
        path.write_bytes(content)
        with pytest.raises(FileError, match=message):
            library.add(path)
    with pytest.raises(FileError, match="Cannot read"):
        library.add(tmp_path / "absent")
    with pytest.raises(UsageError):
        library.add(path, "../up")
    assert titles(library) == ["Rule a"]


def test_only_an_imported_set_can_be_removed(library, tmp_path):
    library.add(folder_of(tmp_path / "mine", {"a.yml": rule()}))
    library.remove("mine")
    assert library.names() == ["casework"]
    with pytest.raises(UsageError):
        library.remove("casework")
    with pytest.raises(NotFoundError):
        library.remove("../mine")


def test_the_analyst_s_folder_is_read_each_time_and_comes_first(library, home):
    folder_of(home / "rules" / "analyst", {"a.yml": rule("a")})
    assert titles(library) == ["Rule a"]
    folder_of(home / "rules" / "analyst", {"a.yml": rule("own")})
    assert [each.rule_set.info.name for each in library.plan().rules] == ["analyst"]
    assert titles(RuleLibrary(Home(home), ["analyst"])) == []


def test_a_damaged_cache_is_made_again_and_a_damaged_set_is_reported(library, home, tmp_path):
    library.add(folder_of(tmp_path / "mine", {"a.yml": rule()}))
    cache = home / "rules" / "cache" / "mine.msgpack"
    cache.write_bytes(cache.read_bytes().replace(b"Rule a", b"Rule z"))
    assert titles(library) == ["Rule a"]
    (home / "rules" / "mine.zip").write_bytes(b"PK")
    plan = library.plan()
    assert (len(plan.rules), [each.rule_set for each in plan.problems]) == (1, ["mine"])


@pytest.mark.parametrize("root", ["", "sigma-master/"])
def test_sigmahq_s_rules_are_recognised_and_their_matches_carry_author_link_and_licence(library, tmp_path, root):
    folder = "rules/windows/process_creation"
    files = {
        f"{folder}/proc_creation_win_{n}.yml": rule(n, f"{{s: {{N: {n}}}, condition: s}}", "author: Someone")
        for n in range(100)
    }
    files |= {"deprecated/old.yml": rule("old"), "version.txt": "Release Date: 2026-01-05\nCommit: 0123abc4567"}
    info = library.add(zip_of(tmp_path / "any.zip", {root + name: text for name, text in files.items()}))
    assert (info.name, info.version, info.rules) == ("sigmahq", "2026-01-05 0123abc", 100)
    assert library.add(tmp_path / "any.zip", "other").licence == info.licence
    (match,) = matches(library.plan(), [windows(1, N="7")])
    assert (match.author, match.licence[:26]) == ("Someone", "Detection Rule License 1.1")
    assert match.link == f"https://github.com/SigmaHQ/sigma/blob/0123abc4567/{folder}/proc_creation_win_7.yml"


@pytest.mark.slow
def test_pysigma_is_not_imported_when_the_cache_is_good():
    code = """
import sys
from casework.detection import library, matcher
assert library.RuleLibrary(library.Home.locate()).plan().rules
print("sigma" in sys.modules)"""
    assert [subprocess.check_output([sys.executable, "-c", code], text=True).strip() for _ in "12"] == ["True", "False"]
