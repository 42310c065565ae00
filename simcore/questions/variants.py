"""Reading what `compare` is to set against the base: changes to it, and whole games."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import TypeAlias

from simcore.compiler.loading import built_in
from simcore.compiler.measure import Measure, chance
from simcore.errors import InputError, canonical, located, quoted
from simcore.files import PathLike
from simcore.model.rulebook import Rulebook
from simcore.model.settings import written
from simcore.model.system import System
from simcore.prose import listed
from simcore.questions.options import CHANCE, METRIC, several
from simcore.questions.request import Given, Request, laid_over, read_rules
from simcore.questions.wanted import ALL, Wanted, check_asked_count, measure_of, unique
from simcore.runtime.scenario import MAX_SCENARIOS, Scenario, spelled, sweep_of
from simcore.systems import BUILT_IN, EXAMPLES, is_game_file, is_python_file, load_system
from simcore.tables.house import HouseRules
from simcore.tables.readers import SUFFIXES, split_choice

#: One variant, as a user gives it. A mapping holds settings, or variants by their names.
GivenVariant: TypeAlias = PathLike | HouseRules | System | Mapping[str, object]

MAX_VARIANTS = 200

#: The space before the next `name=`, unless that name is part of a condition.
_NEXT = re.compile(r"(?<!\band)(?<!\bor)(?<!\bnot)(?<![-+*/%(<>=\s])[,;]?\s+(?=[\w-]+\s*=(?!=))")
_NAMED = re.compile(r"\s*([^=]+?)\s*:\s+(.*)", re.DOTALL)


@dataclass(frozen=True)
class Variant:
    name: str
    #: One for each base.
    scenarios: Sequence[Scenario]
    #: As `--vs` takes it.
    typed: str = ""
    #: The user gave it its name, or it is a built-in game.
    is_named: bool = False
    #: The name or file of the game, if it is played as itself and not laid over the base.
    game: str = ""
    notes: Sequence[str] = ()

    @property
    def rulebook(self) -> Rulebook:
        return self.scenarios[0].rulebook


@dataclass(frozen=True)
class VariantSpec:
    """What one `--vs` says, before it meets the base."""

    name: str = ""
    text: str = ""
    game: str = ""
    game_rules: Rulebook | None = None
    houses: Sequence[str | HouseRules] = ()
    tables: Sequence[str] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    notes: Sequence[str] = ()


def parse_variants(given: GivenVariant | Iterable[GivenVariant] | None) -> list[VariantSpec]:
    specs = []
    for variant in [given] if isinstance(given, Mapping) else several(given):
        with located("vs"):
            if isinstance(variant, Mapping) and variant and all(map(_is_variant, variant.items())):
                specs += [replace(_parsed(it), name=str(name)) for name, it in variant.items()]
            else:
                specs.append(_parsed(variant))
    if not specs:
        raise InputError('say what to compare with: --vs house.toml, or --vs "setting=value".')
    return specs


def _is_variant(item: tuple[str, object]) -> bool:
    """Whether an entry of a mapping is a name with its variant, and not a setting."""
    value = item[1]
    if not isinstance(value, str):
        return isinstance(value, Mapping | Path | HouseRules | System)
    return not item[0].islower() and bool("=" in value or _file_in(value) or _is_built_in(value))


def _parsed(variant: object) -> VariantSpec:
    """A whole game, house-rule files, NAME=FILE for a table, settings, or a mix of those."""
    match variant:
        case Mapping():
            return VariantSpec(settings=dict(variant))
        case HouseRules():
            return VariantSpec(text=variant.source, houses=[variant])
        case System():
            return VariantSpec(text=variant.name, game=variant.name, game_rules=built_in(variant))
    name, text = _split_name(variant) if isinstance(variant, str) else ("", str(variant))
    parts = _parts(text)
    game_rules, notes = _whole_game(parts[0])
    game = parts.pop(0) if game_rules else ""
    files, tables, settings = list[str](), list[str](), dict[str, object]()
    for part in parts:
        setting, equals, value = part.partition("=")
        if place := _file_in(part):
            (files if place == part else tables).append(part)
        elif equals and canonical(setting) not in map(canonical, settings):
            settings[setting.strip()] = value
        else:
            raise InputError(
                f"{quoted(part)} is not a variant. Give a game, a house-rule file, NAME=FILE for "
                'a table, or settings, each once, as in "research=2 move_faster=true".'
            )
    return VariantSpec(name, text, game, game_rules, files, tables, settings, notes)


def _split_name(text: str) -> tuple[str, str]:
    found = _NAMED.fullmatch(text)
    return (found[1], found[2].strip()) if found else ("", text.strip())


def _is_built_in(name: str) -> bool:
    return canonical(name) in (*BUILT_IN, *EXAMPLES)


def _whole_game(part: str) -> tuple[Rulebook | None, list[str]]:
    """The game that this names, if any, and a note if a file only looks like one."""
    if _is_built_in(part) or is_python_file(part):
        return built_in(load_system(part)), []
    if _file_in(part) != part or not is_game_file(part):
        return None, []
    try:
        return built_in(load_system(part)), []
    except InputError:
        return None, [f"{part} is no whole game on its own, so it is laid over the base."]


def settings_of_other_games(
    base: Rulebook, settings: Mapping[str, object], specs: Sequence[VariantSpec]
) -> dict[str, object]:
    """Those typed for the base that it lacks, and that some other game has."""
    known = {name for spec in specs if spec.game_rules for name in spec.game_rules.settings}
    return {k: v for k, v in settings.items() if canonical(k) in known - base.settings.keys()}


def variants_of(
    asked: Request, specs: Sequence[VariantSpec], for_games: Mapping[str, object]
) -> list[Variant]:
    """Each as it meets each base. `for_games` are settings for the whole games that have them."""
    bases, variants = asked.sweep.scenarios, dict[str, Variant]()
    for spec in specs:
        who = spec.name or spec.game
        with located(f"vs: {who}" if who else "vs"):
            for variant in _expanded(bases, spec, for_games):
                if variants.setdefault(variant.name, variant).typed != variant.typed:
                    raise InputError("two variants have this name. Give each its own.")
            _check_count(len(variants), len(bases))
    first, *others = variants.values()
    lacking = [_lacks_settings(asked.system, list(for_games))] if for_games else []
    return [replace(first, notes=[*lacking, *first.notes]), *others]


def _check_count(variants: int, bases: int) -> None:
    if variants > MAX_VARIANTS or variants * bases > MAX_SCENARIOS:
        raise InputError(
            f"compare at most {MAX_VARIANTS} variants at a time, and {MAX_SCENARIOS:,} over all "
            "the cells of a swept base."
        )


def _expanded(
    bases: Sequence[Scenario], spec: VariantSpec, for_games: Mapping[str, object]
) -> list[Variant]:
    """One variant, or one for each value where a setting is given as a list."""
    under = spec.game_rules or bases[0].rulebook
    houses = [read_rules(house, under) for house in spec.houses]
    rulebook = laid_over(under, houses, spec.tables)
    overridden = {name for house in houses for name in house.defaults_set}
    overridden |= set(map(canonical, spec.settings))
    sweeps = []
    for base in bases:
        standing = {name: v for name, v in base.given.items() if name not in overridden}
        if spec.game:
            typed = {k: written(v) for k, v in standing.items()} | dict(for_games)
            standing = rulebook.parse_settings(
                {k: v for k, v in typed.items() if canonical(k) in rulebook.settings}
            )
        # The base's own settings stand under each change, so that they are checked together.
        sweeps.append(sweep_of(rulebook, spec.settings, standing, base.from_text))
        _check_count(len(sweeps[0].scenarios), len(bases))
    if len({len(sweep.scenarios) for sweep in sweeps}) > 1:
        raise InputError("some of its values cannot go with some of the base's. List fewer.")
    fixed, swept = sweeps[0].fixed, sweeps[0].swept
    notes = [*spec.notes, *(_not_passed_on(bases[0], spec, rulebook, for_games))]

    def variant(scenarios: Sequence[Scenario]) -> Variant:
        def spelt(names: Iterable[str]) -> list[str]:
            return [spelled({name: scenarios[0].given[name]}) for name in names]

        parts = [spec.game, *map(str, spec.houses), *spec.tables, *spelt([*fixed, *swept])]
        text = spec.text if spec.text and not swept else " ".join(filter(None, parts))
        # The command that repeats this has no other place for settings that the base lacks.
        passed = [canonical(k) for k in for_games if spec.game and canonical(k) not in overridden]
        typed = " ".join([text, *spelt(name for name in passed if name in rulebook.settings)])
        if not spec.name:
            return Variant(text, scenarios, typed, _is_built_in(spec.game), spec.game, notes)
        name = ", ".join([spec.name, *(part.replace("=", " ") for part in spelt(swept))])
        return Variant(name, scenarios, f"{name}: {typed}", True, spec.game, notes)

    return list(map(variant, zip(*(sweep.scenarios for sweep in sweeps), strict=True)))


def _not_passed_on(
    base: Scenario, spec: VariantSpec, rulebook: Rulebook, for_games: Mapping[str, object]
) -> list[str]:
    """Notes on what was given for the base, and a whole game is played without."""
    if not spec.game:
        return []
    lacking = [k for k in map(canonical, [*base.given, *for_games]) if k not in rulebook.settings]
    houses = [source for source in base.rulebook.sources if source not in rulebook.sources]
    notes = [_lacks_settings(spec.game, lacking)] if lacking else []
    return notes + [f"{spec.game} is played as itself, without {listed(houses)}."] * bool(houses)


def _lacks_settings(game: str, names: Sequence[str]) -> str:
    them = "them" if len(names) > 1 else "it"
    return f"{game} has no setting {listed(names, 'or')}, and is played without {them}."


def with_metrics_shared(
    bases: Sequence[Scenario], variants: Sequence[Variant]
) -> tuple[Sequence[Scenario], list[Variant]]:
    """The base and the variants laid over it, each with the metrics of them all.

    Under rules that lack it, a tally stays at 0, state stays as it starts, and a formula holds.
    Whole games neither give nor take metrics.
    """
    books = [bases[0].rulebook, *(variant.rulebook for variant in variants if not variant.game)]
    formulas: dict[str, object] = {}
    for name, metric in (pair for book in books for pair in book.derived.items()):
        is_new = name not in books[0].metrics
        if is_new and formulas.setdefault(name, metric.formula) != metric.formula:
            raise InputError(
                f"two variants work out {name} in different ways, so the base has no one figure "
                "for it. Rename one, or compare them one at a time."
            )

    def shared(side: Sequence[Scenario]) -> Sequence[Scenario]:
        book = reduce(Rulebook.with_metrics_of, books, side[0].rulebook)
        return side if book is side[0].rulebook else [scenario.under(book) for scenario in side]

    return shared(bases), [
        v if v.game else replace(v, scenarios=shared(v.scenarios)) for v in variants
    ]


def measure_in(rulebook: Rulebook, name: str) -> Measure | None:
    """The game's own form of a metric, formula or chance, or None if it lacks that."""
    with suppress(InputError):
        return measure_of(rulebook, name)
    return None


