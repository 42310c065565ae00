"""Whether a verdict turns under another reading of the rules: a choice, or a difference."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto

import numpy as np

from simcore.analysis.advice import Aim, Ranking, looked_at, looked_closer, ranking_of
from simcore.analysis.pairing import Matchup, Pairing, all_paired
from simcore.analysis.readings import Replay, replayed
from simcore.compiler.measure import Measure
from simcore.errors import InputError
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Method
from simcore.stats.intervals import widening
from simcore.stats.summary import Estimate

#: Under each reading, the first look shares this many journeys among the candidates, within these
#: bounds for each. Close calls get the spare ones.
_FIRST_LOOK, _FEWEST, _MOST, _SPARE = 50_000, 500, 10_000, 250_000
#: A comparison's first look under each reading, as a share of its journeys, and at least.
_SHARE_REPLAYED, _FEWEST_REPLAYED = 1 / 5, 5_000
#: A difference vanishes if less than this share of it is left.
_LEFT = 1 / 4
#: So many differences are looked at that some would seem to turn by chance.
_LOOKS = 20


class Turn(Enum):
    HOLDS = auto()
    #: The dice could not settle whether it holds.
    UNSETTLED = auto()
    REVERSES = auto()
    VANISHES = auto()
    APPEARS = auto()

    @property
    def is_clear(self) -> bool:
        return self not in (Turn.HOLDS, Turn.UNSETTLED)


def quick_look(candidates: int, method: Method) -> Method:
    """How each candidate is first played under another reading."""
    n = int(np.clip(round(_FIRST_LOOK / candidates, -2), _FEWEST, _MOST))
    return Method(replace(method.sampling, n=n))


def reranked(
    scenarios: Sequence[Scenario], aim: Aim, ranking: Ranking, method: Method
) -> list[Replay[Ranking]]:
    """The ranking under each other reading. An exact one solves only the close calls."""
    quick, places = quick_look(len(scenarios), method), range(len(scenarios))
    as_set, known = looked_at(scenarios, places, aim, quick), ranking.by_place

    def rerank(others: Sequence[Scenario]) -> Ranking:
        seen = looked_at(others, places, aim, quick)
        for place, candidate in seen.items():
            # Where the reading changed nothing on the same dice, the surer figures still stand.
            if candidate.figures == as_set[place].figures and known[place].n > candidate.n:
                is_alike = candidate.arrival == as_set[place].arrival
                arrival = known[place].arrival if is_alike else candidate.arrival
                seen[place] = replace(known[place], arrival=arrival)
        spare = max(_SPARE, method.sampling.n * len(scenarios) // 2)
        other = looked_closer(others, seen, aim, quick, spare)
        with suppress(InputError):  # a reading may have too many states to solve
            while method.exact and (close := [c for c in other.close_calls() if c.n < np.inf]):
                solved = looked_at(others, [c.place for c in close], aim, method)
                other = ranking_of(other.by_place | solved, aim)
        return other

    return replayed(scenarios, rerank, _FIRST_LOOK + _SPARE // 2, method.sampling.workers)


def turn_of_choice(usual: Ranking, other: Ranking) -> Turn:
    """A doubt that is there already, with the rules as they are set, is not the reading's."""
    now = other.by_place
    if not (usual.winner and usual.has_objective):
        moved = [c for c in usual.candidates if usual.meets(c) != other.meets(now[c.place])]
        is_sure = any(not (usual.is_open(c) or other.is_open(now[c.place])) for c in moved)
        return Turn.REVERSES if is_sure else Turn.HOLDS
    winner, rival = now[usual.winner.place], other.winner
    if not other.meets(winner) and not other.is_open(winner):
        return Turn.REVERSES
    surely_met = (c for c in other.candidates if other.meets(c) and not other.is_open(c))
    if any(c.cost.high < winner.cost.low for c in surely_met):
        return Turn.REVERSES
    if not other.meets(winner):
        return Turn.HOLDS if usual.is_open(usual.winner) else Turn.UNSETTLED
    if not rival:
        return Turn.REVERSES
    was_close = rival.place in {candidate.place for candidate in usual.close_calls()}
    return Turn.UNSETTLED if rival.cost.value < winner.cost.value and not was_close else Turn.HOLDS


def recompared(
    bases: Sequence[Scenario],
    variants: Sequence[Scenario],
    pairings: Sequence[Pairing],
    measures: Sequence[Measure],
    method: Method,
) -> list[Replay[list[Pairing]]]:
    """Each base against its variant under each other reading. They are always sampled."""
    n = method.sampling.n
    first = min(n, max(_FEWEST_REPLAYED, int(n * _SHARE_REPLAYED)))

    def recompare(others: Sequence[Scenario]) -> list[Pairing]:
        matchups = [Matchup(others[i], [others[len(bases) + i]]) for i in range(len(bases))]

        def play(places: Sequence[int], n: int) -> dict[int, Pairing]:
            some = [matchups[place] for place in places]
            played, _ = all_paired(some, measures, Method(replace(method.sampling, n=n)))
            return {place: pairing for place, (pairing,) in zip(places, played, strict=True)}

        found = play(range(len(bases)), first)
        unsettled = [
            place
            for place, other in found.items()
            if Turn.UNSETTLED in turns_of_pairing(pairings[place], other).values()
        ]
        return list((found | (play(unsettled, n) if unsettled and n > first else {})).values())

    journeys = 4 * first * len(bases)
    return replayed([*bases, *variants], recompare, journeys, method.sampling.workers)


def turns_of_pairing(usual: Pairing, other: Pairing) -> dict[str, Turn]:
    return {
        name: turn_of_difference(usual.differences[name].change, difference.change)
        for name, difference in other.differences.items()
    }


def turn_of_difference(usual: Estimate, other: Estimate) -> Turn:
    wide_usual, wide = (change.widened(widening(_LOOKS)) for change in (usual, other))
    if not usual.sign:
        reach = max(-usual.low, usual.high)
        return (
            Turn.APPEARS
            if wide.sign and min(map(abs, (wide.low, wide.high))) > reach
            else Turn.HOLDS
        )
    if usual.sign < 0:
        usual, other, wide_usual, wide = -usual, -other, -wide_usual, -wide
    if wide.high < 0 < wide_usual.low:
        return Turn.REVERSES
    if other.high < usual.low * _LEFT:
        return Turn.VANISHES
    # One that is hardly clear as it is cannot be expected to show again.
    return Turn.HOLDS if other.low > 0 or wide_usual.low <= 0 else Turn.UNSETTLED
