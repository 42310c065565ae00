"""Watching journeys as they are played. With no watcher, none of this costs anything."""

from typing import TYPE_CHECKING

from simcore.engine.procedure import Phase
from simcore.engine.roll import Roll
from simcore.whole import Values

if TYPE_CHECKING:
    from simcore.engine.rows import Rows


def so_far(rows: "Rows", name: str) -> Values:
    """A sum, part way through the journeys. Watchers may look at one, though rules may not."""
    rows.frame.flush()
    rows.batch.settle()
    return rows.batch.count(name).read(rows.slots)


class Watcher:
    """Override what you want to see."""

    #: True for a watcher of one journey, which also hears the last three calls below.
    tells = False

    def loop_begins(self, rows: "Rows", name: str) -> None:
        """Journeys come to a named loop, though some may play no round of it."""

    def round_begins(self, rows: "Rows", name: str) -> None:
        """A round of a named loop begins, for the journeys that play it."""

    def round_ends(self, rows: "Rows", name: str) -> None:
        """That round ends, for those that it has stopped too."""

    def loop_ends(self, name: str) -> None:
        """No journey plays another round."""

    def phase_ends(self, rows: "Rows", phase: Phase) -> None:
        """A phase has been played."""

    def row_stands(self, rows: "Rows", table: str, landed: Values) -> None:
        """These rows of a table, one for each journey, are about to take effect."""

    def rolled(
        self, label: str, who: int | None, roll: Roll, total: int, level: int, outcome: int
    ) -> None:
        """Dice were thrown."""

    def changed(self, name: str, traveller: int | None, by: int, to: int | None) -> None:
        """A field changed. `to` is None for a sum."""

    def said(self, words: str) -> None:
        """A rule has something to tell."""
