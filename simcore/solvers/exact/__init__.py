"""Exact odds, from the same rule code that sampling runs, under exhaustive dice."""
