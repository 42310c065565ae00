"""What a command was given, and the checked forms of the options that commands share."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from simcore.compiler.loading import built_in
from simcore.compiler.measure import chance
from simcore.errors import InputError, located
from simcore.model.rulebook import Rulebook
from simcore.questions.options import (
    CHANCE,
    EXACT,
    FORMAT,
    FROM,
    METRIC,
    PRECISION,
    RULES,
    SCENARIOS,
    SEED,
    SYSTEM,
    TABLE,
    WHERE,
    WORKERS,
    N,
    Option,
    T,
    check_once,
    flag_of,
    settings_in,
    several,
)
from simcore.questions.request import Request, bare_request
from simcore.questions.wanted import Wanted, method_of, wanted
from simcore.stats.estimation import Method
from simcore.systems import load_system


@dataclass(frozen=True)
class Given:
    command: str
    options: Mapping[str, object]
    settings: Mapping[str, object]
    #: The names of all the command's options.
    known: Collection[str] = ()

    def __getitem__(self, option: Option[T]) -> T:
        value = self.options.get(option.name)
        return option.read(option.default if value is None else value)

    @cached_property
    def bare(self) -> Request:
        """The system with its house rules, before any setting."""
        return bare_request(self.command, self[SYSTEM], self[RULES], self[TABLE])

    @cached_property
    def request(self) -> Request:
        for name in self.settings.keys() - self.bare.rulebook.settings.keys():
            if f"{name}_" in self.known:
                raise InputError(
                    f"{name} is not a setting. Try {flag_of(name)}, or {name}_= in Python."
                )
            if name in self.known:
                value = "" if name in ("exact", "force") else f" {self.settings[name]}"
                raise InputError(f"{name} is not a setting. Try {flag_of(name)}{value}.")
            if name.removesuffix("s") in self.known:
                raise InputError(f"there is no setting called {name}. The option is {name[:-1]}.")
        asked = self.bare.with_settings(self.settings)
        if (scenarios := self[SCENARIOS]) is not None:
            with located(SCENARIOS.name):
                asked = asked.with_rows(_rows(scenarios))
        return asked if (state := self[FROM]) is None else asked.resumed(state)

    def settings_first(self, keywords: Collection[str]) -> "Given":
        """In Python, a keyword that names both a setting and an option means the setting."""
        names = [name for name in keywords if name in self.options]
        # The rules that say which settings there are can themselves be named by a keyword.
        shipped = (
            built_in(load_system(self[SYSTEM])).settings if {"rules", "table"} & {*names} else {}
        )
        given = self._moved([name for name in names if name in shipped])
        return given._moved([name for name in names if name in given.bare.rulebook.settings])

    def _moved(self, names: list[str]) -> "Given":
        moved = {name: self.options[name] for name in names if name in self.options}
        options = {name: value for name, value in self.options.items() if name not in moved}
        return (
            replace(self, options=options, settings={**moved, **self.settings}) if moved else self
        )

    def method(self, usual_n: int) -> Method:
        method = method_of(
            usual_n, self[N], self[SEED], self[WORKERS], self[EXACT], self[PRECISION]
        )
        if (where := self[WHERE]) is None:
            return method
        return replace(method, where=chance(self.request.rulebook, where, WHERE.name))

    def wanted(self, usual_n: int, rulebook: Rulebook | None = None) -> Wanted:
        rulebook = rulebook or self.request.rulebook
        made = wanted(rulebook, self[METRIC], self[CHANCE], self.method(usual_n))
        return replace(made, needs_all=self[FORMAT] in ("csv", "json"))


def _rows(scenarios: Any) -> list[dict[str, object]]:
    """From a DataFrame, or a list of mappings or of texts such as "skill=12 peril=4"."""
    if hasattr(scenarios, "columns"):
        check_once(map(str, scenarios.columns))
        scenarios = scenarios.astype(object).where(scenarios.notna(), None).to_dict("records")
    rows = []
    for row in [scenarios] if isinstance(scenarios, Mapping) else several(scenarios):
        own = (
            settings_in(re.split(r"\s+(?=[\w-]+=[^=])", row.strip()))
            if isinstance(row, str)
            else row
        )
        if not isinstance(own, Mapping):
            raise InputError('give each as its settings, as in "skill=12 peril=4".')
        rows.append({str(name): value for name, value in own.items() if value is not None})
    return rows
