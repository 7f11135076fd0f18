"""What several parts share: the theme, controls, grids, and the frame that parts are added to."""
