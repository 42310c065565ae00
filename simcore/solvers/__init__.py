"""Exact answers: distributions in `exact`, and the best play in `mdp`."""
