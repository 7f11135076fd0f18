"""Searching, filtering and sorting the photos."""
