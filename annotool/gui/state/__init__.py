"""What the window knows, with no widgets. It is handed to each part, and never looked up."""
