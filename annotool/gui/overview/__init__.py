"""What is in the collection: its themes, from which tags are made."""
