"""What `advise` finds with no goal: a ladder of difficulty, a Pareto front, or each way to play."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

import numpy as np

from simcore.analysis.advice import RELIABLE
from simcore.analysis.goals import parse_goal
from simcore.analysis.robustness import Replay, quick_look, replayed
from simcore.analysis.tradeoffs import (
    TradeOff,
    declared_figures,
    relabelled,
    reliable,
    retraded,
    rungs,
    trade_off,
)
from simcore.arrays import Floats, same
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.charts.grids import trade_offs
from simcore.compiler.measure import Measure
from simcore.model.settings import Condition, written
from simcore.model.system import Ladder, Policies, Reading
from simcore.prose import listed, spaced, titled
from simcore.questions.candidates import advice_of, first_look, swept_over, with_candidates
from simcore.questions.request import Request
from simcore.questions.wanted import measure_of, unique
from simcore.render import verdicts
from simcore.render.blocks import DocumentBlock, Listing, sentences, when
from simcore.render.rounding import column, number, percent
from simcore.render.verdicts import MOST_NAMED, figure_words, relative_change, subject, superlative
from simcore.render.words import SURVIVORS, formula_words, measure_words, noun, some_fail
from simcore.results.advice import WORTH_SAYING, Candidates
from simcore.results.figures import after_swept
from simcore.results.result import Columns
from simcore.runtime.scenario import Scenario
from simcore.stats.estimation import Answers, Method, answer
from simcore.stats.paired import NOTABLE, are_apart, pairing_of

#: The journey's length goes by this name, since a cost may be headed with its own.
_LENGTH = "_length"
_BEST, _NEAR_BEST = "best in every way", "{} at about that chance"
_TOO_EASY = "No other way to play gains anything here, so try a longer or harder trip."
#: A policy is worth a row for its low cost if its chance is at least this share of the best.
_NEARLY = 0.9
_MOST_ROWS, _MOST_FIGURES = 12, 5
#: How many of the best plays are tried again under each reading.
_MOST_RIVALS = 4
#: The journeys for each policy that is shown with its chance.
_SHOWN_N = 20_000
#: How far a ladder goes on past its last rung, and the journeys played to find where to stop.
_MORE_RUNGS, _SCOUTING_N = 8, 1_000


@dataclass(frozen=True)
class AdviceRow:
    """One way to play, as people read it."""

    #: What to type to play it.
    settings: dict[str, str]
    label: str
    #: Its rung, or what it is best at.
    tags: list[str]
    is_current: bool
    #: The chance that was asked about, if any: as a number, and as text.
    share: float
    chance: str
    figures: dict[str, str]
    #: Blank if all arrive.
    arrive: str


class AdviceWithoutGoal(Candidates):
    """With a `chance`, each candidate is judged by that too."""

    _public = ("rows",)
    #: The figures of the candidates at `_places`, in that order.
    answers: Answers
    _places: list[int]

    def __init__(
        self,
        request: Request,
        method: Method,
        chance: Measure | None = None,
        current: Scenario | None = None,
    ) -> None:
        self._rulebook, self._method, self._chance = request.rulebook, method, chance
        self._chances = [chance] if chance else []
        asked = request.also(chance=chance.name) if chance else request
        super().__init__(asked.by(method), current=current)

    @property
    def _headings(self) -> list[str]:
        """The figures in each row, besides the chance."""
        raise NotImplementedError

    def _tags(self) -> dict[int, list[str]]:
        """The candidates to show, in order, each with what it is best at."""
        raise NotImplementedError

    def _value(self, name: str, place: int) -> float:
        return float(self.answers.mean(name).value[self._places.index(place)])

    def rows(self) -> list[AdviceRow]:
        tags, answers, chance = self._tags(), self.answers, self._chance
        at = [self._places.index(place) for place in tags]
        cells = {
            name: verdicts.short_column(answers.measures[name], answers.mean(name).at(at))
            for name in (*self._headings, *(measure.name for measure in self._chances))
        }
        return [
            AdviceRow(
                {name: written(self.scenarios[place].given[name]) for name in self.swept},
                self.label(place),
                tags[place],
                place == self.current_place,
                self._value(chance.name, place) if chance else math.nan,
                cells[chance.name][row] if chance else "",
                {spaced(name): cells[name][row] for name in self._headings},
                percent(arrival) if some_fail(arrival) else "",
            )
            for row, (place, arrival) in enumerate(zip(tags, answers.arrival[at], strict=True))
        ]

    def _listing(self, first: str, names: Sequence[str]) -> Listing:
        rows = self.rows()
        fails = any(row.arrive for row in rows)
        chance = [measure_words(self._rulebook, measure) for measure in self._chances]
        cells = [
            [
                name,
                *when(chance, row.chance),
                *row.figures.values(),
                *when(fails, row.arrive or "100%"),
            ]
            for name, row in zip(names, rows, strict=True)
        ]
        return Listing([first, *chance, *rows[0].figures, *when(fails, "arrive")], cells)

    def _eligible(self, answers: Answers, measure: Measure) -> Floats:
        """Its means, but unknown for any candidate that could owe its figure to not arriving."""
        means = answers.mean(measure.name).value
        if (
            measure.is_share
            and not parse_goal(self._rulebook, f"chance({measure.name})").rewards_failure()
        ):
            return means
        is_sure = reliable(answers.arrival) if answers.arrival.any() else measure.counts_all
        return np.where(is_sure, means, np.nan)

    def details(self) -> list[str]:
        return [*when(some_fail(self.answers.arrival.min()), SURVIVORS), *super().details()]


class LadderAdvice(AdviceWithoutGoal):
    """A setting's values, labelled from easy to brutal."""

    _public = ("labels",)

    @cached_property
    def _ladder(self) -> Ladder:
        ladder = self._rulebook.system.advice
        assert isinstance(ladder, Ladder)
        return ladder

    def _weigh(self, scenarios: Sequence[Scenario]) -> None:
        rulebook = self._rulebook
        measures = declared_figures(rulebook, self._ladder.figures)
        measures.append(replace(measure_of(rulebook, rulebook.system.length), name=_LENGTH))
        self.answers = answer(scenarios, [*measures, *self._chances], self._method)
        self.labels, self._places = rungs(self.answers, self._ladder), [*range(len(scenarios))]

    @cached_property
    def _replays(self) -> list[Replay[dict[int, str]]]:
        return relabelled(self.answers, self._ladder)

    @property
    def _headings(self) -> list[str]:
        return list(self._ladder.figures)

    def _tags(self) -> dict[int, list[str]]:
        return {place: [label] for place, label in enumerate(self.labels)}

    def columns(self) -> Columns:
        answers, length = self.answers, self._rulebook.system.length
        means = {name: answers.mean(name).value for name in self._ladder.figures}
        means[f"mean({length})"] = answers.mean(_LENGTH).value
        means[f"p95({length})"] = answers.summary(_LENGTH).p95
        means |= {f"chance({m.name})": answers.mean(m.name).value for m in self._chances}
        judged = {"meets": [True] * len(self.labels), "label": self.labels}
        swept = self.swept_columns(self._places)
        return after_swept(swept, judged | means | {"arrived": answers.arrival})

    @property
    def thresholds(self) -> str:
        rungs = [
            f"{label} up to {' and '.join(map(number, most))}"
            for label, most in self._ladder.rungs.items()
            if all(map(math.isfinite, most))
        ]
        return f"By {listed(list(self._ladder.figures))}, a trip is {'; '.join(rungs)}."

    def _stretches(self, labels: dict[int, str]) -> str:
        """Such as "easy at peril 1, and fair at 2 to 4"."""
        if len(self.swept) != 1:
            said = [f"{label} with {self.label(place)}" for place, label in labels.items()]
            return listed(said[:MOST_NAMED])
        said = []
        for (label, _), run in groupby(
            enumerate(labels), lambda it: (labels[it[1]], it[1] - it[0])
        ):
            values = [self.cells(place)[0] for _, place in run]
            span = f"{values[0]} to {values[-1]}" if len(values) > 2 else listed(values)
            said.append(f"{label} at {f'{spaced(self.swept[0])} ' * (not said)}{span}")
        return ", and ".join(filter(None, [", ".join(said[:-1]), *said[-1:]]))

    def verdict(self) -> str:
        if len(self.swept) != 1 or len(self.labels) > 20:
            counts = [
                f"{label} in {n}" for label in self._ladder.rungs if (n := self.labels.count(label))
            ]
            whole = f"Of these {len(self.labels)} trips, it is {listed(counts)}."
            return whole if len(self.labels) > 1 else f"This trip is {self.labels[0]}."
        every, now = self._stretches(dict(enumerate(self.labels))), self.current_place
        if now is None or len(self.labels) == 1:
            return f"This trip is {every}."
        return f"At {self.label(now)}, this trip is {self.labels[now]}. It is {every}."

    def _outcomes(self) -> list[tuple[Reading, str]]:
        found = sorted(
            self._replays, key=lambda r: (self.current_place not in r.found, -len(r.found))
        )
        return [(r.reading, f"it is {self._stretches(r.found)}") for r in found if r.found]

    def body(self) -> list[DocumentBlock]:
        listing = self._listing(
            ", ".join(self.swept), [", ".join(self.cells(p)) for p in self._places]
        )
        length, unit = self.answers.summary(_LENGTH), spaced(self._rulebook.system.length)
        rows = [
            [name, self.labels[place], *rest, number(length.p50[place]), number(length.p95[place])]
            for place, (name, *rest) in enumerate(listing.rows)
        ]
        first, *rest = listing.header
        return [Listing([first, "feels", *rest, f"median {unit}", "19 in 20 by"], rows, 2)]

    def small_print(self) -> str:
        return sentences(self.thresholds, self.method_words)

    def details(self) -> list[str]:
        last = list(self._ladder.rungs)[-1]
        return [f"A trip is also {last} if over 1% never arrive.", *super().details()]

    def charts(self) -> Charts:
        return {"ladder": self._chart}

    def _chart(self) -> Chart:
        names = [f"{self.label(place)}: {label}" for place, label in enumerate(self.labels)]
        panels = [
            BarPanel(names, {"": mean}, column(mean), x=Axis(f"mean {name}"))
            for name in self._ladder.figures
            for mean in [self.answers.mean(name)]
        ]
        swept = listed(list(map(spaced, self.swept))) or "trip"
        return Chart(f"How hard each {swept} is", panels, caption=self.thresholds)


