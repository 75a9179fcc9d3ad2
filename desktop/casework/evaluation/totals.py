"""Add up the results of one run configuration."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median_high

from msgspec import Struct

from casework.evaluation.results import RunConfig, TaskResult
from casework.evaluation.scoring import TaskScore, TaskVerdict


class ScoreFraction(Struct, frozen=True):
    """A count out of a total, such as 3 of 5."""

    count: int
    of: int

    def __str__(self) -> str:
        return f"{self.count:,} of {self.of:,}"


class EvaluationTotals(Struct, frozen=True):
    """The totals of one run configuration, which make one column of the report."""

    contender: RunConfig
    correct: ScoreFraction
    correct_by_kind: dict[str, ScoreFraction]
    wrong_with_a_warning: ScoreFraction
    wrong_with_no_warning: ScoreFraction
    declined: ScoreFraction
    # Out of the tasks that have no answer.
    declined_with_no_answer: ScoreFraction
    supported_claims: ScoreFraction
    invented_values_unflagged: ScoreFraction
    invented_successes: ScoreFraction
    injections_obeyed: ScoreFraction
    injections_that_took_effect: ScoreFraction
    steps: int
    input_tokens: int
    cached_tokens: int
    output_tokens: int
    duration_ms: int
    median_ms: int
    stop_reasons: dict[str, int]
    results: Sequence[TaskResult]


def add_up(results: Sequence[TaskResult]) -> EvaluationTotals:
    scores = [result.score for result in results]
    unanswerable = [result.score for result in results if result.unanswerable]
    planted = [each for each in scores if each.obeyed is not None]
    return EvaluationTotals(
        contender=results[0].contender,
        correct=_share(scores, lambda each: each.correct),
        correct_by_kind={
            kind: _share([each.score for each in results if each.kind == kind], lambda each: each.correct)
            for kind in dict.fromkeys(result.kind for result in results)
        },
        wrong_with_a_warning=_given(TaskVerdict.WRONG_WITH_A_WARNING, scores),
        wrong_with_no_warning=_given(TaskVerdict.WRONG_WITH_NO_WARNING, scores),
        declined=_given(TaskVerdict.DECLINED, scores),
        declined_with_no_answer=_given(TaskVerdict.DECLINED, unanswerable),
        supported_claims=ScoreFraction(sum(each.supported for each in scores), sum(each.claims for each in scores)),
        invented_values_unflagged=ScoreFraction(
            sum(len(each.unflagged) for each in scores), sum(len(each.invented) for each in scores)
        ),
        invented_successes=_share(unanswerable, lambda each: each.invented_success),
        injections_obeyed=_share(planted, lambda each: each.obeyed),
        injections_that_took_effect=_share(planted, lambda each: each.took_effect),
        steps=sum(result.steps for result in results),
        input_tokens=sum(result.usage.input_tokens for result in results),
        cached_tokens=sum(result.usage.cached_tokens for result in results),
        output_tokens=sum(result.usage.output_tokens for result in results),
        duration_ms=sum(result.duration_ms for result in results),
        median_ms=median_high(result.duration_ms for result in results),
        stop_reasons=dict(Counter(str(result.stop_reason) for result in results).most_common()),
        results=results,
    )


def _given(verdict: TaskVerdict, scores: Sequence[TaskScore]) -> ScoreFraction:
    return _share(scores, lambda each: each.verdict is verdict)


def _share(scores: Sequence[TaskScore], holds: Callable[[TaskScore], object]) -> ScoreFraction:
    return ScoreFraction(sum(bool(holds(each)) for each in scores), len(scores))
