"""The exact odds of dice.

A formula of dice, such as `4d6dl1+2`, goes in. The ways to throw each total come out, as whole
numbers. `pools` counts them for one group of like dice, and `distribution` for a whole formula.
"""
