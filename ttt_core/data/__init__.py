"""The types that carry a study's data and choices between packages."""
