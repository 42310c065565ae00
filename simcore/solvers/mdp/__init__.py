"""The best play of a game, for players who know everything so far and nothing to come."""
