"""Files to a cohort, with a report of what was matched, filled and left out."""
