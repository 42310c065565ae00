"""The sections of a file of rules that set up analyses, stages and telling."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from simcore.errors import InputError, canonical
from simcore.model.entries import Entry, entries
from simcore.model.studies import Cascade, Ladder, Policies, Reading
from simcore.model.system import Credit, Remark, Stages, System, Telling
from simcore.tables.house import HouseRules, section

_JOINS = ("highest", "first", "last")


def with_studies(system: System, house: HouseRules) -> System:
    changes: dict[str, Any] = {}
    for part, (keys, read) in _SECTIONS.items():
        if part in house.sections:
            entry = Entry(house, part, "", section(house.sections[part], part, f"[{part}]"), keys)
            with entry.reading():
                changes[part] = read(entry)
    for part in ("refusals", "assumptions"):
        remarks = []
        for entry in entries(house, part, ("when", "say")):
            with entry.reading():
                remarks.append(Remark(entry.needs("when"), entry.needs("say").words))
        if remarks:
            old = getattr(system, part)
            changes[part] = tuple(dict.fromkeys([*(() if callable(old) else old), *remarks]))
    readings = {reading.words: reading for reading in system.readings}
    for words, body in section(
        house.sections.get("readings", {}), "readings", "[readings]"
    ).items():
        readings[words] = Reading(words, _named(section(body, words, "{ setting = value }")))
    return replace(system, readings=tuple(readings.values()), **changes)


def _named(listed: dict[str, Any]) -> dict[str, Any]:
    return {canonical(name): value for name, value in listed.items()}


def _formulas(entry: Entry, key: str) -> dict[str, str]:
    listed: dict[str, object] = entry.get(key, dict, {})
    if not listed:
        raise InputError(f'it needs {key}, as in {key} = {{ "days lost" = "delay" }}.')
    return {heading: str(formula) for heading, formula in listed.items()}


def _lists(entry: Entry, key: str, kinds: tuple[type, ...]) -> dict[str, list[Any]]:
    listed: dict[str, Any] = entry.get(key, dict, {})
    for name, values in listed.items():
        if not (isinstance(values, list) and values and all(type(v) in kinds for v in values)):
            raise InputError(f"{key}.{name} must be a list of values, in square brackets.")
    return listed


def _credit(entry: Entry) -> Credit:
    return Credit(
        entry.needs("work").words, entry.get("author", str, ""), entry.get("url", str, "")
    )


def _stages(entry: Entry) -> Stages:
    joined = {name: how for how in _JOINS for name in entry.names(how)}
    return Stages(entry.names("first_only"), entry.names("carried"), joined)


def _telling(entry: Entry) -> Telling:
    rewordings: dict[str, object] = entry.get("while", dict, {})
    return Telling(
        _named(_lists(entry, "faces", (str,))),
        [
            (entry.text(when), {k: str(v) for k, v in section(words, when, "{ a = 'b' }").items()})
            for when, words in rewordings.items()
        ],
    )


def _trouble(entry: Entry) -> tuple[str, str]:
    return canonical(entry.needs("count").words), canonical(entry.needs("per").words)


def _cascade(entry: Entry) -> Cascade:
    if not (entry.names("trials") and entry.names("pressure") and entry.names("costs")):
        raise InputError("it needs trials, pressure and costs, each a list of names.")
    return Cascade(
        setback=canonical(entry.needs("setback").words),
        trials=tuple(entry.names("trials")),
        trial=entry.needs("trial").words,
        pressure=entry.names("pressure"),
        cut=_named(entry.get("cut", dict, {})),
        cut_means=entry.needs("cut_means").words,
        costs=entry.names("costs"),
        chain_tables=entry.names("chain_tables"),
        alike_in=canonical(entry.get("alike_in", str, "")) or None,
        runaway=_named(entry.get("runaway", dict, {})),
        runaway_defaults=_named(entry.get("runaway_defaults", dict, {})),
    )


def _advice(entry: Entry) -> Ladder | Policies:
    candidates = _named(_lists(entry, "candidates", (str, int, float, bool)))
    if not candidates:
        raise InputError("it needs candidates, as in candidates.pace = [1, 2, 3].")
    if "rungs" not in entry.given:
        plain = entry.get("plain", str, Policies.plain)
        return Policies(candidates=candidates, costs=_formulas(entry, "costs"), plain=plain)
    (setting, values), *others = candidates.items()
    figures, rungs = _formulas(entry, "costs"), _lists(entry, "rungs", (int, float))
    if others or not rungs or any(len(most) != len(figures) for most in rungs.values()):
        raise InputError("a ladder has one setting, and each rung a number for each cost.")
    return Ladder(setting=setting, values=values, figures=figures, rungs=rungs)


_SECTIONS: dict[str, tuple[tuple[str, ...], Callable[[Entry], object]]] = {
    "credit": (("work", "author", "url"), _credit),
    "stages": (("first_only", "carried", *_JOINS), _stages),
    "telling": (("faces", "while"), _telling),
    "trouble": (("count", "per"), _trouble),
    "cascade": (tuple(Cascade.__dataclass_fields__), _cascade),
    "advice": (("candidates", "costs", "rungs", "plain"), _advice),
}
