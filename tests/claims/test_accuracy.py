"""The quick form of `tests/benchmarks/claims.py`."""

import pytest

from tests.claims import written
from tests.claims.generated import score, ssh_trials

pytestmark = pytest.mark.slow


def test_planted_claims_are_flagged_and_true_ones_are_not(bastion):
    result = score(bastion, ssh_trials(bastion, seed=1, rounds=20))
    assert len(result.planted) + len(result.true) >= 500
    assert len(result.missed) <= 0.01 * len(result.planted), result.missed
    assert len(result.alarms + result.unmarked) <= 0.02 * len(result.true), result.alarms + result.unmarked


def test_of_the_embedded_models_mistakes_only_wrong_conclusions_from_real_values_pass(bastion):
    result = score(bastion, written.model_trials())
    assert [trial.family for trial in result.missed] == [
        "When did the last failure happen?",
        "Which address failed most, and how often?",
    ]
    assert len(result.alarms) <= 1


@pytest.mark.parametrize("batch", written.BATCHES)
def test_at_most_one_in_ten_correct_answers_gets_a_warning(bastion, batch):
    answers = written.correct_answers(batch)
    warned = [found for answer in answers if (found := written.warnings(bastion, answer))]
    assert len(warned) <= len(answers) / 10, warned
