"""Folds, kernels and cross-validation: arrays in, arrays out."""
