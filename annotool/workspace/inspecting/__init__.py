"""What was learned and decided, prepared for the panels."""
