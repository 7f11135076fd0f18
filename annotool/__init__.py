"""Tag a photo collection by hand, with suggestions learned from every decision."""

__version__ = "0.1.0"
