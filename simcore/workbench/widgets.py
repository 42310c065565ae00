"""Showing results and errors, with users' text kept as text."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from simcore.tables.escaping import for_markdown
from simcore.views.blocks import Block
from simcore.views.html import html_fragment

STYLE = """<style>
[data-testid=stMainBlockContainer] { padding: 1.5rem min(4vw, 3rem) 3rem; max-width: 90rem; }
[data-testid=stHeader] { display: none; }
.st-key-view { border-bottom: 1px solid #ccc; width: 100%; font-weight: 600; }
@media (max-width: 640px) { .st-key-headings { display: none; } }
.simcore { overflow-wrap: break-word; }
.simcore p { margin: .4rem 0; }
.simcore table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums; }
.simcore th, .simcore td { padding: .15rem .5rem; border-bottom: 1px solid #ddd; }
.simcore ul { padding-left: 1.2rem; }
.simcore .quiet { color: #555; }
</style>"""


#: Without a rerun, which would drop a file that is still being made.
download = partial(st.download_button, on_click="ignore")


def show(blocks: Sequence[Block]) -> None:
    st.html(html_fragment(blocks))


def show_error(error: object) -> None:
    message, _, marked = str(error).partition("\n")
    st.error(for_markdown(message))
    if marked:
        st.code(marked, language=None)
