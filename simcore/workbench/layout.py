"""The page: which system, the form, and one of four views."""

from collections.abc import Callable, Sequence

import streamlit as st

from simcore import workbench
from simcore.errors import InputError
from simcore.workbench.editor import edit_tables
from simcore.workbench.form import settings_form
from simcore.workbench.outputs import plan_trip, take_away, tell_journey
from simcore.workbench.question import Question, rulebook_in_use
from simcore.workbench.widgets import STYLE, show_error

_VIEWS: dict[str, tuple[str, Callable[[Question], None]]] = {
    "plan": ("Plan a trip", plan_trip),
    "tell": ("Tell me a journey", tell_journey),
    "edit": ("Edit the tables", edit_tables),
    "take": ("Take it away", take_away),
}


def show_page() -> None:
    st.set_page_config(page_title="simcore", layout="wide")
    st.html(STYLE)
    opened = st.session_state.setdefault("opened", st.query_params.to_dict())
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.header("simcore", anchor=False, width="content")
        system = _chosen("system", list(workbench.rulebooks), str, opened)
    if opened.get("system", system) not in workbench.rulebooks:
        show_error("The address names a system that is not loaded, so its settings are not used.")
    rulebook = rulebook_in_use(system)
    is_opened_system = opened.get("system", next(iter(workbench.rulebooks))) == system
    settings, deadline = settings_form(rulebook, opened if is_opened_system else {})
    view = _chosen("view", list(_VIEWS), lambda name: _VIEWS[name][0], opened)
    address = {"system": system, **settings, "deadline": str(deadline), "view": view}
    if address != st.query_params.to_dict():
        st.query_params.from_dict(address)
    try:
        _VIEWS[view][1](Question(system, tuple(settings.items()), deadline))
    except InputError as error:
        show_error(error)
    credit = rulebook.system.credit
    st.text(f"Rules: {credit}. {credit.url}")


def _chosen(
    name: str, choices: Sequence[str], words: Callable[[str], str], opened: dict[str, str]
) -> str:
    st.session_state.setdefault(name, opened[name] if opened.get(name) in choices else choices[0])
    return st.radio(
        name, choices, format_func=words, key=name, horizontal=True, label_visibility="collapsed"
    )
