"""The charts of the results that have many."""
