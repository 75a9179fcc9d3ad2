"""Commands, schedules, skills and triage. They are built on the engine, which does not depend on them."""
