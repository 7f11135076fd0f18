"""The main window, and what surrounds the photos in it."""
