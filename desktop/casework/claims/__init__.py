"""The claim check, which looks up the values of an answer in the raw evidence. It uses no model."""

from casework.claims.assessment import check

__all__ = ["check"]
