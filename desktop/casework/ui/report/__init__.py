"""The Report view: the choice of sections and findings, the texts that the analyst writes, and the pages."""
