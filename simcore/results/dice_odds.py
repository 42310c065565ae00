"""The chance of each total of a formula of dice."""

import math
from itertools import accumulate

import numpy as np

from simcore.charts.chart import Chart, Charts
from simcore.charts.journeys import binned_panel
from simcore.dice.distribution import Dice
from simcore.render.blocks import Block, Listing
from simcore.render.rounding import number, one_in, percent
from simcore.results.result import Columns, Result
from simcore.stats.summary import Estimates, binned
from simcore.version import __version__

#: Rarer totals are left to the CSV, since big or exploding dice have thousands of them.
_RAREST = 1e-6


class DiceOdds(Result):
    def __init__(self, dice: Dice, modifier: int) -> None:
        self.subject = str(dice) + (f" {modifier:+}" if modifier else "")
        self._dice, self.totals = dice, [total + modifier for total in dice.totals]
        self.mean = float(dice.chances @ self.totals)
        self.sd = math.sqrt(dice.chances @ (np.array(self.totals) - self.mean) ** 2)
        self._rarest = min(_RAREST, dice.chances.max())

    def columns(self) -> Columns:
        totals = list(map(str, self.totals))
        return {"roll": totals, "result": totals, "chance": self._dice.chances}

    def verdict(self) -> str:
        return (
            f"The mean is {number(self.mean, 2)}, and the standard deviation {number(self.sd, 2)}."
        )

    def body(self) -> list[Block]:
        dice, rows = self._dice, []
        for total, ways, up_to in zip(self.totals, dice.ways, accumulate(dice.ways), strict=True):
            shares = [
                count / dice.all_ways for count in (ways, dice.all_ways - up_to + ways, up_to)
            ]
            if shares[0] >= self._rarest:
                rows.append(
                    [str(total), *(percent(share, 1) for share in shares), one_in(shares[0])]
                )
        return [Listing(["total", "chance", "or more", "or less", "odds"], rows, 0)]

    def small_print(self) -> str:
        rare = np.count_nonzero(self._dice.chances < self._rarest)
        return f"Totals rarer than {one_in(self._rarest)} are only in --format csv." if rare else ""

    @property
    def footer(self) -> str:
        return f"Exact odds. simcore {__version__}."

    def charts(self) -> Charts:
        return {"odds": self._chart}

    def _chart(self) -> Chart:
        bins = binned(np.array(self.totals, float), self._dice.chances, 102)
        panel = binned_panel(bins, Estimates.sure(bins.chance), "total", "chance")
        return Chart(f"The chance of each total of {self.subject}", [panel])
