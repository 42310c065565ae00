"""What `advise` finds for a goal: the candidates ranked, and the verdict in words."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from simcore.analysis.advice import (
    Aim,
    Candidate,
    Ranking,
    distinct_plans,
    ranked,
    reranked,
    robustness_of_choice,
)
from simcore.analysis.goals import Goal, figures_of, share_at, taken_at
from simcore.analysis.robustness import Replay
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.compiler.measure import metric
from simcore.model.settings import written
from simcore.model.system import ARRIVED, Policies
from simcore.prose import listed
from simcore.questions.request import Request
from simcore.render import verdicts
from simcore.render.blocks import Block, Listing, sentences, when
from simcore.render.rounding import number, percent, rounded
from simcore.render.verdicts import among_arrivals, effects
from simcore.render.words import (
    SURVIVORS,
    formula_words,
    measure_words,
    settings_words,
    some_fail,
    survivors,
    with_arrival,
)
from simcore.results.figures import after_swept, swept_columns
from simcore.results.result import Columns, Study
from simcore.runtime.scenario import spelled
from simcore.stats.estimation import Method
from simcore.stats.paired import Robustness, paired
from simcore.stats.summary import Estimate, Estimates
from simcore.syntax.ast import FigureExpr


class Candidates(Study):
    def __init__(self, request: Request, goals: Sequence[Goal] = ()) -> None:
        super().__init__(request)
        self.swept = list(request.sweep.swept)
        self._plans = distinct_plans(request.sweep.scenarios, self.swept, goals)
        self.scenarios = [plan.scenario for plan in self._plans]
        elsewhere = [
            taken_at(f, s) for f in figures_of(goals) if f.settings for s in self.scenarios
        ]
        self.played = [*self.played, *elsewhere]

    @property
    def replays(self) -> Sequence[Replay[object]]:
        """What is found under each other reading."""
        raise NotImplementedError

    @property
    def reading_words(self) -> str:
        return verdicts.checked(self.replays, self.is_exact)

    def _settings(self, place: int) -> dict[str, object]:
        plan = self._plans[place]
        return {name: plan.scenario.given[name] for name in self.swept if name not in plan.idle}

    def name(self, place: int) -> str:
        """As it is typed."""
        return spelled(self._settings(place)) or "this trip"

    def label(self, place: int) -> str:
        """In words. Of the system's options, only those that are taken are named."""
        rulebook, held = self.request.rulebook, self.request.sweep.fixed
        advice, settings = rulebook.system.advice, self._settings(place)
        if not isinstance(advice, Policies):
            return settings_words(rulebook, settings) or "this trip"
        taken = {k: v for k, v in settings.items() if v is not False or k not in advice.candidates}
        holds_some = any(
            held.get(name, rulebook.usual[name])
            for name in advice.candidates
            if name not in self.swept
        )
        return settings_words(rulebook, taken) or (
            "no other options" if holds_some else advice.plain
        )

    def for_a_chart(self, text: str) -> str:
        places = range(len(self.scenarios))
        names = {self.name(p): f"“{self.label(p)}”" for p in places if self.name(p) in text}
        return verdicts.for_a_chart(text, self.replays, names)

    def cells(self, place: int) -> list[str]:
        settings = self._settings(place)
        return [written(settings[name]) if name in settings else "any" for name in self.swept]

    def swept_columns(self, places: Iterable[int]) -> Columns:
        return swept_columns(self.request, [self.scenarios[place] for place in places])

    @property
    def usual_place(self) -> int | None:
        """The candidate that leaves every swept setting as it usually is, if there is one."""
        usual = self.request.rulebook.usual
        places = range(len(self.scenarios))
        return next((p for p in places if self._settings(p).items() <= usual.items()), None)

    @property
    def folded_words(self) -> str:
        swept, plans = len(self.request.sweep.scenarios), len(self.scenarios)
        words = (
            f"The {swept:,} combinations make {plans:,} plans: some settings need others to matter."
        )
        return words * (plans < swept)


_SHOWN, _CHARTED, _MOST_NAMED = 10, 12, 3
#: On a chart, figures within this share of each other are a near-tie.
_NEAR_TIE = 0.05
#: The journeys played to find what the winner pays.
_PRICING_N = 20_000


