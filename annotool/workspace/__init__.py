"""An open collection: the one object that the window and the commands call."""
