"""Atlases, built-in sets and masks to nodes and edges."""
