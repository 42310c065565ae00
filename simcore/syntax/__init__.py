"""The one language of dice, formulas, effects and rules. It is parsed, never run as code."""
