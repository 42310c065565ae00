"""From a file of rules to declarations. A whole game is such a file, laid over nothing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import TypeVar

from simcore.errors import InputError, canonical, located, quoted
from simcore.model.entries import MAX_NAMES, Entry, entries, new_name
from simcore.model.fields import ARRIVED, Computed, Derived, Field, Max, State, Sum
from simcore.model.procedure import JOURNEY, Rule
from simcore.model.schema_settings import declare_choices, declare_settings
from simcore.model.schema_studies import with_studies
from simcore.model.system import Credit, System
from simcore.tables.house import HouseRules

MAX_TALLIES = 200
#: The characters in all of the rules.
MAX_TEXT = 200_000
#: Unless a file says which of its metrics are times, those with these names are.
_TIMES = ("time", "days", "hours", "weeks")
_USUAL_HEADLINES = 4
_LISTS = ("headline", "times")

F = TypeVar("F", bound=Field)


def system_of(house: HouseRules) -> System:
    """The game that a file defines."""
    name = str(house.sections.get("name") or PurePath(house.source).stem)
    house = replace(house, sections={**house.sections, "name": name})
    nothing = System(name=name, credit=Credit(name, ""), settings=(), fields=(), headline=())
    with located(house.source):
        system, _ = amended(nothing, house)
        # An export has every rule of its game, and none of the counts and state that they use.
        if JOURNEY not in system.rules or (house.system and not system.fields):
            raise InputError(
                f"this file is house rules, not a whole game. Name {house.system}, and add "
                f"--rules {house.source}."
                if house.system
                else f"a game starts with a rule called {JOURNEY}, under [rules]: "
                f"this has {', '.join(system.rules) or 'no rules'}. Call the first to be played "
                f"{JOURNEY}. For house rules, use --rules."
            )
    tallies = [f.name for f in system.fields if isinstance(f, Sum | Max | Derived)]
    headline = system.headline or (
        tallies or [f.name for f in system.fields if isinstance(f, State)]
    )
    headline = system.headline or headline[:_USUAL_HEADLINES] or [ARRIVED]
    has_times = "times" in house.sections
    return replace(
        system,
        fields=_with_headline(system.fields, headline),
        headline=headline,
        times=system.times if has_times else [name for name in _TIMES if name in tallies],
        tables=house,
        original=None,
    )


def amended(system: System, house: HouseRules) -> tuple[System, dict[str, object]]:
    """The system with the file's declarations, and the new defaults of settings that it had."""
    settings = {setting.name: setting for setting in system.settings}
    defaults = declare_settings(settings, house)
    fields = _Fields(system, house)
    rules, own = dict(system.rules), set()
    for entry in entries(house, "rules", ("text",)):
        with entry.reading():
            name, takes = entry.heading()
            if name in own:
                raise InputError(f"there are two rules called {name}. Keep one.")
            own.add(name)
            rule = Rule(name, takes, entry.text(entry.get("text", str, "")))
            rules[name] = rules[name] if rules.get(name) == rule else rule
    if sum(len(rule.text.words) for rule in rules.values()) > MAX_TEXT:
        raise InputError(f"the rules are too long. The limit is {MAX_TEXT:,} characters in all.")
    fates = dict(system.fates)
    for entry in entries(house, "fates", ("words",)):
        with entry.reading():
            fates[new_name(entry.key)] = entry.get("words", str, "") or entry.key
    if len(settings) + len(fields.listed) + len(rules) + len(fates) > MAX_NAMES:
        raise InputError(f"there are too many names. The limit is {MAX_NAMES:,}.")
    names = [*(f.name for f in fields.listed if f.help), *settings, *rules]
    declare_choices(settings, house, names)
    top = Entry(house, "", "", {k: house.sections.get(k, []) for k in _LISTS}, _LISTS)
    headline = top.names("headline") or system.headline
    changed = replace(
        system,
        settings=tuple(settings.values()),
        fields=_with_headline(fields.listed, headline),
        rules=rules,
        fates=fates,
        headline=headline,
        times=(*system.times, *top.names("times")),
        original=system.original or system,
    )
    is_same = not (house.sections or house.tallies) and len(defaults) == len(house.settings)
    return (system if is_same else with_studies(changed, house)), defaults


