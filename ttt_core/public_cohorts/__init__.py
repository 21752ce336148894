"""Published cohorts that anyone can download, and their set-up as studies."""
