"""Views of the photos: precomputed files, basic descriptors and learned encoders."""