class ParetoFront(AdviceWithoutGoal):
    """The policies that no other beats on every cost."""

    @cached_property
    def _policies(self) -> Policies:
        policies = self._rulebook.system.advice
        assert isinstance(policies, Policies)
        return policies

    @cached_property
    def _costs(self) -> list[Measure]:
        return declared_figures(self._rulebook, self._policies.costs)

    def _weigh(self, scenarios: Sequence[Scenario]) -> None:
        if self._chance:  # only the few that are shown get all the journeys
            first = quick_look(len(scenarios), self._method).sampling.n
            method = self._method.with_n(min(self._method.sampling.n, 2 * first))
            self._first = answer(scenarios, [*self._costs, self._chance], method)
        else:
            self.trade = trade_off(scenarios, self._costs, self._method)

    @cached_property
    def trade(self) -> TradeOff:
        return trade_off(self.scenarios, self._costs, self._first.method)

    @cached_property
    def _order(self) -> list[int]:
        first = next(iter(self.trade.costs.values())).value
        return [
            int(p) for p in np.lexsort((np.nan_to_num(first, nan=np.inf), ~self.trade.on_front))
        ]

    @cached_property
    def _plain(self) -> list[int]:
        """On the front or off it, the plain policy is what the others are judged by."""
        places = range(len(self.scenarios))
        return [place for place in places if self.label(place) == self._policies.plain]

    @cached_property
    def _front(self) -> list[int]:
        shown = self.trade.distinct_front([len(self.label(p)) for p in range(len(self.scenarios))])
        shown[self._plain] = self.trade.on_front[self._plain]
        return [place for place in self._order if shown[place] and not self._gains_nothing(place)]

    def _gains_nothing(self, place: int) -> bool:
        """Whether a policy is nowhere better than the present one by more than a trifle."""
        now = self.current_place
        if now is None or now == place or not self.trade.on_front[now]:
            return False
        costs = ((cost, self.trade.costs[cost.name].value) for cost in self._costs)
        return not any(
            means[place] < means[now] and NOTABLE.is_met(cost, means[place], means[now])
            for cost, means in costs
        )

    @cached_property
    def _places(self) -> list[int]:  # type: ignore[override]
        others = [*self._plain, *when(self.current_place is not None, self.current_place or 0)]
        if not self._chance:
            return list(dict.fromkeys([*self._front, *others]))
        every = list(range(len(self.scenarios)))
        chances = np.nan_to_num(self._eligible(self._first, self._chance))
        likeliest = sorted(every, key=lambda place: (-chances[place], len(self.label(place))))[:2]
        return list(
            dict.fromkeys([*others, *likeliest, *self._winners(self._first, every).values()])
        )

    @cached_property
    def answers(self) -> Answers:  # type: ignore[override]
        """The few that are shown are played again, for longer."""
        n = self._method.sampling.n if self._chance else int(self.trade.n.max())
        shown = [self.scenarios[place] for place in self._places]
        return answer(shown, [*self._costs, *self._chances], self._method.with_n(n))

    def _winners(self, answers: Answers, places: Sequence[int]) -> dict[str, int]:
        """The best chance, and of those near it the least of each cost.

        A near-tie goes to the present policy, or else to the simplest.
        """
        order = sorted(
            range(len(places)),
            key=lambda n: (places[n] != self.current_place, len(self.label(places[n]))),
        )
        winners, running = {}, np.ones(len(places), bool)
        if self._chance and (chances := np.nan_to_num(self._eligible(answers, self._chance))).any():
            winners["best chance"] = places[max(order, key=lambda n: chances[n])]
            running = chances >= _NEARLY * chances.max()
        for cost in self._costs:
            means = np.where(running & (answers.arrival > 0), self._eligible(answers, cost), np.nan)
            if known := [n for n in order if not math.isnan(means[n])]:
                least = min(means[known])
                near = (n for n in known if not NOTABLE.is_met(cost, means[n], least))
                winners[superlative(cost.name)] = places[next(near)]
        return winners

    @cached_property
    def _best(self) -> dict[str, int]:
        return self._winners(self.answers, self._places)

    @property
    def _headings(self) -> list[str]:
        return list(self._policies.costs)

    def _tags(self) -> dict[int, list[str]]:
        tags = {p: [tag for tag, won in self._best.items() if won == p] for p in self._places}
        tags = {
            p: [_BEST] if len(some) == len(self._best) > 2 and not self._chance else some
            for p, some in tags.items()
        }
        if not (chance := self._chance):
            return tags
        kept = [p for p in tags if tags[p] or p in self._plain or p == self.current_place]
        for cost in self._costs:  # it is the least only of those with a good chance
            tag, values = superlative(cost.name), [self._value(cost.name, p) for p in kept]
            for place, value in zip(kept, values, strict=True):
                if any(v < value and NOTABLE.is_met(cost, value, v) for v in values):
                    others = [other for other in tags[place] if other != tag]
                    is_alone = tags[place] == [tag]
                    tags[place] = [_NEAR_BEST.format(tag)] if is_alone else others
        return {p: tags[p] for p in sorted(kept, key=lambda p: -self._value(chance.name, p))}

    @cached_property
    def _replays(self) -> list[Replay[TradeOff]]:
        is_checked = not self._chance and self._front
        return retraded(self.scenarios, self._costs, self._method) if is_checked else []

    @property
    def method_words(self) -> str:
        if self.is_exact:
            return super().method_words
        n, seed = self.answers.method.sampling.n, self.request.options["seed"]
        played = f"{n:,} {noun(self._rulebook)}s each, seed {seed}"
        count = len(self.scenarios)
        return f"The best of {count} policies; " * (count > 1) + f"{played}."

    def columns(self) -> Columns:
        trade, order, formulas = self.trade, self._order, self._policies.costs
        costs = {f"mean({formulas[k]})": cost.value[order] for k, cost in trade.costs.items()}
        costs |= {f"chance({m.name})": self._first.mean(m.name).value[order] for m in self._chances}
        figures = {"meets": trade.on_front[order], **costs, "arrived": trade.arrival[order]}
        return after_swept(self.swept_columns(order), figures)

    def verdict(self) -> str:
        if not self._best:
            return "No party arrives under any of these policies."
        aims: dict[int, list[str]] = {}
        for tag, place in self._best.items():
            is_chance = self._chance and tag == "best chance"
            words = f"best {measure_words(self._rulebook, self._chances[0])}" if is_chance else tag
            if is_chance or not self._chance or place != self._best.get("best chance"):
                aims.setdefault(place, []).append(f"the {words}")
        (best, won), *others = aims.items()
        lead, now = (*self._chances, *self._costs)[0], self.current_place
        aim = f"for {listed(won)}" if others or len(won) < 3 else "on every count"
        verb = "keep to" if best == now else "choose"
        first = f"{aim}, {verb} {self._quoted(best)}{self._against(best, lead, len(won) == 1)}."
        is_compared = (
            now is not None and now != best and self.answers.arrival[self._places.index(now)]
        )
        does = self._side_effects(now or 0, best, [lead]) if is_compared else ""
        rest = "; ".join(f"for {listed(some)}, choose {self._quoted(p)}" for p, some in others)
        rest = "at about that chance, " * bool(rest and self._chance) + rest
        surest = self.answers.arrival.max()
        is_unrivalled = best == now and not others and len(self.scenarios) > 1
        is_safe = bool(surest >= RELIABLE) and not (self._chance or self._from_here)
        is_too_easy = is_unrivalled and is_safe
        said = [
            self._now_words(best),
            self._from_here + first,
            f"That also {does}." * bool(does),
            f"At best only {percent(surest)} arrive." * bool(surest < RELIABLE),
            rest and f"{rest}.",
            _TOO_EASY * is_too_easy,
        ]
        return sentences(*map(titled, list(filter(None, said))[:3]))

    def _against(self, place: int, lead: Measure, is_alone: bool) -> str:
        """The leading figure, beside that of the present policy."""
        now, value = self.current_place, self._value(lead.name, place)
        unit = "" if is_alone or lead.is_share else f" {spaced(lead.name)}"
        if now is None or now == place or math.isnan(self._value(lead.name, now)):
            return f": {figure_words(lead, value)[0]}{unit}"
        new, old = figure_words(lead, value, self._value(lead.name, now))
        return f": {new}{unit}, against {old} for {self._quoted(now)}"

    def _outcomes(self) -> list[tuple[Reading, str]]:
        def changes(other: TradeOff) -> str:
            if not other.on_front.any():
                return "no party arrives"
            winners = {cost: self._best.get(superlative(cost.name)) for cost in self._costs}
            beaten = [
                c.name
                for c, place in winners.items()
                if place is not None and other.is_beaten(place, c)
            ]
            said = [
                f"{self._quoted(other.least(cost))} for the {superlative(cost)}" for cost in beaten
            ]
            return f"choose {', and '.join(said)}" * bool(said)

        return [(replay.reading, changes(replay.found)) for replay in self._replays]

    def body(self) -> list[DocumentBlock]:
        if self._chance:
            return [self._listing("policy", [row.label for row in self.rows()])]
        names = [
            f"{self._front.index(p) + 1}. {self.label(p)}"
            if p in self._front
            else f"({self.label(p)}: others do better)"
            for p in self._places
        ]
        return when(self._front, self._listing("policy", names)) if self._places else []

    def small_print(self) -> str:
        meanings = [
            f"“{titled(name)}” means {formula_words(formula)}."
            for name, formula in self._policies.costs.items()
            if sorted(name.split()) != sorted(formula.split("_"))
        ]
        return sentences(*meanings, self.method_words)

    def details(self) -> list[str]:
        front = (
            f"The numbered policies sum up the Pareto front: no other is better in all of "
            f"{listed(self._headings)}. Of those that are nearly alike, the simplest is shown. "
            "--format csv has them all."
        )
        bar = "A policy counts only if 99% as many arrive as under the surest."
        return [*when(not self._chance, front), bar, *super().details()]

    def charts(self) -> Charts:
        return {"tradeoff": self._chart}

    def _chart(self) -> Chart:
        plain = [place for place in self._plain if self.trade.arrival[place]]
        names = {place: self.label(place) for place in (*plain, *self._front)}
        return trade_offs(self.trade, names, plain, self._policies.costs)


