"""The grid and the loupe."""
