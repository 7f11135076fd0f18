"""Tags and features in and out, through the window."""
