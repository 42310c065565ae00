"""What the commands return: a class for each kind of answer, all under `result.Result`.

A checked request goes in. The result runs its analysis, and gives it out as a verdict, tables and
charts for people, and as columns for a CSV or a DataFrame.
"""
