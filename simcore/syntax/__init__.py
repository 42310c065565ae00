"""The front end of the one language for dice, formulas, effects and rules.

Text goes in, and a syntax tree (`ast`) comes out, by way of `lexer` and `parser`. Each node keeps
its place in the text (`source`), so that any later stage can mark a mistake. `lint` words the
advice for text that is likely to mean something else.
"""
