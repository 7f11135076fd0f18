"""The views that the models learn from: their sources, encoders and feature files."""
