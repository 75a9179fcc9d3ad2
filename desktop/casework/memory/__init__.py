"""Validate what is written to case memory, and write it. The analyst, triage and the tools all use this."""
