"""Numbers for many journeys at once, on NumPy. It knows nothing of rules or games.

Columns and plain numbers go in, and come out. `columns` has the type, with its bounds and lookups;
`operations` has arithmetic that never wraps; and `rng` turns a seed and a site into dice.
"""
