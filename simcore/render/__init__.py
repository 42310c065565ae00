"""From figures to what people read.

`rounding` and `words` turn numbers, settings and measures into text, `verdicts` words a change, and
`cards` a strategy. A result arranges that text in `blocks`, which come out as Markdown, for a
`terminal` or as `html`.
"""
