"""How bad luck feeds itself. Every journey counts here, up to its cut-off.

Setbacks cluster even where none causes another, since some trips are hard from the start. So each
effect is measured against a counterfactual on the same dice (common random numbers):

- the whole loop, against the settings that the game says cut it;
- a first blunder on a table, against that one result doing nothing;
- any other first setback, against that round rolled again until it has none (rejection sampling).
"""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from simcore.analysis.replay import Bands, StepRecorder, Steps, bands
from simcore.arrays import Floats, Index, Ints, Mask, floats
from simcore.compiler.measure import metric
from simcore.compiler.watch import Event, Watch, Watcher
from simcore.errors import InputError, pick
from simcore.model.rulebook import Rulebook
from simcore.model.system import Cascade, State, Sum
from simcore.runtime.batch import JourneyRows, SamplingDice
from simcore.runtime.frame import Rollable
from simcore.runtime.histogram import Histogram, merged
from simcore.runtime.runner import Sampling, each_block, play_block
from simcore.runtime.scenario import Scenario
from simcore.solvers.exact.weighted import distinct, hash_rows
from simcore.stats.estimation import Method
from simcore.stats.paired import Difference, Pairing, pairing_of
from simcore.stats.summary import Estimate, Estimates, mean_of, share_of
from simcore.vector.columns import Value, truth_of
from simcore.vector.operations import select
from simcore.vector.rng import site_of

#: Counts of earlier setbacks, and streaks, stop here: the last one means "or more".
MOST_SETBACKS = 5
#: A figure that rests on fewer trials or journeys than this is too unsure to show.
ENOUGH = 30
#: The most journeys whose first blunder is undone, and the most times that a round is rolled again.
MOST_UNDONE, _MOST_REROLLS = 50_000, 24
_PILOT = 2_000
#: What befalls more of the rounds than this is routine, and no setback.
_ROUTINE = 0.9
_SPARED = "first_blunder_spared"


@dataclass(frozen=True, kw_only=True)
class CascadeSetup(Cascade):
    """With no `trials`, each round of the main loop is one."""

    #: A setback is a fall in some state, and not a rise.
    falls: bool = False


@dataclass(frozen=True)
class FirstBlunder:
    """The journeys that begin to go wrong in one way, against the same dice with that undone."""

    name: str
    #: Of all journeys.
    share: Estimate
    #: The share of these with more setbacks later, less any share that has fewer.
    spiral: Estimate
    #: The setback's own entry counts only those that come later. The others are for the whole trip.
    costs: dict[str, Difference]
    #: The trials that are played afterwards.
    trials: Difference
    #: The number of a journey in which it starts a spiral.
    example: int | None


@dataclass(frozen=True)
class Contagion:
    """The chance of a setback at a trial, by how many came before it."""

    trials: Floats
    chance: Estimates
    #: What the same trials would give if each kept its odds but ignored the past.
    independent: Floats
    #: The share of journeys whose longest streak is 1 or more, 2 or more, and so on.
    streaks: Estimates


@dataclass(frozen=True)
class CascadeFindings:
    #: Each cost without the loop (`base`) and with it (`value`). In a game with no way to cut the
    #: loop, that is without and with the first setback, in the journeys that could be spared it.
    caused: dict[str, Difference]
    contagion: Contagion
    pressure: dict[str, Bands]
    #: All first blunders as one, and then each kind, those that start the most spirals first.
    overall: FirstBlunder | None
    blunders: list[FirstBlunder]
    #: Only in a game that says how to cut its loop.
    cut: Pairing | None
    contagion_when_cut: Contagion | None


# What to look at


def cascade_of(scenario: Scenario, setback: str | None = None) -> CascadeSetup:
    """The game's own [cascade] section, or else one that is made up for this setback or a guess."""
    rulebook, system = scenario.rulebook, scenario.rulebook.system
    tallies = [name for name, it in rulebook.fields.items() if isinstance(it, Sum) and it.help]
    state = [n for n, it in rulebook.fields.items() if isinstance(it, State) and not it.options]
    name = pick("tally or state", setback, [*tallies, *state]) if setback else None
    if system.cascade and name in (None, system.cascade.setback):
        return CascadeSetup(**vars(system.cascade))
    welcome = {*system.more_is_better, *rulebook.times, f"{rulebook.step}s"}
    foremost = [*(system.trouble or ())[:1], *system.headline, *tallies]
    candidates = [n for n in dict.fromkeys(foremost) if n in tallies and n not in welcome]
    name = name or _likeliest_setback(scenario, [*candidates, *state])
    costs = dict.fromkeys([name, *system.headline[:4]])
    return CascadeSetup(
        setback=name,
        falls=_falls(rulebook, name),
        trials=(),
        trial=rulebook.step,
        pressure=[name],
        cut={},
        cut_means="",
        costs=list(costs),
        chain_tables=(),
    )


