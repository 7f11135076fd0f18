"""What indexing found, and the choice of image models."""
