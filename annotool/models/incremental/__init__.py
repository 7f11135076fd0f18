"""Scores between full fits: after new decisions, and for new photos."""
