"""From raw views to one embedding: scaling, near-duplicates and the view weights α."""
