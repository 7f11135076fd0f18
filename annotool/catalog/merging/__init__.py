"""Bringing another catalog's work into this one.

The two logs become one: each action that is new here is copied, with its rows, and all actions are
put in the order of their clocks. So copies that have merged each other hold the same log, whatever
the order of the merges. Start reading at `merge.py`.
"""
