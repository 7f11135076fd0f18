"""The tree of tags, and the dialogs that change it."""