def _falls(rulebook: Rulebook, name: str) -> bool:
    """State that starts at 0 is taken to pile up, as wounds do, and any other to run out."""
    field = rulebook.fields[name]
    return isinstance(field, State) and field.start != 0


class _ChangeCounter(Watcher):
    """Counts the rounds, and those in which each of some tallies and state gets worse."""

    def __init__(self, signs: Mapping[str, int], size: int) -> None:
        self.watch, self._signs = Watch(each_round=tuple(signs)), signs
        self._last = {name: np.zeros(size) for name in signs}
        self.rounds, self.worse = 0, Counter[str]()

    def sees(self, seen: Event) -> None:
        if seen.event not in ("start", "round"):
            return
        is_round = seen.event == "round"
        self.rounds += len(seen.slots) * is_round
        for name, last in self._last.items():
            change = self._signs[name] * (seen.values[name] - last[seen.slots])
            self.worse[name] += int((change > 0).sum()) * is_round
            last[seen.slots] = seen.values[name]


def _likeliest_setback(scenario: Scenario, names: Sequence[str]) -> str:
    """The first of these that gets worse in some rounds, but not as a matter of routine."""
    rulebook = scenario.rulebook
    if not names:
        raise InputError(f"{rulebook.system.name} has no tally or state that could be a setback.")
    signs = {name: -1 if _falls(rulebook, name) else 1 for name in names}
    counter = partial(_ChangeCounter, signs, _PILOT)
    seen = play_block([scenario], range(_PILOT), 0, [], counter).watcher
    return next((n for n in names if 0 < seen.worse[n] <= _ROUTINE * seen.rounds), names[0])


def _blunder_rows(cascade: CascadeSetup, rulebook: Rulebook) -> dict[tuple[str, int], str]:
    """The words of each row that is a blunder, by its table and place.

    Those are the bad rows of the tables that the game names, or else any that name the setback.
    """
    rows = {}
    for name in cascade.chain_tables or rulebook.tables:
        table = rulebook.tables[name]
        has_worths = any(row.worth < 0 for row in table.rows)
        for place, row in enumerate(table.rows):
            if cascade.chain_tables:
                is_blunder = bool(row.effect) and (row.worth < 0 or not has_worths)
            else:
                is_blunder = bool(re.search(rf"\b{cascade.setback} *[-+]?=(?!=)", row.effect, re.I))
            if is_blunder:
                rows[name, place] = row.result
    return rows


# Counting setbacks, trial by trial


class _SetbackCounter(StepRecorder):
    def __init__(self, cascade: CascadeSetup, size: int, recorded: Sequence[str] = ()) -> None:
        super().__init__(recorded, size)
        self._cascade, self._previous = cascade, np.zeros(size)
        then = (cascade.setback, *filter(None, [cascade.alike_in]))
        each_round = tuple(dict.fromkeys([*recorded, *then]))
        self.watch = Watch(each_round=each_round, after=tuple(cascade.trials), then=then)
        #: For each journey: its trials, its setbacks in them, and those from before its loop.
        self.trials, (self.count, self.given) = np.zeros(size, np.int64), np.zeros((2, size))

    def sees(self, seen: Event) -> None:
        super().sees(seen)
        cascade, slots = self._cascade, seen.slots
        if seen.event == "stage":  # each counts its setbacks from 0
            self._previous[slots] = 0
        elif seen.event == "start":
            self.given[slots] += seen.values[cascade.setback] - self._previous[slots]
            self._previous[slots] = seen.values[cascade.setback]
        elif seen.event == ("after" if cascade.trials else "round"):
            rise = seen.values[cascade.setback] - self._previous[slots]
            amount = floats(rise < 0) if cascade.falls else rise.clip(0)
            self._previous[slots] = seen.values[cascade.setback]
            self.count[slots] += amount
            self._trial(seen, amount > 0)
            self.trials[slots] += 1

    def _trial(self, seen: Event, is_setback: Mask) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class _TrialCounts:
    """What blocks add up to. A key is how a journey set out, the trial, and the setbacks so far."""

    trials: Counter[tuple[float, int, int]]
    setbacks: Counter[tuple[float, int, int]]
    streaks: Ints
    steps: dict[str, Steps]

    def plus(self, other: "_TrialCounts") -> "_TrialCounts":
        return _TrialCounts(
            self.trials + other.trials,
            self.setbacks + other.setbacks,
            self.streaks + other.streaks,
            {name: steps.plus(other.steps[name]) for name, steps in self.steps.items()},
        )


