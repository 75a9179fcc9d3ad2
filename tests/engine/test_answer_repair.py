"""The model's replacements are put into its answer, in whatever form it sends them."""

import pytest

from casework.engine.answer_repair import faulty_sentences, repaired
from tests.claims.scene import Remembered

ANSWER = """\
It began early. The source was 192.0.2.1 [E1]. It went on.

| Address | Seen |
|---|---|
| 192.0.2.2 | yes |

- Reset the passwords.
- 192.0.2.3 was next [E1].
"""
FIRST, ROW, ITEM = "The source was 192.0.2.1 [E1].", "| 192.0.2.2 | yes |", "192.0.2.3 was next [E1]."
MENDED = ANSWER.replace("192.0.2.", "10.0.0.")
NEW = [each.replace("192.0.2.", "10.0.0.") for each in (FIRST, ROW, ITEM)]


@pytest.fixture(scope="module")
def faults():
    return faulty_sentences(ANSWER, Remembered("files__read", {}, "10.0.0.1\n").check(ANSWER))


def test_a_fault_is_one_sentence_row_or_item(faults):
    assert [each.text for each in faults] == [FIRST, ROW, ITEM]


@pytest.mark.parametrize(
    "reply",
    [
        "R1: {}\nR2: {}\nR3: {}",
        "Here they are.\n\n**R1:** {}\n\n**R2:** {}\n\n- R3: - {}\n\nThat is all.",
        "```\nR1: {}\nR2: {}\nR3: {}\nR9: Another.\n```",
        "Corrections:\n1. {}\n2. {}\n3. {}",
        MENDED,
    ],
)
def test_each_form_of_reply_gives_the_same_answer(faults, reply):
    assert repaired(ANSWER, faults, reply.format(*NEW)) == MENDED


def test_a_deleted_sentence_takes_its_marker_and_its_line_with_it(faults):
    left = "It began early. It went on.\n\n| Address | Seen |\n|---|---|\n\n- Reset the passwords.\n"
    assert repaired(ANSWER, faults, "R1: DELETE\nR2: delete\nR3:") == left


def test_a_sentence_with_no_replacement_stays(faults):
    assert repaired(ANSWER, faults, NEW[2]) == ANSWER.replace(ITEM, NEW[2])
    assert repaired(ANSWER, faults, "I stand by it.") == ANSWER
