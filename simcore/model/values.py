"""From the settings that a user gives to a value for each setting, traveller and stage."""

from collections.abc import Mapping
from typing import Any

from simcore.errors import InputError, marked
from simcore.model.route import RouteSetting
from simcore.model.rulebook import Rulebook
from simcore.model.settings import is_per_traveller, written
from simcore.model.system import PARTY

Values = Mapping[str, Any]
#: Among the values: a table, and the row of it that is played without its effect.
MUTED = "_muted"


def values_of(rulebook: Rulebook, given: Values) -> dict[str, Any]:
    """`given` holds parsed values."""
    system = rulebook.system
    own = rulebook.usual | dict(given)
    values = dict(own)
    for setting in system.settings:
        name, lead = setting.name, setting
        while own[lead.name] is None and lead.stand_in:
            lead = rulebook.settings[lead.stand_in]
        values[name] = own[lead.name]
    for setting in system.settings:
        name, value = setting.name, values[setting.name]
        if value is not None and is_per_traveller(setting):
            values[name] = _for_each(name, value, values[PARTY])
        elif value is not None and isinstance(setting, RouteSetting):
            _check_route(rulebook, setting, value.length, given)
            values[setting.length] = value.length
    if system.prepare:
        values |= system.prepare(values, given.keys())
    return values


def stages_of(rulebook: Rulebook, values: Values) -> list[Values]:
    listed = {
        name: value
        for name, value in values.items()
        if type(value) is tuple
        and (setting := rulebook.settings.get(name))
        and not is_per_traveller(setting)
        and (setting.staged or setting.stand_in)
    }
    if not listed:
        return [values]
    longest = max(listed, key=lambda name: len(listed[name]))
    count = len(listed[longest])
    for name, value in listed.items():
        if len(value) < count:
            raise InputError(
                f"{name}: {len(value)} values, but {longest} has {count} stages. Give one value "
                f"for them all, or {count} with / between them."
            )
    first_only = rulebook.system.stages.first_only
    later = {name: rulebook.settings[name].default for name in first_only}
    return [
        {**values, **(later if stage else {}), **{name: v[stage] for name, v in listed.items()}}
        for stage in range(count)
    ]


def _for_each(name: str, value: object, party: int) -> tuple[object, ...]:
    if not isinstance(value, tuple):
        return (value,) * party
    if len(value) != party:
        text = f"{name}={written(value)}"
        at = len(f"{name}={written(value[:party])}") + (len(value) > party)
        problem = f"{len(value)} values for a party of {party}."
        advice = f"Give one value for all, or {party} with / between them."
        raise marked(f"{name}: {problem} {advice}", text, at, len(text))
    return value


def _check_route(rulebook: Rulebook, route: RouteSetting, length: int, given: Values) -> None:
    for name in route.replaces:
        harmless = (rulebook.settings[name].default, *[length] * (name == route.length))
        if name in given and given[name] not in harmless:
            raise InputError(
                f"{name}: a {route.name} takes the place of {name}. Leave {name} out, and put the "
                f"terrain in the {route.name}, as in {route.example}."
            )
