"""One function for each command, and the result that words and charts its answer."""