class HeadlineAdvice(AdviceWithoutGoal):
    """For a game with no set-up for advice: what each way to play does to its headline figures.

    It advises only on a figure of which it knows the better end: a chance that was asked about,
    arriving, the time that takes, and any that the game lists under `more_is_better`.
    """

    @cached_property
    def _figures(self) -> list[Measure]:
        headline = self._rulebook.system.headline[:_MOST_FIGURES]
        return unique([*self._chances, *(measure_of(self._rulebook, name) for name in headline)])

    def _weigh(self, scenarios: Sequence[Scenario]) -> None:
        self.answers = answer(scenarios, self._figures, self._method)
        self._places = list(range(len(scenarios)))
        self._gaps: dict[tuple[int, int, str], bool] = {}

    @property
    def _headings(self) -> list[str]:
        return [measure.name for measure in self._figures if measure is not self._chance]

    def _direction(self, measure: Measure) -> int:
        """1 if more is better, -1 if less is, and 0 if the game does not say."""
        system = self._rulebook.system
        if measure is self._chance or measure.name in system.more_is_better:
            return 1
        is_journey = bool(system.fates) or not system.are_times_guessed
        return -1 if measure.is_time and is_journey else 0

    def _end(self, measure: Measure, sign: int) -> int | None:
        """The candidate with the most or the least. The present play wins a near-tie."""
        means = sign * self._eligible(self.answers, measure)
        if np.isnan(means).all():
            return None
        best, now = int(np.nanargmax(means)), self.current_place
        if now is not None and not math.isnan(means[now]):
            old, new = (self.answers.mean(measure.name)[place] for place in (now, best))
            is_worth_it = measure.is_share or NOTABLE.is_met(measure, old.value, new.value)
            if not (is_worth_it and (are_apart(old, new) or self._differ(now, best, measure))):
                return now
        tied = [place for place in self._places if same(means[place], means[best])]
        return min(tied, key=lambda p: len(self._settings(p).items() - self._current.items()))

    def _differ(self, one: int, other: int, measure: Measure) -> bool:
        """On the same dice, a far smaller gap can be told from luck."""
        if (key := (one, other, measure.name)) not in self._gaps and one != other:
            pairing = pairing_of(
                self.scenarios[one], self.scenarios[other], [measure], self._method
            )
            self._gaps[key] = pairing.differences[measure.name].is_clear
        return self._gaps.get(key, False)

    def _superlative(self, measure: Measure) -> str:
        if measure.is_share:
            return f"best {measure_words(self._rulebook, measure)}"
        return superlative(measure.name, self._direction(measure) > 0)

    @cached_property
    def _surest(self) -> int | None:
        """The candidate under which most arrive, if it is clearly surer than the present play."""
        arrival, now = self.answers.share(self.answers.arrival), self.current_place or 0
        best = int(arrival.value.argmax())
        return best if arrival.low[best] > arrival.high[now] + NOTABLE.chance else None

    def _tags(self) -> dict[int, list[str]]:
        tags: dict[int, list[str]] = {place: [] for place in self._places}
        kept = {self.current_place, self._surest}
        for measure in self._figures:
            sign = self._direction(measure)
            ends = [self._end(measure, end) for end in ([sign] if sign else [-1, 1])]
            kept.update(ends if measure is self._figures[0] else ends[:1])
            if sign and ends[0] is not None:
                is_chance = measure is self._chance
                tags[ends[0]].append("best chance" if is_chance else self._superlative(measure))
        if self._surest is not None:
            tags[self._surest].append("surest")
        lead = self._figures[0]
        means = np.nan_to_num(
            self.answers.mean(lead.name).value * -(self._direction(lead) or -1), nan=np.inf
        )
        order = sorted(tags, key=means.__getitem__) if self._has_choices else list(tags)
        return {place: tags[place] for place in order if place in kept or len(tags) <= _MOST_ROWS}

    @property
    def _has_choices(self) -> bool:
        return any(isinstance(self._rulebook.settings[name], Condition) for name in self.swept)

    def verdict(self) -> str:
        if not self.swept:
            return "You have set every choice. Leave one out to get advice on it."
        if len(self.scenarios) == 1 and (self._refused or self._hopeless):
            return f"Keep to {self._quoted(0)}: no other way to play gets the party there."
        if len(self.scenarios) == 1:
            return f"{titled(self._from_here + 'no choice makes any difference to this trip')}."
        said = self._choice_words() if self._has_choices else self._setting_words()
        first, *rest = filter(None, said)
        lead = self._figures[0]
        best = self._end(lead, sign) if (sign := self._direction(lead)) else None
        now = self._now_words(best) if best is not None else ""
        return sentences(*[*when(now, now), titled(self._from_here + first), *rest][:3])

    def _setting_words(self) -> list[str]:
        does = self._side_effects(0, len(self.scenarios) - 1, [])
        span = f"going from {self.label(0)} to {self.label(len(self.scenarios) - 1)}"
        settings = self._rulebook.settings.values()
        is_choiceless = not any(isinstance(setting, Condition) for setting in settings)
        return [
            f"{span} {does or 'changes little'}.",
            "The players have no choices to make in this game." * is_choiceless,
        ]

    def _choice_words(self) -> list[str]:
        lead, now = self._figures[0], self.current_place
        sign, what = self._direction(lead), subject(self._rulebook, lead)
        best, other = (self._end(lead, end) for end in (sign or 1, -(sign or 1)))
        if best is None or other is None:
            return ["no party arrives, however they play."]
        base = now if sign and now is not None and now != best else other
        if math.isnan(self._value(lead.name, base)):
            base = other
        new, old = figure_words(lead, *(self._value(lead.name, place) for place in (best, base)))
        riskier = self._riskier_words(best)
        if best == base or (riskier and base not in self._sure_places):
            if not riskier:
                first = f"the choices make no clear difference to {what}: {new}."
            else:
                verb = "keep to" if best == now else "choose"
                first = f"to be surest of arriving, {verb} {self._quoted(best)}: {new}"
                first += "." if lead.is_share else f" {spaced(lead.name)}."
            return [
                first,
                riskier or self._other_words(best),
                self._surest_words(best),
            ]
        does = self._side_effects(base, best, [lead])
        if not sign:
            low, high = f"{old} with {self._quoted(base)}", f"{new} with {self._quoted(best)}"
            first = f"{what} can be as low as {low}, and as high as {high}."
            return [first, f"The second also {does}." * bool(does), self._surest_words(None)]
        aim = f"for the {self._superlative(lead)}"
        if best == now:
            first = f"{aim}, keep to {self._quoted(best)}: {new}."
            more = self._other_words(best) or f"With {self._quoted(base)} it is {old}."
        else:
            against = f"{new}, against {old} for {self._quoted(base)}"
            first = f"{aim}, choose {self._quoted(best)}: {against}."
            more = f"That also {does}." * bool(does)
        return [first, more, self._surest_words(best) or self._riskier_words(best, True)]

    @cached_property
    def _sure_places(self) -> list[int]:
        """The candidates that can be advised, since enough arrive under them."""
        return np.flatnonzero(~np.isnan(self._eligible(self.answers, self._figures[0]))).tolist()

    def _riskier_words(self, best: int, only_if_better: bool = False) -> str:
        """Names a play that was passed over since too few arrive, if possible a tempting one."""
        lead, arrival = self._figures[0], self.answers.arrival
        best_value, means = self._value(lead.name, best), self.answers.mean(lead.name).value
        passed = [p for p in self._places if p not in self._sure_places and arrival[p]]
        better = [
            p
            for p in passed
            if self._direction(lead) * (means[p] - best_value) > 0
            and NOTABLE.is_met(lead, best_value, means[p])
        ]
        if places := better or when(not only_if_better, *passed):
            place = max(places, key=arrival.__getitem__)
            figure, share = figure_words(lead, means[place], best_value)[0], percent(arrival[place])
            link = "but" if better else "and"
            return f"With {self._quoted(place)} it is {figure}, {link} only {share} arrive."
        is_hopeless = self._hopeless and not only_if_better
        return "With some other ways to play, hardly any party arrives." * bool(is_hopeless)

    def _other_words(self, base: int) -> str:
        """What the play that most lowers some other figure does, against this one."""
        ends = {m: self._end(m, self._direction(m) or -1) for m in self._figures[1:]}
        gaps = {
            place: relative_change(self._value(m.name, base), self._value(m.name, place))
            for m, place in ends.items()
            if place is not None and place != base
        }
        place = max(gaps, key=gaps.__getitem__, default=base)
        does = self._side_effects(base, place, []) if gaps.get(place, 0) > WORTH_SAYING else ""
        return f"Changing to {self._quoted(place)} {does}." * bool(does)

    def _surest_words(self, best: int | None) -> str:
        if self._surest is None or self._surest == best:
            return ""
        share = percent(self.answers.arrival[self._surest])
        return f"The most parties arrive with {self._quoted(self._surest)}: {share}."

    @cached_property
    def _replays(self) -> list[Replay[int | None]]:
        """Under each reading: the best play, if it clearly beats the one that is advised."""
        lead = self._figures[0]
        sign = self._direction(lead)
        if not (sign and self._has_choices) or (leader := self._end(lead, sign)) is None:
            return []
        ranked = np.argsort(np.nan_to_num(-sign * self._eligible(self.answers, lead), nan=np.inf))
        places = list(dict.fromkeys([leader, *ranked[:_MOST_RIVALS].tolist()]))
        quick = quick_look(len(self.scenarios), self._method)

        def rival(others: Sequence[Scenario]) -> int | None:
            found = answer(others, [lead], quick)
            best = int(np.nan_to_num(sign * self._eligible(found, lead), nan=-np.inf).argmax())
            old, new = found.mean(lead.name)[0], found.mean(lead.name)[best]
            is_beaten = are_apart(old, new) and NOTABLE.is_met(lead, old.value, new.value)
            strands = found.arrival[0] < _NEARLY * found.arrival[best]
            return places[best] if is_beaten or strands else None

        rivals = [self.scenarios[place] for place in places]
        return replayed(rivals, rival, quick.sampling.n * len(rivals), quick.sampling.workers)

    def _outcomes(self) -> list[tuple[Reading, str]]:
        return [
            (r.reading, f"choose {self._quoted(r.found)}")
            for r in self._replays
            if r.found is not None
        ]

    def columns(self) -> Columns:
        means = {
            f"{'chance' if m is self._chance else 'mean'}({m.name})": self.answers.mean(
                m.name
            ).value
            for m in self._figures
        }
        arrival = self.answers.arrival
        figures = {"meets": reliable(arrival), **means, "arrived": arrival}
        return after_swept(self.swept_columns(self._places), figures)

    def body(self) -> list[DocumentBlock]:
        names = [
            row.label + " (as set)" * (row.is_current and row.label != verdicts.AS_SET)
            for row in self.rows()
        ]
        return [self._listing("play" if self._has_choices else "", names)]

    def small_print(self) -> str:
        goal = "For a goal of your own, add --minimize or --maximize."
        return sentences(super().small_print(), goal)

    def details(self) -> list[str]:
        hidden = len(self.scenarios) - len(self._tags())
        return [*when(hidden, f"{hidden} more plays are in --format csv."), *super().details()]

    def charts(self) -> Charts:
        return {"plays": self._chart}

    def _chart(self) -> Chart:
        shown = list(self._tags())
        names = list(map(self.label, shown))
        panels = [
            BarPanel(
                names,
                {"": mean},
                column(mean, m.is_share),
                x=Axis(measure_words(self._rulebook, m), m.is_share),
            )
            for m in self._figures[:4]
            for mean in [self.answers.mean(m.name).at(shown)]
        ]
        return Chart("What each way to play does", panels, caption=self.verdict())


