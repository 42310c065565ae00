"""From what a user typed to a checked request.

A command's raw options and settings go in, as `Given`. Out come a `Request` (which scenarios) and
what is `Wanted` of it (which figures, and how precisely), or an `InputError`.
"""
