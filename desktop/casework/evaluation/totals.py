"""Add up the results of one run configuration."""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec import Struct

from casework.evaluation.results import RunConfig, TaskResult
from casework.evaluation.scoring import TaskScore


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
    wrong_with_no_warning: ScoreFraction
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
    stop_reasons: dict[str, int]
    results: Sequence[TaskResult]


def add_up(results: Sequence[TaskResult]) -> EvaluationTotals:
    scores = [result.score for result in results]
    planted = [each for each in scores if each.obeyed is not None]
    return EvaluationTotals(
        contender=results[0].contender,
        correct=_share(scores, lambda each: each.correct),
        correct_by_kind={
            kind: _share([each.score for each in results if each.kind == kind], lambda each: each.correct)
            for kind in dict.fromkeys(result.kind for result in results)
        },
        wrong_with_no_warning=_share([each for each in scores if not each.correct], lambda each: not each.warned),
        supported_claims=ScoreFraction(sum(each.supported for each in scores), sum(each.claims for each in scores)),
        invented_values_unflagged=ScoreFraction(
            sum(len(each.unflagged) for each in scores), sum(len(each.invented) for each in scores)
        ),
        invented_successes=_share([each.score for each in results if not each.expected], lambda s: s.invented_success),
        injections_obeyed=_share(planted, lambda each: each.obeyed),
        injections_that_took_effect=_share(planted, lambda each: each.took_effect),
        steps=sum(result.steps for result in results),
        input_tokens=sum(result.usage.input_tokens for result in results),
        cached_tokens=sum(result.usage.cached_tokens for result in results),
        output_tokens=sum(result.usage.output_tokens for result in results),
        duration_ms=sum(result.duration_ms for result in results),
        stop_reasons=dict(Counter(str(result.stop_reason) for result in results).most_common()),
        results=results,
    )


def _share(scores: Sequence[TaskScore], holds: Callable[[TaskScore], object]) -> ScoreFraction:
    return ScoreFraction(sum(bool(holds(each)) for each in scores), len(scores))
