"""Label placement: where words can stand beside lines and points without covering anything.

Places and sizes are in the drawer's own units, of which a line of text is about 12 high.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from simcore.arrays import Floats
from simcore.charts.chart import LinePanel, Series

#: From data to the drawer's units: an x and a y for each point go in, and rows of (x, y) come out.
Projection = Callable[[Floats, Floats], Floats]

_SIDES = np.array([(1, 0), (-1, 0), (1, -1), (-1, 1), (0, 1), (0, -1), (1, 1), (-1, -1)])
_GAPS = np.array([3, 14, 28, 46, 70])


@dataclass(frozen=True)
class Label:
    text: str
    #: The points that it may stand beside, the best first.
    anchors: Floats
    #: Which of the panel's lines it belongs to.
    series: int = 0
    #: It tells of one point, which gets a dot.
    is_callout: bool = False
    may_stand_upright: bool = False


@dataclass(frozen=True)
class PlacedLabel:
    label: Label
    centre: Floats
    anchor: Floats
    #: If it stands far off, the point on its edge from which a line leads to the anchor.
    leader: Floats | None
    #: It is one line that reads upwards, beside a steep curve.
    is_upright: bool

    @property
    def text(self) -> str:
        return " ".join(self.label.text.split()) if self.is_upright else self.label.text


def place_labels(
    labels: Sequence[Label], size_of: Callable[[str], Floats], obstacles: Floats, corners: Floats
) -> list[PlacedLabel]:
    """Greedy placement: each label in turn takes the candidate spot that covers the least."""
    placed: list[PlacedLabel] = []
    boxes: list[tuple[Floats, Floats]] = []
    low, high = corners.min(axis=0), corners.max(axis=0)
    for label in labels:
        halves = np.array([size_of(label.text), size_of(" ".join(label.text.split()))[::-1]]) / 2
        spots = (1 + label.may_stand_upright, len(label.anchors), len(_SIDES), len(_GAPS))
        turn, rank, side, gap = np.indices(spots).reshape(4, -1)
        anchors, half = label.anchors[rank], halves[turn]
        centres = anchors + _SIDES[side] * (half + _GAPS[gap, None])
        covered = (np.abs(centres[:, None] - obstacles) < half[:, None] + 1).all(axis=2).sum(axis=1)
        outside = (low - (centres - half)).clip(0) + (centres + half - high).clip(0)
        cost = 6 * np.sqrt(covered) + 8 * outside.sum(axis=1) + 4 * gap + 3 * turn
        cost += 0.2 * rank + 0.05 * side
        for centre, other in boxes:
            cost += 100 * (np.abs(centres - centre) < half + other + 1).all(axis=1)
        best = int(cost.argmin())
        centre, anchor, reach = centres[best], anchors[best], half[best]
        edge = anchor.clip(centre - reach - 1, centre + reach + 1) if gap[best] else None
        placed.append(PlacedLabel(label, centre, anchor, edge, bool(turn[best])))
        boxes.append((centre, reach))
    return placed


def along(points: Floats, spacing: float = 3) -> Floats:
    """Evenly spaced points on the line through these."""
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) < 2:
        return points
    travelled = np.r_[0, np.hypot(*np.diff(points, axis=0).T).cumsum()]
    stops = np.linspace(0, travelled[-1], min(600, 2 + int(travelled[-1] / spacing)))
    return np.column_stack([np.interp(stops, travelled, column) for column in points.T])


def line_labels(panel: LinePanel, project: Projection) -> tuple[list[Label], Floats]:
    """The callouts and names of a panel's lines, and the points that they must keep clear of."""
    curves = [along(project(*_corners(line, panel.is_stepped))) for line in panel.lines]
    callouts: dict[tuple[float, str], Label] = {}
    for place, line in enumerate(panel.lines):
        for it in line.callouts:
            point = project(np.array([it.x]), np.array([it.y]))
            callouts.setdefault((it.x, it.text), Label(it.text, point, place, is_callout=True))
    names = [
        Label(line.name, anchors, place, may_stand_upright=panel.is_stepped)
        for place, (line, curve) in enumerate(zip(panel.lines, curves, strict=True))
        if len(curves) > 1 and line.name and len(curve)
        for anchors in [_clearest(curve, curves[:place] + curves[place + 1 :])]
    ]
    heights = np.array(panel.y.limits or (0, 0), float)
    rules = [along(project(np.full(2, x), heights), 5) for x, _ in panel.x.marks]
    return [*callouts.values(), *names], np.vstack([*curves, *rules])


def _corners(line: Series, is_stepped: bool) -> tuple[Floats, Floats]:
    if is_stepped:
        return line.x.repeat(2)[1:], line.y.value.repeat(2)[:-1]
    return line.x, line.y.value


def _clearest(curve: Floats, others: Sequence[Floats]) -> Floats:
    """Points of a curve at which it cannot be taken for another, the nearest its middle first."""
    points, rest = curve[:: 1 + len(curve) // 40], np.vstack(others)
    room = np.abs(points[:, None] - rest).max(axis=2).min(axis=1, initial=20)
    middle = (points[:, 1].min() + points[:, 1].max()) / 2
    clear = points[room >= 0.7 * room.max()]
    return np.asarray(clear[np.abs(clear[:, 1] - middle).argsort(kind="stable")[:8]])


def spread(wanted: Floats, sizes: Floats, low: float, high: float) -> Floats:
    """Places on one axis, as near those wanted as they can be with no two labels overlapping.

    It is isotonic regression, by pooling adjacent violators.
    """
    order = wanted.argsort(kind="stable")
    packed = sizes[order].cumsum() - sizes[order] / 2
    pools: list[list[float]] = []
    for shift in wanted[order] - packed:
        pools.append([shift])
        while len(pools) > 1 and np.mean(pools[-2]) > np.mean(pools[-1]):
            pools[-2:] = [pools[-2] + pools[-1]]
    shifts = np.array([np.mean(pool) for pool in pools for _ in pool])
    return np.asarray((shifts.clip(low, high - sizes.sum()) + packed)[order.argsort()])
