"""A result for each command: its figures, its words and its charts."""
