"""Predictive power, permutation tests, FDR and intervals."""
