"""What the visitor is asking, put to the same functions that the command line calls."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import streamlit as st

import simcore
from simcore import workbench
from simcore.answers.exported import changed_tables, house_rules_text
from simcore.engine.rulebook import Rulebook, built_in
from simcore.tables.house import HouseRules, house_rules_from_text

RULES_FILE = "my-rules.toml"


def rulebook_in_use(system: str) -> Rulebook:
    """With this visitor's last good edits."""
    rulebook: Rulebook = st.session_state.get(f"rulebook {system}", workbench.rulebooks[system])
    return rulebook


def use(rulebook: Rulebook) -> None:
    st.session_state[f"rulebook {rulebook.system.name}"] = rulebook


@lru_cache(maxsize=32)
def rules_text(rulebook: Rulebook) -> str:
    """The house-rule file for all that differs from the system, or nothing if nothing does."""
    shipped = built_in(rulebook.system)
    tables = changed_tables(rulebook)
    same = (rulebook.tallies, rulebook.defaults) == (shipped.tallies, shipped.defaults)
    return "" if same and not tables else house_rules_text(rulebook, tables)


@dataclass(frozen=True)
class Question:
    system: str
    settings: tuple[tuple[str, str], ...]
    deadline: int

    @property
    def rulebook(self) -> Rulebook:
        return rulebook_in_use(self.system)

    @property
    def in_time(self) -> str:
        return f"{self.rulebook.system.headline[0]} <= {self.deadline}"

    def without(self, *names: str) -> "Question":
        return replace(self, settings=tuple(pair for pair in self.settings if pair[0] not in names))

    def later(self, command: str, **options: Any) -> Callable[[], Any]:
        """Edits go by way of the file that a visitor downloads, so that it gives the same."""
        asked = (self.system, rules_text(self.rulebook), self.settings, tuple(options.items()))
        return lambda: _answer(command, *asked)

    def ask(self, command: str, **options: Any) -> Any:
        return self.later(command, **options)()


@lru_cache(maxsize=64)
def _answer(
    command: str,
    system: str,
    rules: str,
    settings: tuple[tuple[str, str], ...],
    options: tuple[tuple[str, Any], ...],
) -> Any:
    house: list[HouseRules] = [house_rules_from_text(rules, RULES_FILE)] if rules else []
    given = {"vs" if command == "compare" else "rules": house, **dict(options), **dict(settings)}
    return getattr(simcore, command)(workbench.names.get(system, system), **given)
