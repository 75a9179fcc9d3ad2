import pytest

from tests.claims.scene import Remembered, verdicts


def test_the_plainest_answer_is_wholly_supported(scene):
    found = verdicts(scene.check('3 lines in auth.log contain "Failed password" [E1].'))
    assert found == {"3": "supported", "auth.log": "supported", "Failed password": "supported"}


@pytest.mark.parametrize(
    ("text", "value", "verdict"),
    [
        ("There were three failed logins [E1].", "three", "supported"),
        ("It searched 5 lines [E1].", "5", "supported"),
        ("`admin` has 1,038 failures [E6].", "1,038", "supported"),
        ("It came from port 40100 [E1].", "40100", "supported"),
        ("The sshd process had PID 103 [E1].", "103", "supported"),
        ("198.51.100.9 failed twice [E1].", "twice", "derived"),
        ("They came from two addresses [E1].", "two", "derived"),
        ("There were 1,045 failures in total [E6].", "1,045", "derived"),
        ("`admin` has about 1,000 failures [E6].", "1,000", "derived"),
        ("Look at 198.51.100.9. It made 2 attempts [E1].", "2", "derived"),
        ("`deploy` has 1,038 failures [E6].", "1,038", "separate"),
        ("198.51.100.9 made 3 attempts [E1].", "3", "separate"),
        ("There were 3 failed logins.", "3", "uncited"),
        ("`deploy` has 1,045 failures [E6].", "1,045", "separate"),
        ("There were 22 failures [E6].", "22", "unsupported"),
    ],
)
def test_a_number_gets_its_verdict_from_how_the_output_holds_it(scene, text, value, verdict):
    assert verdicts(scene.check(text))[value] == verdict


@pytest.mark.parametrize("stray", [4, 6, 9, 11, 20, 51, 100, 102, 198, 40001])
@pytest.mark.parametrize("form", ["There were {} attempts [E1].", "198.51.100.9 made {} attempts [E1:1]."])
def test_a_line_number_date_octet_or_port_is_no_count(scene, form, stray):
    assert verdicts(scene.check(form.format(stray)))[str(stray)] == "unsupported"


@pytest.mark.parametrize("output", ["713\n", "713 auth.log\n", '{"n": 713}\n'])
def test_a_result_cell_supports_a_count(output):
    evidence_reader = Remembered("shell__run", {"command": "summarise auth.log"}, f"{output}[exit status 0]\n")
    assert verdicts(evidence_reader.check("There are 713 failures [E1].")) == {"713": "supported"}
    assert evidence_reader.warned("There are 714 failures [E1].") == ["714"]


@pytest.mark.parametrize("output", ["ip,n\nx,713\n", "Total: 713\n", "it sent 713 bytes\n"])
def test_a_number_in_running_text_gets_no_warning(output):
    assert Remembered("files__read", {}, output).warned("There are 713 failures [E1].") == []
