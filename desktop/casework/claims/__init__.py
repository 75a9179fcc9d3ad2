"""The claim check: an answer's values, looked up in the raw evidence by code alone."""

from casework.claims.assessment import check

__all__ = ["check"]
