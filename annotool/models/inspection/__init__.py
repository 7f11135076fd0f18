"""Questions put to a fitted model: why, which labels are wrong, and what to ask next."""
