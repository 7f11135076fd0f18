"""Reviewing many photos at once: by tag, by threshold, and the doubted decisions."""
