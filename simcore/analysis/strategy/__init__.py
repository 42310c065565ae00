"""Finding a play that fits on an index card, and what it is worth."""
