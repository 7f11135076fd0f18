"""Running the models on a collection, and what they conclude."""
