"""How results look as text and as pages. Nothing here does a game's arithmetic."""
