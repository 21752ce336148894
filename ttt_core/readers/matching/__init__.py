"""Connectomes and tables to the cohort of one analysis."""
