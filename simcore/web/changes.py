"""What a visitor has changed in the rules, and every metric that moved on the same dice."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from simcore.compiler.measure import Measure
from simcore.errors import located
from simcore.model.settings import written
from simcore.prose import spaced, titled
from simcore.questions.wanted import measure_of
from simcore.render.rounding import interval, percent, rounded
from simcore.render.verdicts import both_sides
from simcore.render.words import some_fail
from simcore.runtime.scenario import Scenario, scenario_of
from simcore.stats.paired import Difference, paired
from simcore.tables.table import Table
from simcore.web import rule_file
from simcore.web.catalog import Game
from simcore.web.form import rules_of
from simcore.web.html import rendered
from simcore.web.trip import JOURNEYS, SetTrip, method


@dataclass(frozen=True)
class Change:
    what: str
    gone: list[str]
    new: list[str]
    table: str = ""


def changes(trip: SetTrip) -> str:
    if not trip.edited.is_changed:
        return rendered("unchanged")
    base, book = _as_written(trip), trip.rulebook
    names = dict.fromkeys([*book.system.headline, *book.metrics])
    shared = [name for name in names if name in base.rulebook.metrics]
    measures = [trip.in_time] * (trip.length in shared) + [measure_of(book, n) for n in shared]
    (pairing,), _ = paired(base, [trip.scenario], measures, method())
    moved, unclear = [], []
    for measure in measures:
        difference = pairing.differences[measure.name]
        name = f"Chance of {trip.aim}" if measure is trip.in_time else measure.name
        if difference.is_clear:
            moved.append(_row(name, measure, difference))
        elif abs(difference.change.value) > 0:
            unclear.append(spaced(name).lower())
    new = [measure_of(book, name) for name in names if name not in shared]
    trip.result.play(new)
    both = pairing.arrival.both
    return rendered(
        "changes",
        edits=_edits(trip),
        moved=moved,
        new={m.name: rounded(trip.result.mean(m)[0], m.is_share) for m in new},
        unclear=unclear,
        both=percent(both) if some_fail(both) else "",
        n=JOURNEYS,
        noun=trip.noun,
        notes=[titled(trip.edited.unnamed(note)) for note in book.notes],
    )


def _as_written(trip: SetTrip) -> Scenario:
    """The same trip, but for the settings that the rules as written do not have."""
    book = trip.edited.game.written
    given = {name: written(v) for name, v in trip.scenario.given.items() if name in book.settings}
    with located("the rules as written cannot play this trip, so there is nothing to compare"):
        return scenario_of(book, book.parsed(given))


def _row(name: str, measure: Measure, difference: Difference) -> dict[str, str]:
    change, is_share = difference.change, measure.is_share
    before, after = both_sides(difference, is_share)
    return {
        "name": name,
        "before": before,
        "after": after,
        "change": rounded(change, is_share, "+"),
        "interval": interval(change, is_share, "+"),
    }


def _edits(trip: SetTrip) -> list[Change]:
    game, tables, edits = trip.edited.game, trip.rulebook.tables, []
    for name in {**tables, **game.written.tables}:
        old, new = (_lines(some.get(name)) for some in (game.written.tables, tables))
        edits.append(_change(spaced(name), old, new, name * (name in tables)))
    before, after = _entries_as_written(game), rule_file.entries(trip.edited.text)
    for section, name in {**after, **before} if game.is_whole else after:
        was = before.get((section, name), before.get((section, name.partition("(")[0]), ""))
        old, new = (_text(entry).splitlines() for entry in (was, after.get((section, name), "")))
        if section != "tables":
            edits.append(_change(f"{section}: {name}".rstrip(": "), old, new))
    return [edit for edit in edits if edit.gone or edit.new]


def _entries_as_written(game: Game) -> dict[tuple[str, str], object]:
    if game.is_whole:
        return rule_file.entries(game.text)
    usual = {name: written(value) for name, value in game.written.usual.items()}
    return {
        **{("rules", name): text for name, text in rules_of(game.written).items()},
        **{(kind, name): usual[name] for kind in ("settings", "choices") for name in usual},
    }


def _text(entry: object) -> str:
    if isinstance(entry, dict):
        return "\n".join(f"{key} = {value}" for key, value in entry.items())
    return "\n".join(map(str, entry)) if isinstance(entry, list) else written(entry)


def _lines(table: Table | None) -> list[str]:
    if not table:
        return []
    head = [f"dice: {table.dice}", f"every row: {table.effect}" * bool(table.effect)]
    rows = [
        " · ".join(
            filter(
                None, [row.roll, row.result, row.effect, f"worth {row.worth:g}" * bool(row.worth)]
            )
        )
        for row in table.rows
    ]
    return list(filter(None, [*head, "a deck" * table.deck, *rows]))


def _change(what: str, old: list[str], new: list[str], table: str = "") -> Change:
    differing = [op for op in SequenceMatcher(None, old, new).get_opcodes() if op[0] != "equal"]
    gone = [line for _, start, end, _, _ in differing for line in old[start:end]]
    added = [line for _, _, _, start, end in differing for line in new[start:end]]
    return Change(what, gone, added, table)
