"""The window: Qt and pyqtgraph, with no SQL and no model maths."""