def advice_for(
    request: Request,
    method: Method | Callable[[int], Method],
    chance: Measure | None = None,
    holds_typed: bool = False,
) -> AdviceWithoutGoal:
    """The advice that a game gives with no goal, on the user's own sweep or else on the trip.

    `method` may be a function of the number of journeys that suits so many candidates.
    """
    current = None if request.sweep.swept else request.scenario
    asked, advice = with_candidates(request, False, holds_typed), advice_of(request)
    default_n = first_look(asked)
    if isinstance(advice, Policies):  # those near the front get four times as many
        default_n = _SHOWN_N if chance else min(default_n, _SHOWN_N // 4)
    method = method if isinstance(method, Method) else method(default_n)
    if isinstance(advice, Ladder):
        asked = _lengthened(asked, advice, method, chance) if current else asked
        return LadderAdvice(asked, method, chance, current)
    return (ParetoFront if advice else HeadlineAdvice)(asked, method, chance, current)


def _lengthened(asked: Request, ladder: Ladder, method: Method, chance: Measure | None) -> Request:
    """A ladder of whole numbers goes on for as long as its last rung is still an easy one."""
    values = asked.sweep.swept[ladder.setting]
    top = values[-1] if isinstance(values[-1], tuple) else (values[-1],)
    if not all(type(value) is int for value in top):
        return asked
    measures = [*declared_figures(asked.rulebook, ladder.figures), *filter(None, [chance])]
    easy = list(ladder.rungs)[: len(ladder.rungs) // 2]
    quick = Method(replace(method.sampling, n=_SCOUTING_N))
    for step in range(1, _MORE_RUNGS + 1):
        last = answer(asked.sweep.scenarios[-1:], measures, quick)
        is_sure = chance and last.mean(chance.name).value[0] >= RELIABLE
        if not (is_sure or rungs(last, ladder)[0] in easy):
            break
        values = [*values, tuple(value + step for value in top)]
        asked = swept_over(asked, ladder.setting, values)
    return asked
