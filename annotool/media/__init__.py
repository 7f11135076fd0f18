"""Finding, identifying and decoding files."""
