"""Random tables, and the files that hold them.

In: a user's file (CSV, Markdown, HTML, a workbook, Foundry JSON or TOML house rules).
`readers` and `house` find drafts in it, and `build` checks each draft against its dice.
Out: a `Table`, which `writers` can turn back into a file.
"""
