"""Playing the rules of a system in Python, each as one statement of the IR.

`bridge` makes such a function playable, and checks it. It is handed `Rows`, from `rows`, and reads
`Values`, from `values`. Users import those names from `simcore.engine`.
"""
