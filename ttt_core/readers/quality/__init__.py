"""What to look at before trusting an analysis."""
