"""Write, verify and import a bundle, which is a case in one sealed ZIP. See `resources/docs/verification.md`."""
