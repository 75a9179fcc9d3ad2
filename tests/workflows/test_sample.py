"""Finding the sample case again."""

from casework.workflows import sample
from casework.workspace import exports


async def test_a_renamed_sample_case_is_found_and_an_archived_one_is_not(desk):
    case = await desk.workspace.sample_case()
    await case.amend(case.info, title="Practice")
    assert await desk.workspace.sample_case() is case and len(case.sources()) == 1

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
