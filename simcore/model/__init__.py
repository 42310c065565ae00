"""What a game declares: its settings, choices, state, tallies, rules and tables.

Files of rules go in. `schema` reads them, entry by entry, into the declarations of `system` and
`settings`. A `Rulebook` comes out: one game with its house rules, ready for the compiler.
"""
