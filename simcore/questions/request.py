"""What a command was `Given`, and the checked `Request`: the game, its house rules and settings."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

from simcore.analysis.robustness import USUAL, other_readings
from simcore.compiler.loading import built_in, checked
from simcore.compiler.measure import chance
from simcore.errors import InputError, canonical, located, quoted
from simcore.files import PathLike, read_bytes
from simcore.model.rulebook import Rulebook
from simcore.model.settings import written
from simcore.prose import spaced, titled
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
from simcore.questions.wanted import Wanted, method_of, wanted
from simcore.render.blocks import sentences, when
from simcore.render.words import formula_words, settings_words
from simcore.runtime.scenario import (
    MAX_SCENARIOS,
    Scenario,
    Sweep,
    spelled,
    sweep_of,
    sweep_over,
    unused_among,
)
from simcore.stats.estimation import Method
from simcore.syntax.ast import Formula
from simcore.systems import SystemName, is_file, load_system
from simcore.tables.house import HouseRules
from simcore.tables.readers import only_draft, parse_rules, read_drafts
from simcore.version import __version__

#: A house-rule file, or several, which stack in order.
Rules: TypeAlias = PathLike | HouseRules | Iterable[PathLike | HouseRules] | None
#: Table files: `{"events": "mine.csv"}`, or `"events=mine.csv"`, or several of those.
Tables: TypeAlias = Mapping[str, PathLike] | str | Iterable[str] | None


def table_files(tables: Tables) -> list[str]:
    """Each as NAME=FILE."""
    if isinstance(tables, Mapping):
        return [f"{name}={path}" for name, path in tables.items()]
    return several(tables)


def read_rules(house: PathLike | HouseRules, rulebook: Rulebook) -> HouseRules:
    if isinstance(house, HouseRules):
        return house
    return parse_rules(read_bytes(house), str(house), rulebook.tables)


def laid_over(rulebook: Rulebook, rules: Rules, tables: Tables) -> Rulebook:
    before = rulebook
    for house in several(rules):
        rulebook = rulebook.with_house_rules(read_rules(house, rulebook))
    check_once(f"the table {canonical(item.partition('=')[0])}" for item in table_files(tables))
    for item in table_files(tables):
        name, _, place = item.partition("=")
        if not (name.strip() and place):
            raise InputError(
                f"table: {quoted(item)} must be NAME=FILE, as in events=mine.csv. "
                f"The tables are: {', '.join(rulebook.tables)}."
            )
        name = canonical(name)
        rulebook = rulebook.with_draft(name, only_draft(read_drafts(place), name))
    return rulebook if rulebook is before else checked(rulebook, before)


@dataclass(frozen=True)
class Request:
    name: str
    #: The system as the user named it.
    system: str
    sweep: Sweep
    #: The options that bear on the result, by their names in Python.
    options: Mapping[str, Any]

    @property
    def rulebook(self) -> Rulebook:
        return self.sweep.rulebook

    @property
    def scenario(self) -> Scenario:
        return self.sweep.only(self.name)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The files that were read, which no output may replace."""
        return (*self.rulebook.sources, *when(is_file(self.system), self.system))

    @property
    def subject(self) -> str:
        """The system, the settings that are held, and any house rules."""
        rules = when(self.rulebook.sources, f"house rules from {', '.join(self.rulebook.sources)}")
        under_way = when(state := self.options.get("from_"), f"from {state}")
        held = "; ".join(filter(None, [spelled(self.sweep.fixed), *under_way, *rules]))
        return self.rulebook.system.name + (f": {held}" if held else "")

    @property
    def scene(self) -> str:
        """The subject in words, with the main settings whether they were typed or not."""
        rulebook, sweep = self.rulebook, self.sweep
        values = rulebook.default_values | dict(sweep.fixed)
        main = [name for name, it in rulebook.settings.items() if it.main and values[name]]
        main = [name for name in main if not isinstance(values[name], Formula)]  # a usual policy
        names = [n for n in (*main, *rulebook.defaults, *sweep.fixed) if n not in sweep.swept]
        idle = unused_among(names, sweep.scenarios)
        held = settings_words(rulebook, {name: values[name] for name in names if name not in idle})
        rules = when(rulebook.sources, f"House rules from {', '.join(rulebook.sources)}.")
        state = self.options.get("from_")
        rules += when(state, f"Under way, from {formula_words(str(state))}.")
        return sentences(
            titled(spaced(rulebook.system.name)) + f": {held}" * bool(held) + ".", *rules
        )

    @property
    def unplayed(self) -> str:
        """The other fair readings of the rules, under which the figures could differ."""
        others = [other.reading.words for other in other_readings(self.sweep.scenarios[:200])]
        others = [words for words in others if words != USUAL]
        return f"Other readings, not played here: {'; '.join(others)}." if others else ""

    @property
    def credit(self) -> str:
        return f"simcore {__version__}. Rules: {self.rulebook.system.credit}."

    @property
    def assumptions(self) -> list[str]:
        return list(dict.fromkeys(w for s in self.sweep.scenarios for w in s.assumptions))

    @property
    def command(self) -> str:
        """The command line that gives the same numbers."""
        words = ["simcore", self.name, self.system]
        words += [f"{name}={written(value)}" for name, value in self.sweep.fixed.items()]
        swept = {} if "scenarios" in self.options else self.sweep.swept
        words += [f"{name}={_listed(values)}" for name, values in swept.items()]
        for name, given in self.options.items():
            flag = flag_of(name)
            for value in several(given):
                words += when(value, flag) if isinstance(value, bool) else [flag, str(value)]
        return " ".join(map(for_shell, words))

    def with_settings(self, settings: Mapping[str, object]) -> "Request":
        return replace(
            self, sweep=sweep_of(self.rulebook, settings, from_=self.options.get("from_"))
        )

    def with_rows(self, rows: Sequence[Mapping[str, object]]) -> "Request":
        """With each row's settings added to each of its scenarios."""
        rulebook, sweep = self.rulebook, self.sweep
        if not 0 < len(rows) * len(sweep.scenarios) <= MAX_SCENARIOS:
            raise InputError(f"give from 1 to {MAX_SCENARIOS:,} scenarios in all.")
        parsed = []
        for number, row in enumerate(rows, 1):
            with located(f"row {number}"):
                parsed.append(rulebook.parse_settings(row))
        names = list(dict.fromkeys(name for row in parsed for name in row))
        check_once([*names, *sweep.fixed, *sweep.swept])
        defaults = {name: rulebook.default_values[name] for name in names}
        cells = [{**s.given, **defaults, **row} for row in parsed for s in sweep.scenarios]
        swept = {n: list(dict.fromkeys(c[n] for c in cells)) for n in (*names, *sweep.swept)}
        sweep = sweep_over(rulebook, sweep.fixed, swept, cells)
        typed = [" ".join(f"{n}={written(s.given[n])}" for n in swept) for s in sweep.scenarios]
        return replace(self, sweep=sweep).also(scenarios=typed)

    def resumed(self, state: str | Mapping[str, object]) -> "Request":
        """With every scenario under way, and standing as `--from` says."""
        scenarios = [scenario.resumed(state) for scenario in self.sweep.scenarios]
        asked = replace(self, sweep=replace(self.sweep, scenarios=scenarios))
        return asked.also(from_=scenarios[0].from_text or None)

    def alone(self, scenario: Scenario) -> "Request":
        return replace(self, sweep=Sweep(self.rulebook, scenario.given, {}, [scenario]))

    def also(self, **options: Any) -> "Request":
        return replace(self, options={**self.options, **options})

    def by(self, method: Method) -> "Request":
        asked = self.also(where=method.where.name) if method.where else self
        sampling = method.sampling
        return (
            asked.also(exact=True) if method.exact else asked.also(n=sampling.n, seed=sampling.seed)
        )