class Advice(Candidates):
    def __init__(self, request: Request, aim: Aim, method: Method) -> None:
        super().__init__(request.by(method), aim.goals)
        self._aim, self._method = aim, method
        self.ranking = ranked(self.scenarios, aim, method)
        self._asked = figures_of(aim.goals)
        self._needs = listed([goal.text for goal in aim.requirements])
        self._counts = "meets it" if aim.requirements else "arrives often enough"
        self._any_fail = any(some_fail(c.arrival.value) for c in self.ranking.candidates)

    @property
    def best(self) -> dict[str, object] | None:
        """The swept settings of the winner as the rules are set, or None if none will do."""
        if not (winner := self.ranking.winner):
            return None
        return {name: column[0] for name, column in self.swept_columns([winner.place]).items()}

    @cached_property
    def replays(self) -> list[Replay[Ranking]]:
        return reranked(self.scenarios, self._aim, self.ranking, self._method)

    @property
    def method_words(self) -> str:
        most = max(candidate.n for candidate in self.ranking.candidates)
        closer = self._method.sampling.n < most < math.inf
        return super().method_words + f" Close calls got up to {most:,}." * closer

    def columns(self) -> Columns:
        candidates = self.ranking.candidates
        columns: Columns = {"meets": list(map(self.ranking.meets, candidates))}
        for asked in self._asked:
            columns[str(asked)] = [c.figures[asked].value for c in candidates]
        if self._any_fail:
            columns["arrived"] = [c.arrival.value for c in candidates]
        return after_swept(self.swept_columns(c.place for c in candidates), columns)

    def _is_share(self, asked: FigureExpr) -> bool:
        return self._asked[asked].is_share and not share_at(asked)

    def _figure(self, candidate: Candidate, asked: FigureExpr) -> str:
        estimate = candidate.figures[asked]
        return (
            number(estimate.value) if share_at(asked) else rounded(estimate, self._is_share(asked))
        )

    def _figures(self, candidate: Candidate) -> str:
        objective = self._aim.objective
        is_named = self.ranking.winner and objective and [objective.formula.tree] == [*self._asked]
        figures = [
            f"{asked} is " * (not is_named) + self._figure(candidate, asked)
            for asked in self._asked
        ]
        arrival = candidate.arrival.value
        return listed(figures + when(some_fail(arrival), f"{percent(arrival)} arrive"))

    def verdict(self) -> str:
        turn = self.turn()
        holds = when(self.replays and not turn, "No other reading of the rules turns that.")
        return sentences(turn or self._as_set(), *holds, self._doubts(), self._price)

    def _as_set(self, is_choice: bool = True) -> str:
        ranking, objective, needs = self.ranking, self._aim.objective, self._needs
        best, figures = self.name(ranking.candidates[0].place), self._figures(ranking.candidates[0])
        figures = f": {figures}." if figures else "."
        if not ranking.winner and objective and ranking.meets(ranking.candidates[0]):
            nearest = f"The nearest is {best}{figures}"
            return f"No candidate has a {objective.text}: too few arrive. {nearest}"
        if not ranking.winner:
            least = ranking.least_arrival
            arrives = when(least and self._any_fail, f"at least {percent(least)} arriving")
            asked = " with ".join([*when(needs, needs), *arrives])
            return f"No candidate meets the requirement: {asked}. The nearest is {best}{figures}"
        if not objective:
            meeting = f"{sum(map(ranking.meets, ranking.candidates))} of {len(self.scenarios)}"
            return f"{meeting} candidates meet {needs}, such as {best}{figures}"
        most = f"the {'highest' if self._aim.maximize else 'lowest'} {objective.text}"
        reason = f"{most} with {needs}" if needs else most
        return (
            f"Choose {best}, for {reason}{figures}"
            if is_choice
            else f"{best} has {reason}{figures}"
        )

    def _doubts(self) -> str:
        ranking = self.ranking
        close = ranking.close_calls()
        unsure = [self.name(c.place) for c in close if ranking.is_open(c)][:3]
        rivals = [
            self.name(c.place) for c in close if c is not ranking.winner and not ranking.is_open(c)
        ]
        return sentences(
            *when(
                unsure, f"Whether {' or '.join(unsure)} {self._counts} is still too close to call."
            ),
            *when(
                rivals,
                f"Between that and {'; or '.join(rivals[:2])}, it is still too close to call.",
            ),
        )

    def turn(self) -> str:
        turns = [
            (replay, robustness_of_choice(self.ranking, replay.found)) for replay in self.replays
        ]
        said = verdicts.grouped(
            (replay.reading, self._under(replay.found, turn))
            for replay, turn in turns
            if turn is not Robustness.HOLDS
        )
        if not said:
            return ""
        is_sure = any(turn.is_clear for _, turn in turns)
        lead = f"It {verdicts.DEPENDS}." if is_sure else "It may depend on how the rules are read."
        as_set = self._as_set(is_choice=False).replace("No candidate", "no candidate", 1)
        return sentences(lead, f"As they are set, {as_set}", *said, self._safe_choice())

    def _under(self, other: Ranking, turn: Robustness) -> str:
        """What becomes of the verdict under another reading."""
        usual, rival = self.ranking.winner, other.winner
        was, now = self.ranking.by_place, other.by_place
        if not (usual and other.has_objective):
            moved = [
                c for c in other.candidates if other.meets(c) != self.ranking.meets(was[c.place])
            ]
            said = [
                f"{self.name(c.place)} {'meets it' if other.meets(c) else 'falls short'}"
                for c in moved[:_MOST_NAMED]
            ]
            more = len(moved) - len(said)
            return listed([*said, *when(more, f"{more} more change")])
        name, stands = self.name(usual.place), other.meets(now[usual.place])
        if turn is Robustness.UNSETTLED:
            doubt = f"beats {self.name(rival.place)}" if rival and stands else self._counts
            return f"whether {name} {doubt} is too close to call"
        if not rival:
            return "no candidate will do"
        why = "falls short" if other.arrives(now[usual.place]) else "leaves too many on the road"
        return f"{self.name(rival.place)} is best" + f", and {name} {why}" * (not stands)

    def _safe_choice(self) -> str:
        """The best candidate that meets the requirements however the rules are read."""
        rankings = [self.ranking, *(replay.found for replay in self.replays)]
        meeting = [{c.place for c in r.candidates if r.meets(c)} for r in rankings]
        always = [c for c in self.ranking.candidates if all(c.place in some for some in meeting)]
        if not (self._needs and always):
            return ""
        return f"Under every reading, {self.name(always[0].place)} meets the requirement."

    @cached_property
    def _price(self) -> str:
        """What the winner does to the other headline metrics, against the obvious other plan."""
        ranking, rulebook, usual = self.ranking, self.request.rulebook, self.usual_place
        if not ranking.winner or len(self.scenarios) < 2:
            return ""
        winner, other = ranking.winner.place, ranking.candidates[1].place
        against = f"the next in the list ({self.name(other)})"
        if usual is not None and usual != winner and ranking.by_place[usual].arrival.value:
            other, against = usual, f"the usual plan ({self.label(usual)})"
        names = [
            name
            for name in dict.fromkeys([ARRIVED, *rulebook.system.headline])
            if FigureExpr("mean", name) not in self._asked
        ]
        measures = [metric(rulebook, name) for name in names]
        method = Method(replace(self._method.sampling, n=_PRICING_N))
        (pairing,), _ = paired(self.scenarios[other], [self.scenarios[winner]], measures, method)
        does = effects(measures, pairing) or "changes no other headline metric clearly"
        who = self.name(winner) if len(self.swept) == 1 else "the winner"
        return f"Against {against}, {who} {does}{among_arrivals(pairing)}."

    def _cost(self, candidate: Candidate) -> str:
        """How the objective changes if this is chosen in place of the best."""
        assert self._aim.objective
        change = candidate.cost.value - self.ranking.candidates[0].cost.value
        change, half = -change if self._aim.maximize else change, candidate.cost.half_width
        estimate = Estimate(change, change - half, change + half)
        return rounded(estimate, self._aim.objective.is_share, "+")

    def body(self) -> list[Block]:
        ranking, objective, fails = self.ranking, self._aim.objective, self._any_fail
        rows = [
            [
                *self.cells(c.place),
                "too few arrive"
                if not ranking.arrives(c)
                else ("yes" if c.passes else "no") + ("?" if ranking.is_open(c) else ""),
                *(self._figure(c, asked) for asked in self._asked),
                *([self._cost(c) if rank else ""] if objective else []),
                *when(fails, percent(c.arrival.value)),
            ]
            for rank, c in enumerate(ranking.candidates[:_SHOWN])
        ]
        cost = [f"change in {objective.text}"] if objective else []
        header = [*self.swept, "meets", *map(str, self._asked), *cost, *when(fails, "arrive")]
        return [Listing(header, rows, len(self.swept) + 1)]

    def small_print(self) -> str:
        hidden, least = len(self.ranking.candidates) - _SHOWN, self.ranking.least_arrival
        return sentences(
            *when(hidden > 0, f"{hidden:,} more are in --format csv."),
            self.folded_words,
            *when(self._any_fail, SURVIVORS),
            *when(self._any_fail and least, f"A candidate counts only if {percent(least)} arrive."),
            self.method_words,
            self.reading_words,
            *self.request.assumptions,
        )

    def charts(self) -> Charts:
        return {"candidates": self._chart} if self._asked else {}

    def _charted(self) -> list[Candidate]:
        """Of many, the best few that are no near-tie, and the usual plan to judge them by."""
        shown = self.ranking.candidates
        if len(shown) <= _CHARTED:
            return shown
        kept = shown[:1]
        for candidate in shown[1:]:
            pairs = ((c.value, kept[-1].figures[f].value) for f, c in candidate.figures.items())
            if not all(math.isclose(*pair, rel_tol=_NEAR_TIE) for pair in pairs):
                kept.append(candidate)
        places = {self.usual_place, *(candidate.place for candidate in kept[: _CHARTED - 1])}
        return [candidate for candidate in shown if candidate.place in places]

    def _chart(self) -> Chart:
        shown = self._charted()
        names = [self.label(c.place) + " (fails)" * (not self.ranking.meets(c)) for c in shown]
        turning = [r for r in self.replays if robustness_of_choice(self.ranking, r.found).is_clear][
            :2
        ]
        rankings = {verdicts.AS_SET if turning else "": self.ranking}
        rankings |= {verdicts.label(replay.reading): replay.found for replay in turning}
        panels = []
        for asked in self._asked:
            sets = {
                name: Estimates.stacked(found[c.place].figures[asked] for c in shown)
                for name, ranking in rankings.items()
                for found in [ranking.by_place]
            }
            texts = [
                with_arrival(self._figure(c, asked), c.arrival.value) for c in shown if not turning
            ]
            x = Axis(self._in_words(asked), self._is_share(asked), marks=self._bars_set(asked))
            panels.append(BarPanel(names, sets, texts, x=x))
        least = min(r.by_place[c.place].arrival.value for r in rankings.values() for c in shown)
        caption = sentences(
            self.for_a_chart(sentences(self.turn() or self._as_set(), self._price)),
            "Near-ties and those far behind are left out." * (len(shown) < len(self.scenarios)),
            survivors(least),
        )
        size = (6.4 + 1.6 * bool(turning), 1.2 + (0.18 + 0.14 * len(rankings)) * max(len(names), 3))
        return Chart("The candidates, best first", panels, size, caption=caption)

    def _in_words(self, asked: FigureExpr) -> str:
        rulebook = self.request.rulebook
        words = measure_words(rulebook, self._asked[asked])
        if share_at(asked):
            words = f"{formula_words(asked.of)} that {asked.kind[1:]}% keep within"
        at = settings_words(rulebook, rulebook.parsed(dict(asked.settings)))
        return words + f", with {at}" * bool(at)

    def _bars_set(self, asked: FigureExpr) -> list[tuple[float, str]]:
        bounds = (goal.bound_on(asked) for goal in self._aim.requirements)
        return [(bound, "required") for bound in bounds if bound is not None]
