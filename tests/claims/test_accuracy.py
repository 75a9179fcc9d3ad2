"""The quick form of `tests/benchmarks/claims.py` and `answers.py`."""

import pytest

from tests.benchmarks import answers
from tests.claims import written
from tests.claims.generated import score, ssh_trials

pytestmark = pytest.mark.slow


def test_planted_claims_are_flagged_and_true_ones_are_not(bastion):
    result = score(bastion, ssh_trials(bastion, seed=1, rounds=10))
    assert len(result.planted) + len(result.true) >= 250
    assert len(result.missed) <= 0.05 * len(result.planted), result.missed
    assert len(result.alarms) <= 0.01 * len(result.true), result.alarms


@pytest.mark.parametrize("path", answers.KEPT, ids=lambda path: path.stem)
def test_the_investigations_of_a_capable_model_meet_the_targets(path):
    if not (path.exists() and answers.SAMPLES.exists()):
        pytest.skip("the public samples are not beside the project")
    result = answers.score(path)
    assert len(result.alarms) <= result.right / 10, result.alarms
    assert len(result.missed) <= result.wrong * 0.4, result.missed


@pytest.mark.parametrize("batch", written.BATCHES)
def test_at_most_one_in_ten_correct_answers_gets_a_warning(bastion, batch):
    correct = written.correct_answers(batch)
    warned = [found for answer in correct if (found := written.warnings(bastion, answer))]
    assert len(warned) <= len(correct) / 10, warned
