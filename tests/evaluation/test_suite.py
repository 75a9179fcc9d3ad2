"""The bundled tasks have the answers that they claim, by a reading of their files that shares nothing with them."""

import json
import re
from collections import Counter

import pytest

from casework.evaluation.generated_case import generate
from casework.evaluation.suite import bundled_tasks


def winner(values):
    (first, most), (_, second) = Counter(values).most_common(2)
    assert most > second
    return first


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 30))])
def test_every_true_answer_follows_from_the_files(seed):
    case = generate(seed)
    said, text = case.truths, {name: content.decode() for name, content in case.files.items()}
    zeek, security, sysmon = (
        list(map(json.loads, text[f"{x}.json"].splitlines())) for x in ("zeek", "security", "sysmon")
    )
    logins = re.findall(r"-(\d\d)T([\d:]+)\S+ \S+ sshd\S+ (\w+) \w+ for (\w+) from (\S+)", text["auth.log"])
    sudo = re.findall(r"sudo: +(\w+) .*COMMAND=\S+/(\S+)", text["auth.log"])
    web = [line.split() for line in text["access.log"].splitlines()]
    assets = {line.split(",")[1]: line.split(",") for line in text["assets.csv"].splitlines()}
    failed = [(user, source) for *_, result, user, source in logins if result == "Failed"]
    windows = [(each["TargetUserName"], each["IpAddress"]) for each in security if each["EventID"] == 4625]
    entries = [each for each in logins if each[2] == "Accepted" and not each[4].startswith("10.")]
    ((victim, attacker),) = {each[3:] for each in entries}
    ((created, backdoor),) = re.findall(r"T([\d:]+).*new user: name=(\w+)", text["auth.log"])
    ((locked, locked_from),) = set(windows)
    (cleared,) = [each for each in security if each["EventID"] == 1102]
    (shell,) = [each for each in sysmon if each["Image"].endswith("powershell.exe")]
    (implant,) = [each for each in sysmon if each["Image"].endswith(said["implant"])]
    (resolver,) = [each["id.orig_h"] for each in zeek if each.get("query") == said["rare_domain"]]
    (scanner,) = {each[0] for each in web if each[6] == said["probed"]}
    guesser = winner(source for _, source in failed + windows)
    guesses = [each for each in logins if each[4] == guesser]
    ports = [each["id.resp_p"] for each in zeek if each["id.resp_h"] == said["control"]]
    found = {
        "victim": victim,
        "attacker": attacker,
        "entered": entries[0][1],
        "created": created,
        "backdoor": backdoor,
        "guesser": guesser,
        "guesser_first": guesses[0][1],
        "guesser_second_day": sum(each[0] == said["second_day"].split()[0] for each in guesses),
        "visitor_last": [each[1] for each in logins if each[2:4] == ("Accepted", said["visitor"])][-1],
        "attacker_failures": sum(source == attacker for _, source in failed),
        "root_failures": sum(user == "root" for user, _ in failed),
        "tried": len({user for user, source in failed if source == attacker}),
        "most_guessed": winner(user for user, _ in failed + windows),
        "admin": winner(user for user, _ in sudo),
        "locked": locked,
        "locked_failures": sum(user == locked for user, _ in failed + windows),
        "locked_from": assets[locked_from][0],
        "cleared": cleared["@timestamp"][11:19],
        "office": shell["ParentImage"].rpartition("\\")[2].removesuffix(".EXE"),
        "infected": implant["Hostname"].partition(".")[0],
        "infected_address": resolver,
        "infected_user": assets[resolver][2],
        "beacons": len(ports),
        "control_port": max(ports),
        "uploaded": sum(each["orig_bytes"] for each in zeek if each["id.resp_h"] == said["drop"]),
        "popular_domain": winner(each["query"] for each in zeek if "query" in each),
        "scanner": scanner,
        "busiest": winner(each[0] for each in web),
        "errors": sum(each[8] == "500" for each in web),
    }

    assert {name: said[name] for name in found} == {name: str(value) for name, value in found.items()}
    assert case.groups["commands"] == [command for user, command in sudo if user == victim]
    assert (len(entries), {each[2] for each in guesses}) == (2, {"Failed"})
    assert not any(said[name] in each for name in ("absent_user", "absent_address") for each in text.values())


@pytest.mark.slow
def test_a_seed_fixes_the_tasks_and_no_answer_holds_for_every_seed(tmp_path):
    def made(seed):
        (folder := tmp_path / str(len(list(tmp_path.iterdir())))).mkdir()
        return [(task.terms, task.fingerprint) for task in bundled_tasks(seed, folder)]

    first, *others = map(made, range(1, 9))

    assert first == made(1)
    for versions in zip(first, *others, strict=True):
        answers = {terms.expect for terms, _ in versions}
        assert answers == {()} or len(answers) > 1
