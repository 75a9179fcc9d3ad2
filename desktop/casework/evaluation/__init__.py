"""Whether a model is fit for an analyst's work: tasks with known answers, run through the engine and scored in code."""
