"""The claim check, which compares an answer with the raw evidence. It uses no model."""

from casework.claims.assessment import check

__all__ = ["check"]
