"""Solvers, neighbours and the simplex. Nothing here knows of photos or tags."""
