"""Bringing the catalog and the caches in step with the folder."""
