"""What a game declares. Files of rules go in; a rulebook comes out."""
