"""Read the text, links and active content of PDF files."""
