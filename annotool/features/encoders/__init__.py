"""Learned encoders, run on ONNX Runtime from graphs built out of the publishers' weights."""
