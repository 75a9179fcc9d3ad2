"""Read mail and PDF files offline. Nothing in them is run, rendered or fetched."""