def wanted_of_any(given: Given, books: Sequence[Rulebook], default_n: int) -> Wanted:
    """The metrics and chances asked about, each of which only one of the games need have."""

    def owner(text: str) -> Rulebook:
        return next((book for book in books if measure_in(book, text)), books[0])

    every = [name for book in books for name in book.metrics]
    names = [n for text in given[METRIC] for n in (every if canonical(text) == ALL else [text])]
    check_asked_count(len(set(names)) + len(given[CHANCE]))
    rest = {k: v for k, v in given.options.items() if k not in (METRIC.name, CHANCE.name)}
    return replace(
        replace(given, options=rest).wanted(default_n, books[0]),
        metrics=unique(measure_of(owner(name), name) for name in names),
        chances=[chance(owner(text), text) for text in given[CHANCE]],
    )


def found_from(folder: Path, variant: str) -> str:
    """The variant, with each file that it names looked for in `folder`."""
    name, text = _split_name(variant)
    return f"{name}: " * bool(name) + " ".join(
        part.removesuffix(place) + (folder / place).as_posix()
        if (place := _file_in(part))
        else part
        for part in _parts(text)
    )


def _file_in(part: str) -> str:
    """The file that a part names, alone or as NAME=FILE, if it names one."""
    place = re.sub(r"^[\w -]+=", "", part)
    return place if split_choice(place)[0].lower().endswith((*SUFFIXES, ".py")) else ""


def _parts(text: str) -> list[str]:
    first, _, rest = text.partition(" ")
    parts = _parts_of_mix(text)
    is_game = (
        _is_built_in(first) and rest and not rest.startswith("=") and not Path(parts[0]).is_file()
    )
    return [first, *_parts_of_mix(rest)] if is_game else parts


def _parts_of_mix(text: str) -> list[str]:
    return [
        piece.strip()
        for part in re.split(r"(?:(?<=\.toml|\.xls[xm])|(?<=\.ods)|(?<=\.py))\s+", text.strip())
        for piece in _NEXT.split(part)
    ]
