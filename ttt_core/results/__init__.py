"""The analysis, its result, and the findings that follow from it."""
