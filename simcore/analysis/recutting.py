"""The ways to share the totals of some dice among a table's rows, near some ideal chances.

A cutting says how many totals each row gets. Rows in one class keep their proportions, as nearly as
whole faces allow.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from simcore.arrays import Floats, Ints, Mask, floats
from simcore.dice.distribution import Dice, plain_die
from simcore.errors import InputError
from simcore.tables.table import Table

#: The sides of the dice that a table on one die can move to.
LADDER = (4, 6, 8, 10, 12, 20, 100, 1000)
#: A die is too coarse if it misses a row's fair share of its class by more than this factor.
_MOST_DISTORTION = 2
#: Or if it moves a kept row's chance by more than this, or by more than this share of itself.
_KEPT_ERROR, _KEPT_SHARE = 0.005, 0.05


@dataclass(frozen=True, eq=False)
class TunableTable:
    table: Table
    #: The dice to try, in order.
    ladder: tuple[Dice, ...]
    #: The rows that are re-cut. Those that only a modifier can reach stay where they are.
    live: slice
    #: Of those, the ones that keep their chances.
    kept: Mask

    @cached_property
    def chances(self) -> Floats:
        return self.table.chances()[self.live]

    @cached_property
    def _shares(self) -> Floats:
        """The chances, with ties broken so that a spare face goes to the mildest, latest row."""
        rows = self.table.rows[self.live]
        order = sorted(
            range(len(rows)), key=lambda n: (bool(rows[n].effect), abs(rows[n].worth), -n)
        )
        return floats(self.chances.round(12) * (1 - 1e-9 * np.argsort(order)))

    @cached_property
    def _allowed_error(self) -> Floats:
        return np.minimum(_KEPT_ERROR, _KEPT_SHARE * self.chances)

    def unkept(self, new: Table) -> list[int]:
        """The places of the rows to be kept whose chances the new dice cannot give."""
        is_moved = np.abs(new.chances()[self.live] - self.chances) > self._allowed_error
        return [self.live.start + int(row) for row in np.flatnonzero(self.kept & is_moved)]

    def tilted(self, exponents: Floats) -> Floats:
        """For each row of exponents, the chances times their exponentials, scaled to add up."""
        weights = np.maximum(self.chances, 1e-4) * ~self.kept
        weights = weights * np.exp((exponents - exponents.max(axis=-1, keepdims=True)).clip(-50))
        free = weights / weights.sum(axis=-1, keepdims=True) * (1 - self.chances[self.kept].sum())
        return floats(np.where(self.kept, self.chances, free))

    def probes(self, share: float) -> list[Table]:
        """For each row, the table with this share of all rolls given to that row.

        A row that rolls on its own table is halved instead, since more of it could be endless.
        """
        own_name = re.compile(rf"\b{re.escape(self.table.name)}\b", re.I)
        rolls_again = [bool(own_name.search(row.effect)) for row in self.table.rows[self.live]]
        shares = np.where(rolls_again, -self.chances / (2 - self.chances), share)[:, None]
        ideals = (1 - shares) * self.chances + shares * np.eye(len(shares))
        return [self.nearest(self.ladder[-1], ideal) for ideal in ideals]

    def nearest(self, dice: Dice, chances: Floats) -> Table:
        """The table on these dice whose rows come nearest to the chances."""
        return self.cut(dice, _sizes(dice, _nearest_edges(dice, chances[None]))[0])

    def cut(self, dice: Dice, cutting: Ints) -> Table:
        rows, ends = list(self.table.rows), cutting.cumsum()
        lows: list[int | None] = [dice.totals[start] for start in ends - cutting]
        highs: list[int | None] = [dice.totals[end - 1] for end in ends]
        if dice == self.table.dice:  # ends that reach past the dice stay, for modifiers
            lows[0], highs[-1] = rows[self.live][0].low, rows[self.live][-1].high
        ranges = zip(rows[self.live], lows, highs, strict=True)
        rows[self.live] = [replace(row, low=low, high=high, parts=()) for row, low, high in ranges]
        return replace(self.table, dice=dice, rows=tuple(rows))

    def roundings(
        self, dice: Dice, ideals: Floats, classes: Ints, rng: np.random.Generator
    ) -> tuple[Ints, Floats, Mask]:
        """A cutting near each of the ideal chances, its chances, and whether it is fit to print.

        The rounding is randomised (Raghavan and Thompson, 1987), so each near cutting comes up.
        """
        classes = np.where(self.kept, -1 - np.arange(len(classes)), classes)
        members = classes[:, None] == np.unique(classes)
        is_flat = len(set(dice.ways)) == 1
        if is_flat:
            cuttings = self._apportioned(len(dice.totals), ideals, members, rng)
        else:
            steps = np.rint(rng.normal(0, 0.7, (len(ideals), len(classes) - 1))).astype(int)
            cuttings = _sizes(dice, _nearest_edges(dice, ideals) + steps)
        chances = np.diff(_cumulative(dice)[cuttings.cumsum(axis=1)], prepend=0)
        shares = np.maximum(self.chances, 1e-4)
        fair = (chances @ members / (shares @ members)) @ members.T * shares
        error = np.abs(chances - self.chances)[:, self.kept]
        if dice == self.ladder[-1]:  # there is no finer die to move to
            is_fit = is_flat | (np.abs(chances - fair) <= dice.chances.max()).all(axis=1)
            least = 0 if dice == self.table.dice else error.sum(axis=1).min()
            return cuttings, chances, is_fit & (error.sum(axis=1) <= least + 1e-9)
        allowed = self._allowed_error[self.kept]
        is_fair = np.maximum(chances / fair, fair / chances).max(axis=1) <= _MOST_DISTORTION + 1e-9
        return cuttings, chances, is_fair & (error <= allowed).all(axis=1)

    def _apportioned(
        self, faces: int, ideals: Floats, members: Mask, rng: np.random.Generator
    ) -> Ints:
        """Each class gets about its ideal share of the faces, and each row at least one."""
        is_kept = self.kept @ members
        least = members.sum(axis=0)
        wanted = np.where(is_kept, np.rint(self.chances @ members * faces).clip(1), least)
        least = wanted.astype(int) if wanted.sum() <= faces else least
        spare = faces - least.sum()
        claims = (ideals @ members * faces - least).clip(1e-9)[:, ~is_kept]
        edges = claims.cumsum(axis=1) / claims.sum(axis=1, keepdims=True) * spare
        edges = np.maximum.accumulate(np.floor(edges + rng.random(edges.shape)).clip(0, spare), 1)
        edges[:, -1] = spare
        totals = np.tile(least, (len(ideals), 1))
        totals[:, ~is_kept] += np.diff(edges, prepend=0).astype(int)
        cuttings = np.ones(ideals.shape, int)
        for rows, total in zip(members.T, totals.T, strict=True):
            cuttings[:, rows] = _webster(self._shares[rows], faces)[total - rows.sum()]
        return cuttings


def tunable(
    table: Table, takes_modifiers: bool, die: Dice | None, kept: Collection[int]
) -> TunableTable:
    """`die` is the one that the user asks for, if any, and `kept` are the places of rows."""
    if table.dice is None:
        raise InputError(f"{table.name} has no ranges to cut, since a rule picks its row.")
    rows = len(table.rows)
    if rows < 2:
        raise InputError(f"{table.name} has one row, and a table needs 2 rows to be tuned.")
    live = slice(0, rows)
    if die and die != table.dice:
        if len(die.totals) < rows:
            raise InputError(
                f"{die} has {len(die.totals)} totals, too few for the {rows} rows of {table.name}."
            )
        ladder: tuple[Dice, ...] = (die,)
    elif die or takes_modifiers or not re.fullmatch(r"1d\d+", table.dice.text):
        reached = np.flatnonzero(table.chances())
        ladder, live = (table.dice,), slice(reached[0], reached[-1] + 1)
        if not 1 < len(table.rows[live]) < len(table.dice.totals):
            why = "it is rolled with a modifier" if takes_modifiers else "it has several dice"
            raise InputError(
                f"no range of {table.name} can move on {table.dice}, as each row needs a total. "
                + ("" if die else f"It keeps its dice, since {why}. ")
                + "Merge some rows, or name bigger dice, as in --die d100."
            )
    else:
        most = 100 if table.deck else LADDER[-1]
        others = [plain_die(sides) for sides in LADDER if rows <= sides <= most]
        ladder = (table.dice, *others)
    is_kept = np.isin(np.arange(rows), list(kept))[live]
    if (~is_kept).sum() < 2:
        raise InputError(f"--keep must leave two rows of {table.name} free to change.")
    return TunableTable(table, ladder, live, is_kept)


def _webster(shares: Floats, faces: int) -> Ints:
    """Webster's apportionment: row k has each share's faces, when all have one and k are spare."""
    claims = shares / (np.arange(1, faces + 1)[:, None] + 0.5)
    winners = np.argsort(-claims.ravel(), kind="stable")[:faces] % len(shares)
    gained = np.eye(len(shares), dtype=int)[winners].cumsum(axis=0)
    return np.asarray(1 + np.pad(gained, [(1, 0), (0, 0)]))


def _cumulative(dice: Dice) -> Floats:
    return np.concatenate([[0], dice.chances.cumsum()])


def _nearest_edges(dice: Dice, chances: Floats) -> Ints:
    """How many totals come before each row but the first."""
    below = _cumulative(dice)
    return np.searchsorted((below[1:] + below[:-1]) / 2, chances.cumsum(axis=1)[:, :-1])


def _sizes(dice: Dice, edges: Ints) -> Ints:
    """The cuttings with these edges, moved as far as it takes to give each row a total."""
    order = np.arange(edges.shape[1])
    slack = np.maximum.accumulate(edges - order, axis=1).clip(1, len(dice.totals) - len(order))
    return np.asarray(np.diff(slack + order, prepend=0, append=len(dice.totals)))
