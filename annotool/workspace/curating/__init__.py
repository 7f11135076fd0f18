"""What the curator does: finding photos, deciding, reviewing and organising tags."""
