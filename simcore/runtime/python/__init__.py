"""Systems in Python: the same engine, with rules that are functions of many journeys."""
