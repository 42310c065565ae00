"""What a visitor has changed in the rules, and every metric that moved on the same dice."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from simcore.analysis.pairing import Difference, paired
from simcore.engine.measure import Measure
from simcore.engine.rulebook import Rulebook
from simcore.engine.scenario import scenario_of
from simcore.questions.variants import with_tallies_shared
from simcore.questions.wanted import measure_of
from simcore.tables.table import Table
from simcore.views.caveats import some_fail
from simcore.views.differences import both_sides
from simcore.views.rounding import figure, interval, percent, spaced
from simcore.web import rule_file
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
    written = trip.edited.game.written
    given = {name: value for name, value in trip.scenario.given.items() if name in written.settings}
    (base,), (variant,) = with_tallies_shared([[scenario_of(written, given)], [trip.scenario]])
    shared = [name for name in variant.rulebook.metrics if name in base.rulebook.metrics]
    headline = [name for name in trip.rulebook.system.headline if name in shared]
    measures = [measure_of(base.rulebook, name) for name in dict.fromkeys([*headline, *shared])]
    measures = [trip.in_time, *measures] if trip.length in shared else measures
    (pairing,), _ = paired(base, [variant], measures, method())
    moved, unclear = [], []
    for measure in measures:
        difference = pairing.differences[measure.name]
        name = f"Chance of {trip.aim}" if measure is trip.in_time else measure.name
        if difference.is_clear:
            moved.append(_row(name, measure, difference))
        elif difference.change.value != 0:
            unclear.append(spaced(name).lower())
    both = pairing.arrival[2]
    return rendered(
        "changes",
        edits=_edits(trip),
        moved=moved,
        unclear=unclear,
        both=percent(both) if some_fail(both) else "",
        n=JOURNEYS,
        notes=trip.rulebook.notes,
    )


def _row(name: str, measure: Measure, difference: Difference) -> dict[str, str]:
    change, is_share = difference.change, measure.is_share
    before, after = both_sides(difference, is_share)
    return {
        "name": name,
        "before": before,
        "after": after,
        "change": figure(change, is_share, "+"),
        "interval": interval(change, is_share, "+"),
    }


def _edits(trip: SetTrip) -> list[Change]:
    written, edits = trip.edited.game.written, []
    for name, table in trip.rulebook.tables.items():
        if table != (old := written.tables.get(name)):
            edits.append(_change(spaced(name), _lines(old) if old else [], _lines(table), name))
    before = _entries_as_written(trip, written)
    for (section, name), entry in rule_file.entries(trip.edited.text).items():
        if section != "tables" and entry != (was := before.get((section, name), "")):
            what = f"{section}: {name}".rstrip(": ")
            edits.append(_change(what, _text(was).splitlines(), _text(entry).splitlines()))
    return edits


def _entries_as_written(trip: SetTrip, written: Rulebook) -> dict[tuple[str, str], object]:
    return {}


def _text(entry: object) -> str:
    if isinstance(entry, dict):
        return "\n".join(f"{key} = {value}" for key, value in entry.items())
    return "\n".join(map(str, entry)) if isinstance(entry, list) else str(entry)


def _lines(table: Table) -> list[str]:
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
