"""Work out, from a query's parse tree, what is easy to misread in its result. This runs in a worker."""
