"""Composites of tests: building, searching, confirming and scoring them."""
