"""Parse saved mail messages, and find the signs of phishing in them."""
