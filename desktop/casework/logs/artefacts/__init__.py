"""The readers of host artefacts, such as registry hives and browser histories. Each is listed in `logs.reading`."""
