"""The compiler. A rulebook, some scenarios and some questions go in, and an IR program comes out.

`program.py` lists the pipeline: `check/` resolves and type-checks into `tree.py`, once for a game;
`constant_state.py` finds what can change; `lower/` emits the IR of `ir.py`; `passes/` improves it.
`loading.py` checks a whole file, and `lint.py` notes what is probably a mistake.
"""
