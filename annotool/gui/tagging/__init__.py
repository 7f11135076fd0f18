"""Deciding on the selected photos: their tags, the entry and the suggestions."""