def for_shell(word: str) -> str:
    """One word, as both cmd.exe and a POSIX shell read it. Only double quotes serve in both."""
    if re.fullmatch(r"[\w@+=:,./-]+", word):
        return word
    word = re.sub(r'\\{2,}|\\(?=["`$\n]|$)', r"\g<0>\g<0>", word)
    word = re.sub(r'["`]|\$(?=[-({\[@*#?$!])', r"\\\g<0>", word)
    # A quote straight after the sign stops `$name`, `!name` and `%name%` from being expanded.
    return '"' + re.sub(r"([$!]|%(?=\w+%))(\w)", r'\1"\2"', word) + '"'


def _listed(values: list[Any]) -> str:
    is_whole = all(type(value) is int for value in values)
    if is_whole and len(values) != 2 and values == list(range(values[0], values[0] + len(values))):
        return f"{values[0]}..{values[-1]}"
    return ",".join(map(written, values))


def bare_request(name: str, system: SystemName, rules: Rules, table: Tables) -> Request:
    loaded, rules, table = load_system(system), several(rules), table_files(table)
    rulebook = laid_over(built_in(loaded), rules, table)
    files = [house.source if isinstance(house, HouseRules) else str(house) for house in rules]
    named = str(system) if is_file(system) else loaded.name
    named = system.source if isinstance(system, HouseRules) else named
    return Request(name, named, Sweep(rulebook, {}, {}, []), {"rules": files, "table": table})


def request(
    name: str, system: SystemName, settings: Mapping[str, object], rules: Rules, table: Tables
) -> Request:
    return bare_request(name, system, rules, table).with_settings(settings)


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

    def method(self, default_n: int) -> Method:
        method = method_of(
            default_n, self[N], self[SEED], self[WORKERS], self[EXACT], self[PRECISION]
        )
        if (where := self[WHERE]) is None:
            return method
        return replace(method, where=chance(self.request.rulebook, where, WHERE.name))

    def wanted(self, default_n: int, rulebook: Rulebook | None = None) -> Wanted:
        rulebook = rulebook or self.request.rulebook
        made = wanted(rulebook, self[METRIC], self[CHANCE], self.method(default_n))
        return replace(made, needs_all=self[FORMAT] in ("csv", "json"))


def _rows(scenarios: Any) -> list[dict[str, object]]:
    """From a DataFrame, or a list of mappings or of texts such as "skill=12 peril=4"."""
    if hasattr(scenarios, "columns"):
        check_once(map(str, scenarios.columns))
        scenarios = scenarios.astype(object).where(scenarios.notna(), None).to_dict("records")
    rows = []
    for row in [scenarios] if isinstance(scenarios, Mapping) else several(scenarios):
        settings = (
            settings_in(re.split(r"\s+(?=[\w-]+=[^=])", row.strip()))
            if isinstance(row, str)
            else row
        )
        if not isinstance(settings, Mapping):
            raise InputError('give each as its settings, as in "skill=12 peril=4".')
        rows.append({str(name): value for name, value in settings.items() if value is not None})
    return rows
