"""A form made from a system's declared settings."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from simcore.engine.rulebook import Rulebook
from simcore.engine.settings import Choice, Condition, Flag, Number, PerTraveller, Setting, written
from simcore.engine.system import Policies
from simcore.errors import InputError
from simcore.tables.escaping import for_markdown
from simcore.views.rounding import spaced
from simcore.workbench.widgets import show_error

_DEADLINE = Number("deadline", 7, "the chance of arriving by then is shown", low=1, high=100_000)
_ACROSS = 4


def settings_form(rulebook: Rulebook, address: Mapping[str, str]) -> tuple[dict[str, str], int]:
    """The settings that differ from their defaults, as they would be typed, and the deadline."""
    settings = list(rulebook.settings.values())
    main = [setting for setting in settings if setting.main] or settings[:_ACROSS]
    values = _controls([*main, _DEADLINE], rulebook, address)
    others = [setting for setting in settings if setting not in main]
    groups = list(dict.fromkeys(setting.group for setting in others))
    if groups:
        with st.expander("More settings"):
            for group, tab in zip(groups, st.tabs(groups), strict=True):
                with tab:
                    values |= _controls([s for s in others if s.group == group], rulebook, address)
    deadline = int(values.pop(_DEADLINE.name))
    changed = {
        name: written(value)
        for name, value in values.items()
        if written(value) != written(_default(rulebook.settings[name], rulebook))
    }
    return changed, deadline


def _default(setting: Setting, rulebook: Rulebook) -> Any:
    return rulebook.defaults.get(setting.name, setting.default)


def _controls(
    settings: Sequence[Setting], rulebook: Rulebook, address: Mapping[str, str]
) -> dict[str, Any]:
    values = {}
    across = _ACROSS + (len(settings) % _ACROSS == 1)
    for first in range(0, len(settings), across):
        columns = st.columns(across, vertical_alignment="center")
        for setting, column in zip(settings[first : first + across], columns, strict=False):
            with column:
                values[setting.name] = _control(setting, rulebook, address)
    return values


def _control(setting: Setting, rulebook: Rulebook, address: Mapping[str, str]) -> Any:
    value = default = _default(setting, rulebook)
    try:
        value = setting.parse(address[setting.name]) if setting.name in address else default
    except InputError as error:
        show_error(f"The address is wrong, so its {setting.name} is not used: {error}")
    label = spaced(setting.name).capitalize()
    if setting is _DEADLINE:
        label += f", in {spaced(rulebook.system.headline[0])}"
    # New house rules can bring a new default, which then starts the control afresh.
    key = f"{rulebook.system.name} {setting.name} {written(default)}"
    shared: dict[str, Any] = {
        "key": key,
        "help": for_markdown(f"{setting.help} ({setting.allowed})"),
    }
    if isinstance(setting, Flag):
        return st.checkbox(label, bool(value), **shared)
    if isinstance(setting, Choice):
        choices = list(setting.choices)
        return st.selectbox(label, choices, choices.index(value), format_func=spaced, **shared)
    if isinstance(setting, Condition):
        advice = rulebook.system.advice
        usual = advice.candidates.get(setting.name, ()) if isinstance(advice, Policies) else ()
        choices = list(dict.fromkeys(map(written, [False, True, *usual, value])))
        place = choices.index(written(value))
        return st.selectbox(label, choices, place, accept_new_options=True, **shared)
    is_plain = isinstance(setting, Number) and not isinstance(setting, PerTraveller)
    if isinstance(setting, Number) and is_plain and setting.whole and setting.default is not None:
        if setting.main:
            low, high = setting.usual or (setting.low, setting.high)
            return st.slider(label, min(low, value), max(high, value), value, **shared)
        return st.number_input(label, setting.low, setting.high, value, **shared)
    text = st.text_input(
        label, "" if value is None else written(value), placeholder="none", **shared
    )
    return (text or "").strip() or (None if setting.default is None else default)
