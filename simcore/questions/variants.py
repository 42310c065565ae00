"""Reading what `compare` is to set against the base."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from simcore.engine.scenario import Scenario, scenario_of, spelled, sweep_of
from simcore.errors import InputError, canonical, located, quoted
from simcore.files import PathLike
from simcore.questions.house_rules import laid_over
from simcore.questions.options import several
from simcore.tables.house import HouseRules, read_house_rules
from simcore.tables.readers import SUFFIXES, split_choice

Variant: TypeAlias = PathLike | HouseRules | Mapping[str, object]
Variants: TypeAlias = Variant | Iterable[Variant]

MAX_VARIANTS = 200

#: The space before the next `name=`, unless that name is part of a condition.
_NEXT = re.compile(r"(?<!\band)(?<!\bor)(?<!\bnot)(?<![-+*/%(<>=\s])[,;]?\s+(?=[\w-]+\s*=(?!=))")


def variants_of(base: Scenario, given: Variants | None) -> dict[str, Scenario]:
    """By name. A variant is a house-rule file, settings, NAME=FILE for a table, or a mix."""
    variants: dict[str, Scenario] = {}
    for variant in [given] if isinstance(given, Mapping) else several(given):
        with located("vs"):
            variants |= _read(base, variant)
        if len(variants) > MAX_VARIANTS:
            raise InputError(f"compare at most {MAX_VARIANTS} variants at a time.")
    if not variants:
        raise InputError('say what to compare with: --vs house.toml, or --vs "setting=value".')
    return variants


def with_tallies_shared(scenarios: list[Scenario]) -> list[Scenario]:
    """A tally that only some rules have is 0 under the others."""
    tallies = tuple(dict.fromkeys(name for s in scenarios for name in s.rulebook.tallies))
    return [
        s if s.rulebook.tallies == tallies else s.under(replace(s.rulebook, tallies=tallies))
        for s in scenarios
    ]


def _read(base: Scenario, variant: Variant) -> dict[str, Scenario]:
    if isinstance(variant, HouseRules):
        return {
            variant.source: scenario_of(
                laid_over(base.rulebook, variant, None), _standing(base, [variant])
            )
        }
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
    rulebook = laid_over(base.rulebook, files, tables)
    # The base's own settings stand under each change, so that they are checked together.
    sweep = sweep_of(rulebook, settings, _standing(base, map(read_house_rules, files)))
    changes = [*sweep.fixed, *sweep.swept]
    is_typed = isinstance(variant, str) and not sweep.swept
    return {
        str(variant).strip()
        if is_typed
        else " ".join([*files, *tables, *(spelled({n: s.given[n]}) for n in changes)]): s
        for s in sweep.scenarios
    }


def _standing(base: Scenario, houses: Iterable[HouseRules]) -> dict[str, object]:
    """The base's settings, but for those that a variant's own files set."""
    changed = {canonical(name) for house in houses for name in house.settings}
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
        for part in re.split(r"(?<=\.toml)\s+", text.strip())
        for piece in _NEXT.split(part)
    ]
