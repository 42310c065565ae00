"""Charts as descriptions, and the functions that make them. `drawing` draws them."""
