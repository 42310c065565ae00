"""Exact distributions. Scenarios and measures go in, and the chance of each value comes out.

It is a forward pass over the game's Markov chain, by the same interpreter that sampling uses.
Rows are states with a chance (`weighted`), which dice split and which merge when they agree
(`paths`). Tallies that no rule reads are kept out of the state (`joints`). `solver` joins the
stages and checks what was pruned.
"""