class _ContagionWatcher(_SetbackCounter):
    def __init__(self, cascade: CascadeSetup, size: int, recorded: Sequence[str]) -> None:
        super().__init__(cascade, size, recorded)
        self._recorded = recorded
        self._before, self._streak, self._longest = np.zeros((3, size), np.int32)
        self._seen_trials = Counter[tuple[float, int, int]]()
        self._seen_setbacks = Counter[tuple[float, int, int]]()

    def _trial(self, seen: Event, is_setback: Mask) -> None:
        slots, alike_in = seen.slots, self._cascade.alike_in
        before, trial = self._before[slots], self.trials[slots]
        kind = seen.values[alike_in] if alike_in else np.zeros(len(slots), int)
        columns = [("kind", kind), ("trial", trial), ("before", before)]
        examples, rank = distinct(hash_rows(columns, len(slots)))
        trials, setbacks = np.bincount(rank), np.bincount(rank, is_setback)
        for place, example in enumerate(examples.tolist()):
            key = (float(kind[example]), int(trial[example]), int(before[example]))
            self._seen_trials[key] += int(trials[place])
            self._seen_setbacks[key] += int(setbacks[place])
        self._before[slots] = before + (is_setback & (before < MOST_SETBACKS))
        self._streak[slots] = streak = (self._streak[slots] + 1) * is_setback
        self._longest[slots] = np.maximum(self._longest[slots], streak)

    def counts(self) -> _TrialCounts:
        streaks = np.bincount(self._longest.clip(0, MOST_SETBACKS), minlength=MOST_SETBACKS + 1)
        steps = {name: self.steps(name) for name in self._recorded}
        return _TrialCounts(self._seen_trials, self._seen_setbacks, streaks, steps)


def _counted(
    scenario: Scenario, cascade: CascadeSetup, sampling: Sampling, recorded: Sequence[str]
) -> _TrialCounts:
    def play(journeys: range) -> _TrialCounts:
        watcher = partial(_ContagionWatcher, cascade, len(journeys), recorded)
        return play_block([scenario], journeys, sampling.seed, [], watcher).watcher.counts()

    return reduce(_TrialCounts.plus, each_block(scenario, sampling, play, "Tracing"))


def _contagion(counts: _TrialCounts, n: int) -> Contagion:
    trials_at, setbacks_at = Counter[tuple[float, int]](), Counter[tuple[float, int]]()
    for key, count in counts.trials.items():
        trials_at[key[:2]] += count
        setbacks_at[key[:2]] += counts.setbacks[key]
    trials, setbacks, expected = np.zeros((3, MOST_SETBACKS + 1))
    for key, count in sorted(counts.trials.items()):
        trials[key[2]] += count
        setbacks[key[2]] += counts.setbacks[key]
        expected[key[2]] += count * setbacks_at[key[:2]] / trials_at[key[:2]]
    at_least = counts.streaks[::-1].cumsum()[::-1][1:]
    with np.errstate(invalid="ignore"):
        independent = expected / trials
    return Contagion(trials, share_of(setbacks, trials), independent, share_of(at_least, n))


# Undoing each journey's first blunder


class _BlunderWatcher(_SetbackCounter):
    """Notes each journey's first blunder, and how things stood when its trial was over.

    If the game names tables, that is its first bad row on them. If not, it is its first setback.
    With `turning`, it is told the trial in which each journey had that.
    """

    def __init__(
        self, cascade: CascadeSetup, rulebook: Rulebook, size: int, turning: Ints | None = None
    ) -> None:
        super().__init__(cascade, size)
        rows = _blunder_rows(cascade, rulebook)
        self.names = list(dict.fromkeys(rows.values()))
        self._kinds = {name: np.full(len(rulebook.tables[name].rows), -1) for name, _ in rows}
        for (name, place), words in rows.items():
            self._kinds[name][place] = self.names.index(words)
        self.watch = replace(self.watch, tables=frozenset(self._kinds))
        self._is_told = turning is not None
        #: The blunder's place among the names, and its trial; or -1.
        self.kind, self.turning = (
            np.full(size, -1),
            np.full(size, -1) if turning is None else turning,
        )
        #: The setbacks by the end of that trial, if it ended.
        self.count_then = np.full(size, np.nan)
        self.is_under_way = np.zeros(size, bool)

    def sees(self, seen: Event) -> None:
        super().sees(seen)
        slots = seen.slots
        if seen.event in ("start", "stage"):
            self.is_under_way[slots] = seen.event == "start"
        elif seen.event == "row" and not self._is_told:
            kinds = self._kinds[str(seen.about)].take(seen.values["row"].astype(int))
            is_first = (self.kind[slots] < 0) & (self.turning[slots] < 0) & (kinds >= 0)
            self.kind[slots[is_first]] = kinds[is_first]
            if self._cascade.chain_tables:
                self.turning[slots[is_first]] = self.trials[slots[is_first]]

    def _trial(self, seen: Event, is_setback: Mask) -> None:
        slots = seen.slots
        if not (self._is_told or self._cascade.chain_tables):
            is_waiting = self.turning[slots] < 0
            first = slots[is_waiting & is_setback]
            self.turning[first] = self.trials[first]
            self.kind[slots[is_waiting & ~is_setback]] = -1
        ending = slots[self.turning[slots] == self.trials[slots]]
        self.count_then[ending] = self.count[ending]


