"""Playing compiled rules. Scenarios and measures go in, and a histogram of each comes out.

`scenario` holds the settings, and `trip` compiles them and keeps the result. `interpreter` and
`expressions` turn the IR into closures, which act on a `frame`; those in `batch` hold journeys.
`runner` plays blocks of them, through `parallel`, and folds each into a `histogram`.
`python_bridge` plays a rule that is written in Python, and hands it the names of `python_api`.
"""
