"""Features computed elsewhere: reading their files, and matching their rows to photos."""