class _RerollingDice(SamplingDice):
    """The usual dice, except in the round in which each journey had its first setback."""

    watcher: _BlunderWatcher

    def __init__(self, attempt: int) -> None:
        self._attempt = attempt

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        drawn, seen, slots = super().draw(rows, roll, numbers, site), self.watcher, rows.slots
        is_then = seen.is_under_way[slots] & (seen.trials[slots] == seen.turning[slots])
        if not (self._attempt and is_then.any()):
            return drawn
        again = super().draw(rows, roll, numbers, site_of("again", self._attempt, site))
        return select(truth_of(is_then), again, drawn)


def _sparing_the_first(cascade: CascadeSetup, rulebook: Rulebook) -> Rulebook:
    """The same rules, but that the first blunder of each journey has no effect of its own."""
    system, blunders = rulebook.system, _blunder_rows(cascade, rulebook)
    stages = replace(system.stages, carried=(*system.stages.carried, _SPARED))
    fields = (*system.fields, State(_SPARED))
    spared = replace(rulebook, system=replace(system, fields=fields, stages=stages))
    for name in cascade.chain_tables:
        rows = list(rulebook.tables[name].rows)
        for place, row in enumerate(rows):
            if (name, place) in blunders:
                effect = textwrap.indent(textwrap.dedent(row.effect).strip(), "    ")
                rows[place] = replace(row, effect=f"if {_SPARED}:\n{effect}\nelse: {_SPARED} = 1")
        spared = spared.with_table(replace(rulebook.tables[name], rows=tuple(rows)))
    return spared


def _aftermath(
    scenario: Scenario,
    cascade: CascadeSetup,
    journeys: Index,
    seed: int,
    turning: Ints | None = None,
    attempt: int = 0,
) -> tuple[_BlunderWatcher, Floats]:
    """Rows of figures, with one for each journey: its later trials, and then each cost."""
    rulebook, dice = scenario.rulebook, _RerollingDice(attempt)
    is_tally = isinstance(rulebook.fields.get(cascade.setback), Sum)
    names = [n for n in _costs(cascade) if n != cascade.setback or is_tally]
    measures = {name: metric(rulebook, name, cut_off=True) for name in names}

    def watcher() -> _BlunderWatcher:
        dice.watcher = _BlunderWatcher(cascade, rulebook, len(journeys), turning)
        return dice.watcher

    played = play_block(
        [scenario], journeys.astype(np.uint32), seed, measures.values(), watcher, dice
    )
    seen = played.watcher
    figures = {name: floats(played[measure]) for name, measure in measures.items()}
    # A tally's total has the setbacks of a last trial that was cut short, too.
    total = figures[cascade.setback] - seen.given if is_tally else seen.count
    figures[cascade.setback] = np.nan_to_num(total - seen.count_then)
    later_trials = (seen.trials - seen.turning - 1).clip(0)
    return seen, np.array([later_trials, *(figures[name] for name in _costs(cascade))], float)


def _costs(cascade: CascadeSetup) -> list[str]:
    return list(dict.fromkeys([cascade.setback, *cascade.costs]))


