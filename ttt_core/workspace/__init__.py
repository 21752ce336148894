"""Saved studies and analyses, the result cache, and jobs."""
