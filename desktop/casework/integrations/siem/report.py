"""Build the summary of a SIEM result, above all every way in which it is incomplete."""

from dataclasses import dataclass, field

from casework.integrations.siem.indices import AllowedIndices
from casework.integrations.siem.responses import SearchResponse
from casework.records.calls import CallStatus, ToolOutcome
from casework.records.formatting import counted, shortened


@dataclass
class SiemResultNotes:
    """Collects the notes and gaps of one call, and builds its outcome."""

    notes: list[str] = field(default_factory=list)
    _gaps: list[str] = field(default_factory=list)
    # The cluster's own words, which are data, and so stay out of the summary.
    _failure: str = ""

    @classmethod
    def on(cls, indices: AllowedIndices) -> "SiemResultNotes":
        count = counted(len(indices.excluded_aliases), "alias", "aliases")
        return cls([f"Left out for leading past the allowed indices: {count}."] if indices.excluded_aliases else [])

    def add_gap(self, words: str) -> None:
        if words not in self._gaps:
            self._gaps.append(words)

    def check_response(self, results: SearchResponse) -> None:
        """Note the gaps that a response shows, such as failed shards.

        `terminated_early` is ignored: no such limit is asked for, and OpenSearch sets it on complete counts.
        """
        shards = results.shards
        if results.timed_out:
            self.add_gap("the cluster ran out of time")
        # A shard that is not available is counted neither as successful nor as failed.
        if failed := max(shards.total - shards.successful, 0) or len(shards.failures):
            self.add_gap(f"{failed:,} of {counted(shards.total, 'shard')} failed")
        if shards.failures and not self._failure:
            first = shards.failures[0]
            self._failure = shortened(f"A shard of {first.index or 'an index'} failed: {first.reason.text}", 600)
        if results.hits.total.relation != "eq":
            self.add_gap("the total is a lower bound")

    def outcome(self, fact: str, *counts: int, found: bool) -> ToolOutcome:
        gaps = [f"Partial: {'; '.join(self._gaps)}."] if self._gaps else []
        gaps += ["So there may be matches."] if gaps and not found else []
        summary = " ".join([fact, *gaps, *self.notes])
        return ToolOutcome(
            summary,
            CallStatus.OK if found else CallStatus.EMPTY,
            error=f"{summary} {self._failure}" if self._failure else None,
            error_flag=bool(self._failure),
            partial=bool(self._gaps),
            counts=counts,
        )
