"""A synthetic collection, to try the program without any photos."""
