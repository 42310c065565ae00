"""Reading what `compare` is to set against the base."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import TypeAlias

from simcore.errors import InputError, canonical, located, quoted
from simcore.files import PathLike
from simcore.model.rulebook import Rulebook
from simcore.questions.options import several
from simcore.questions.request import laid_over, read_rules
from simcore.runtime.scenario import MAX_SCENARIOS, Scenario, scenario_of, spelled, sweep_of
from simcore.tables.house import HouseRules
from simcore.tables.readers import SUFFIXES, split_choice

Variant: TypeAlias = PathLike | HouseRules | Mapping[str, object]
Variants: TypeAlias = Variant | Iterable[Variant]

MAX_VARIANTS = 200

#: The space before the next `name=`, unless that name is part of a condition.
_NEXT = re.compile(r"(?<!\band)(?<!\bor)(?<!\bnot)(?<![-+*/%(<>=\s])[,;]?\s+(?=[\w-]+\s*=(?!=))")


def variants_of(bases: Sequence[Scenario], given: Variants | None) -> dict[str, list[Scenario]]:
    """By name, each as it is laid over each base.

    A variant is a house-rule file, settings, NAME=FILE for a table, or a mix.
    """
    variants: dict[str, list[Scenario]] = {}
    for variant in [given] if isinstance(given, Mapping) else several(given):
        with located("vs"):
            variants |= _read(bases, variant)
        _check_count(len(variants), len(bases))
    if not variants:
        raise InputError('say what to compare with: --vs house.toml, or --vs "setting=value".')
    return variants


def _check_count(variants: int, bases: int) -> None:
    if variants > MAX_VARIANTS or variants * bases > MAX_SCENARIOS:
        raise InputError(
            f"compare at most {MAX_VARIANTS} variants at a time, and {MAX_SCENARIOS:,} over all "
            "the cells of a swept base."
        )


def with_metrics_shared(sides: Sequence[Sequence[Scenario]]) -> list[list[Scenario]]:
    """Every side with every side's metrics. Each side has one rulebook.

    Under rules that lack it, a tally stays at 0, state stays as it starts, and a formula holds.
    """
    books = [side[0].rulebook for side in sides]
    formulas: dict[str, object] = {}
    for name, metric in (pair for book in books for pair in book.derived.items()):
        is_new = name not in books[0].metrics
        if is_new and formulas.setdefault(name, metric.formula) != metric.formula:
            raise InputError(
                f"two variants work out {name} in different ways, so the base has no one figure "
                "for it. Rename one, or compare them one at a time."
            )
    return [
        list(side) if shared is book else [scenario.under(shared) for scenario in side]
        for side, book in zip(sides, books, strict=True)
        for shared in [reduce(Rulebook.with_metrics_of, books, book)]
    ]


def _read(bases: Sequence[Scenario], variant: Variant) -> dict[str, list[Scenario]]:
    if isinstance(variant, HouseRules):
        rulebook = laid_over(bases[0].rulebook, variant, None)
        return {variant.source: [scenario_of(rulebook, _standing(b, [variant])) for b in bases]}
    files: list[str] = []
    tables: list[str] = []
    settings = dict(variant) if isinstance(variant, Mapping) else {}
    for part in [] if isinstance(variant, Mapping) else _parts(str(variant)):
        name, equals, value = part.partition("=")
        if place := _file_in(part):
            (files if place == part else tables).append(part)
        elif equals and canonical(name) not in map(canonical, settings):
            settings[name.strip()] = value
        else:
            raise InputError(
                f"{quoted(part)} is not a variant. Give a house-rule file, NAME=FILE for a table, "
                'or settings, each once, as in "research=2 move_faster=true".'
            )
    houses = [read_rules(file, bases[0].rulebook) for file in files]
    rulebook = laid_over(bases[0].rulebook, houses, tables)
    sweeps = []
    for base in bases:
        # The base's own settings stand under each change, so that they are checked together.
        sweeps.append(sweep_of(rulebook, settings, _standing(base, houses)))
        _check_count(len(sweeps[0].scenarios), len(bases))
    changes = [*sweeps[0].fixed, *sweeps[0].swept]
    is_typed = isinstance(variant, str) and not sweeps[0].swept

    def name_of(scenario: Scenario) -> str:
        if is_typed:
            return str(variant).strip()
        return " ".join([*files, *tables, *(spelled({n: scenario.given[n]}) for n in changes)])

    over_each_base = zip(*(sweep.scenarios for sweep in sweeps), strict=True)
    return {name_of(each[0]): list(each) for each in over_each_base}


def _standing(base: Scenario, houses: Iterable[HouseRules]) -> dict[str, object]:
    """The base's settings, but for those that a variant's own files set."""
    changed = {name for house in houses for name in house.defaults_set}
    return {name: value for name, value in base.given.items() if name not in changed}


def found_from(folder: Path, variant: str) -> str:
    """The variant, with each file that it names looked for in `folder`."""
    return " ".join(
        part.removesuffix(place) + (folder / place).as_posix()
        if (place := _file_in(part))
        else part
        for part in _parts(variant)
    )


def _file_in(part: str) -> str:
    """The file that a part names, alone or as NAME=FILE, if it names one."""
    place = re.sub(r"^[\w -]+=", "", part)
    return place if split_choice(place)[0].lower().endswith(SUFFIXES) else ""


def _parts(text: str) -> list[str]:
    return [
        piece.strip()
        for part in re.split(r"(?:(?<=\.toml|\.xls[xm])|(?<=\.ods))\s+", text.strip())
        for piece in _NEXT.split(part)
    ]
