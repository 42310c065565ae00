"""From rule text to code: the one checker of formulas, effects and rules."""
