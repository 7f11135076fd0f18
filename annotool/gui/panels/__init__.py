"""The dockable panels that show what was learned."""
