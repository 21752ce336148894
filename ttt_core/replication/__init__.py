"""Whether an analysis's findings and composites hold in a second cohort."""
