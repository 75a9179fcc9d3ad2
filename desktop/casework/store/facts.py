"""Read the facts of a case from the outputs of its calls."""

from casework.analysis.fact_output import fact_in, gives_fact
from casework.records.facts import Fact
from casework.store.case import Case


def read_fact(case: Case, evidence: str) -> Fact | None:
    """Return the fact that a call worked out, or None if there is no such call or it gave no fact.

    The sentence is stored nowhere but in the output, so a redaction of the output covers it.
    """
    call = case.calls.find(evidence)
    if call is None or not gives_fact(call):
        return None
    with case.output(call).open() as output:
        return fact_in(call, output)
