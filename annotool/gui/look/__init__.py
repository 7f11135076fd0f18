"""How things look: the theme, and the small pieces that every panel is made of."""
