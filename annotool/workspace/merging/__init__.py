"""Bringing the work in other copies of a collection into this one."""
