"""Lending one system the metrics of another, so that the two can be compared on them."""

import re
from collections.abc import Sequence
from dataclasses import replace

from simcore.errors import canonical
from simcore.model.fields import Derived, Field, State
from simcore.model.settings import Setting
from simcore.model.system import System
from simcore.syntax.source import Text


def borrowing(system: System, lender: System, metrics: Sequence[str]) -> System:
    """With those metrics, and whatever state, formulas and settings they need that it lacks."""
    if not metrics:
        return system
    # A metric can have the name of some state, and either that of a setting.
    has = {(type(own), own.name) for own in system.fields}
    settings = {setting.name for setting in system.settings}
    spare: list[Field | Setting] = [f for f in lender.fields if (type(f), f.name) not in has]
    spare += [setting for setting in lender.settings if setting.name not in settings]
    taken: list[Field | Setting] = []
    needed = list(metrics)
    for name in needed:  # which grows
        for found in [each for each in spare if each.name == name]:
            spare.remove(found)
            taken.append(replace(found, after=None) if isinstance(found, State) else found)
            needed += _named_by(taken[-1])
    shown = {f.name: f for f in lender.fields if isinstance(f, State) and f.metric}
    fields = [
        replace(f, metric=True, help=shown[f.name].help)
        if isinstance(f, State) and f.name in shown.keys() & set(metrics)
        else f
        for f in system.fields
    ]
    timed = [f.name for f in taken if isinstance(f, Derived) and f.name in lender.times]
    return replace(
        system,
        fields=[*fields, *(f for f in taken if isinstance(f, Field))],
        settings=(*system.settings, *(s for s in taken if isinstance(s, Setting))),
        times=(*system.times, *timed),
        original=system.original or system,
    )


def _named_by(declared: Field | Setting) -> list[str]:
    if isinstance(declared, Setting):
        return [declared.stand_in]
    formulas = " ".join(str(part) for part in vars(declared).values() if isinstance(part, Text))
    return [canonical(word) for word in re.findall(r"\w+", formulas)]
