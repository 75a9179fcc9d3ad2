"""The sample case: its story, and finding it again."""

import re
from ipaddress import ip_address

import pytest

from casework.analysis.addresses import classify
from casework.records.memory import Finding
from casework.workflows import sample
from casework.workspace import exports
from tests.support.case_driver import CaseDriver
from tests.support.ssh_log import auth_log
from tests.workflows.triaging import held, incidents, part, triage, write


def test_the_files_are_the_same_each_time_and_name_no_real_address_or_domain():
    text = b"".join(sample.files().values()).decode()

    assert sample.files() == sample.files() and "$" not in text
    addresses = set(re.findall(r"\b\d+\.\d+\.\d+\.\d+\b", text))
    assert {classify(ip_address(each)) for each in addresses} == {"private", "documentation"}
    assert set(re.findall(r"([\w-]+)\.(?:com|org|net)\b", text)) == {"example"}


@pytest.mark.slow
async def test_triage_tells_the_sample_as_one_incident_from_the_mail_to_the_server(workspace):
    case = await workspace.sample_case()
    desk = CaseDriver(workspace, case, (await case.start_conversation()).id)

    answer = (await triage(desk)).answer

    (incident,), names = await incidents(desk), {source.id: source.name for source in case.sources()}
    told_from = [names[step.ref.partition(":")[0]] for step in incident.steps]
    assert told_from[0] == "mail.mbox" and set(told_from) == sample.files().keys()
    assert incident.hosts == ("ws-accounts", "files-01") and incident.addresses == ("203.0.113.77",)
    assert [step.title for step in incident.steps[1:] if not step.joined or step.joined.only_time] == []
    assert len(held(desk, Finding)) == 1 and "was not read" not in part(answer, "What could not be seen")


async def test_the_sample_of_an_earlier_release_stays_as_it_is_beside_the_new_one(desk, work):
    old = await desk.workspace.create_case("Sample: SSH alert on bastion")
    (old.folder / ".sample").touch()
    await old.attach(write(work, auth_log(), "auth.log"), desk.events.append)

    assert await desk.workspace.sample_case() is not old
    assert [source.name for source in desk.workspace.open(old.folder).sources()] == ["auth.log"]
    assert (await exports.verify_case(desk.workspace, old.folder)).ok


async def test_a_renamed_sample_case_is_found_and_an_archived_one_is_not(desk):
    case = await desk.workspace.sample_case()
    await case.amend(case.info, title="Practice")
    assert await desk.workspace.sample_case() is case and len(case.sources()) == len(sample.files())

    await case.amend(case.info, archived=True)
    assert await desk.workspace.sample_case() is not case


async def test_the_analysts_own_case_with_the_samples_title_is_left_alone(desk):
    own = await desk.workspace.create_case(sample.TITLE)
    assert await desk.workspace.sample_case() is not own and own.sources() == []


async def test_the_marker_is_no_part_of_verification_or_of_a_bundle(desk, work):
    workspace = desk.workspace
    case = await workspace.sample_case()
    verification = await exports.verify_case(workspace, case.folder)
    assert verification.ok and sample.MARKER not in str(verification)

    assert (await exports.export_bundle(workspace, case, work / "sample.casework")).ok
    copy = await exports.import_bundle(workspace, work / "sample.casework")
    assert not (copy.folder / sample.MARKER).exists() and await workspace.sample_case() is case
