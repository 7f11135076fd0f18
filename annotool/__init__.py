"""Tag a photo collection by hand, with suggestions learned from every decision."""
