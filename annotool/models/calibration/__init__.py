"""From scores to confidences, thresholds, and how many photos are left."""
