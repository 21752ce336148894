"""A sample that is set aside, and composites judged on it."""