def first_blunders(
    scenario: Scenario, cascade: CascadeSetup, sampling: Sampling
) -> tuple[FirstBlunder | None, list[FirstBlunder]]:
    """All first blunders as one, and each kind of them."""
    n, seed = min(sampling.n, MOST_UNDONE), sampling.seed
    cascade = cascade if cascade.chain_tables else replace(cascade, trials=())
    seen, real = _aftermath(scenario, cascade, np.arange(n), seed)
    left, undone = (seen.turning >= 0).nonzero()[0], np.full(real.shape, np.nan)
    if cascade.chain_tables and len(left):
        spared = scenario.under(_sparing_the_first(cascade, scenario.rulebook))
        undone[:, left] = _aftermath(spared, cascade, left, seed, seen.turning[left])[1]
    for attempt in range(0 if cascade.chain_tables else _MOST_REROLLS):
        if not len(left):
            break
        again, figures = _aftermath(scenario, cascade, left, seed, seen.turning[left], attempt + 1)
        is_spared = again.count_then == 0
        undone[:, left[is_spared]] = figures[:, is_spared]
        if len(left) > 10 * ENOUGH and not is_spared.any():  # no dice can help these
            break
        left = left[~is_spared]
    known = (~np.isnan(undone[0])).nonzero()[0]
    if not len(known):
        return None, []

    def summary(name: str, journeys: Index) -> FirstBlunder:
        before, after = undone[:, journeys], real[:, journeys]
        trials, *costs = map(_difference, before, after)
        more = after[1] - before[1]
        examples = [*journeys[more >= 2][:1], *journeys[more > 0][:1], None]
        return FirstBlunder(
            name,
            share_of([len(journeys)], n)[0],
            _mean(np.sign(more), 1),
            dict(zip(_costs(cascade), costs, strict=True)),
            trials,
            None if examples[0] is None else int(examples[0]),
        )

    groups = _grouped(seen, known, scenario.rulebook.step)
    each = [summary(name, journeys) for name, journeys in groups if len(journeys) >= ENOUGH]
    return summary("any", known), sorted(each, key=lambda it: -it.share.value * it.spiral.value)


def _grouped(seen: _BlunderWatcher, journeys: Index, step: str) -> Iterable[tuple[str, Index]]:
    """By the row that was the blunder or, where there is none, by how early it came."""
    kinds, rounds = seen.kind[journeys], seen.turning[journeys] + 1
    if (kinds >= 0).any():
        names = [*seen.names, "not from a table"]
        return ((names[kind], journeys[kinds == kind]) for kind in np.unique(kinds))
    quarters = np.unique(np.quantile(rounds, [0, 0.25, 0.5, 0.75], method="higher"))
    groups = []
    for first, after in zip(quarters, [*quarters[1:], np.inf], strict=True):
        span = f"{first}" if after == first + 1 else f"{first} to {after - 1}"
        span = f"{first} or later" if after == np.inf else span
        groups.append((f"on {step} {span}", journeys[(first <= rounds) & (rounds < after)]))
    return groups


def _difference(before: Floats, after: Floats) -> Difference:
    return Difference(float(before.mean()), float(after.mean()), _mean(after - before))


def _mean(values: Floats, step: float | None = None) -> Estimate:
    ones = np.ones(len(values), np.int64)
    return mean_of(merged([Histogram(ones - 1, values, ones)]), step=step)[0]


# All of it


def loop_cut(scenario: Scenario, cascade: CascadeSetup, sampling: Sampling) -> Pairing:
    costs = [metric(scenario.rulebook, name, cut_off=True) for name in _costs(cascade)]
    cut = scenario.changed(**cascade.cut)
    return pairing_of(cut, scenario, costs, Method(sampling), to_cut_off=True)


def caused(scenario: Scenario, cascade: CascadeSetup, sampling: Sampling) -> dict[str, Difference]:
    """`CascadeFindings.caused` alone."""
    if cascade.cut:
        return loop_cut(scenario, cascade, sampling).differences
    overall, _ = first_blunders(scenario, cascade, sampling)
    return overall.costs if overall else {}


def traced(scenario: Scenario, cascade: CascadeSetup, sampling: Sampling) -> CascadeFindings:
    counts, n = _counted(scenario, cascade, sampling, cascade.pressure), sampling.n
    if not any(len(steps.playing.value) for steps in counts.steps.values()):
        raise InputError(
            "cascades follows a journey round by round, and this one has no rounds. Write its main "
            'loop with each, as in "each day while miles_left > 0:".'
        )
    overall, blunders = first_blunders(scenario, cascade, sampling)
    cut, when_cut = None, None
    if cascade.cut:
        cut = loop_cut(scenario, cascade, sampling)
        when_cut = _contagion(_counted(scenario.changed(**cascade.cut), cascade, sampling, ()), n)
    return CascadeFindings(
        cut.differences if cut else overall.costs if overall else {},
        _contagion(counts, n),
        {name: bands(steps, n) for name, steps in counts.steps.items()},
        overall,
        blunders,
        cut,
        when_cut,
    )
