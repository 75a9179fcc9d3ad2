"""Run Sigma rules on the events of a case, and keep the sets of rules."""