def _with_headline(fields: Sequence[Field], headline: Sequence[str]) -> list[Field]:
    """State in the headline is a metric."""
    return [
        replace(f, metric=True) if isinstance(f, State) and f.name in headline else f
        for f in fields
    ]


class _Fields:
    """The system's fields, with those of the file added or in their place."""

    def __init__(self, system: System, house: HouseRules) -> None:
        self.listed = list(system.fields)
        self._own: dict[str, Field] = {}
        for entry in entries(house, "metrics", ("value", "help")):
            with entry.reading():
                old = self._old(entry, Derived(entry.key, "a metric", formula=""))
                self._put(replace(old, formula=entry.needs("value")), entry)
        if len(house.tallies) > MAX_NAMES:
            raise InputError(f"too many tallies. The limit is {MAX_TALLIES}.")
        for spelling in house.tallies:
            self._tally(Entry(house, "tallies", spelling, {}, ()))
        for entry in entries(house, "tallies", ("help", "highest")):
            self._tally(entry)
        if sum(isinstance(f, Sum | Max) for f in self._own.values()) > MAX_TALLIES:
            raise InputError(f"too many tallies. The limit is {MAX_TALLIES}.")
        for entry in entries(house, "state", ("start", "min", "max", "each", "after", "help")):
            with entry.reading():
                self._state(entry)
        for entry in entries(house, "formulas", ("value", "each", "help")):
            with entry.reading():
                formula = self._old(entry, Computed(entry.key, "a formula", value=entry.text("")))
                each = entry.get("each", bool, formula.per_traveller)
                self._put(replace(formula, value=entry.needs("value"), per_traveller=each), entry)

    def _old(self, entry: Entry, blank: F) -> F:
        """What the entry replaces. It keeps whatever the entry does not say."""
        name = new_name(entry.key)
        alike = (f for f in self.listed if f.name == name and isinstance(f, type(blank)))
        return next(alike, replace(blank, name=name))

    def _tally(self, entry: Entry) -> None:
        with entry.reading():
            name = new_name(entry.key)
            rival = next((f for f in self.listed if f.name == name), None)
            if isinstance(rival, Sum | Max) and rival.help and not entry.given:
                return
            is_highest = entry.get("highest", bool, isinstance(rival, Max))
            # A later release may take a name that stored house rules use for a tally.
            if rival and name not in self._own and not isinstance(rival, Derived):
                is_new = not rival.help or isinstance(rival, Computed | Sum | Max)
                self.listed = [f for f in self.listed if f is not rival or not is_new]
            self._put((Max if is_highest else Sum)(name, "a tally"), entry)

    def _state(self, entry: Entry) -> None:
        old = self._old(entry, State(entry.key, "state"))
        start, floor, ceiling = map(entry.formula, ("start", "min", "max"))
        state = replace(
            old,
            start=start or old.start,
            floor=floor or old.floor,
            ceiling=ceiling or old.ceiling,
            per_traveller=entry.get("each", bool, old.per_traveller),
            after=entry.formula("after") or old.after,
        )
        self._put(state, entry)

    def _put(self, field: Field, entry: Entry) -> None:
        field = replace(field, help=entry.get("help", str, field.help))
        self._own[field.name] = field
        for place, other in enumerate(self.listed):
            if other.name != field.name:
                continue
            if type(other) is type(field):
                self.listed[place] = field
                return
            # A metric can report the state or formula of its own name.
            kinds = {type(other), type(field)}
            if not (Derived in kinds and kinds & {State, Computed}):
                raise InputError(
                    f"{quoted(canonical(field.name))} means something already. Rename it."
                )
        self.listed.append(field)
