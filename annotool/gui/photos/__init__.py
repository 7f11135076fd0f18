"""Showing photos: thumbnails, grids and the loupe."""
