"""What `advise` finds for a goal: the candidates ranked, and the verdict in words."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from simcore.analysis.advice import (
    RELIABLE,
    Candidate,
    Criteria,
    Plan,
    Ranking,
    choices_ahead,
    distinct_plans,
    ranked,
    reranked,
    robustness_of_choice,
)
from simcore.analysis.goals import Goal, figures_of, share_at, taken_at
from simcore.analysis.robustness import Replay, culprit, playable
from simcore.charts.chart import Axis, BarPanel, Chart, Charts
from simcore.compiler.measure import Measure, metric
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition, written
from simcore.model.system import ARRIVED, Policies, Reading
from simcore.prose import listed, spaced, titled
from simcore.questions.request import Request
from simcore.questions.wanted import unique
from simcore.render import verdicts
from simcore.render.blocks import DocumentBlock, Listing, sentences, when
from simcore.render.rounding import number, percent, rounded
from simcore.render.verdicts import AS_SET, relative_change
from simcore.render.words import (
    SURVIVORS,
    formula_words,
    measure_words,
    setting_words,
    settings_words,
    some_fail,
    survivors,
    with_arrival,
)
from simcore.results.figures import after_swept, swept_columns
from simcore.results.result import CheckedStudy, Columns
from simcore.runtime.runner import Sampling
from simcore.runtime.scenario import Scenario, spelled
from simcore.stats.estimation import Method, answer
from simcore.stats.paired import Robustness, pairing_of
from simcore.stats.summary import Estimate, Estimates
from simcore.syntax.ast import FigureExpr


class Candidates(CheckedStudy):
    """What the answers of `advise` share: the candidates, their names, and the other readings."""

    _public: tuple[str, ...] = ("readings",)

    def __init__(
        self, request: Request, goals: Sequence[Goal] = (), current: Scenario | None = None
    ) -> None:
        """`current` is the trip as it is set, where the candidates were not the user's own."""
        super().__init__(request)
        self.swept = list(request.sweep.swept)
        self._current = current.chosen if current else request.rulebook.default_values
        self._as_typed = request.alone(current) if current else request
        self._refused: dict[str, InputError] = {}
        self._goals, self._hopeless, self._are_automatic = goals, 0, current is not None
        self._plans = self._played(request.sweep.scenarios)
        self.scenarios = [plan.scenario for plan in self._plans]
        elsewhere = [
            taken_at(f, s) for f in figures_of(goals) if f.settings for s in self.scenarios
        ]
        self.played = [*self.played, *elsewhere]

    def _weigh(self, scenarios: Sequence[Scenario]) -> None:
        """Play the candidates, and keep what is found."""
        raise NotImplementedError

    def _played(self, scenarios: Sequence[Scenario]) -> list[Plan]:
        """A candidate that cannot be played is left out if it was our idea, and else named."""

        def play(some: Sequence[Scenario]) -> list[Plan]:
            plans = distinct_plans(some, self.swept, self._goals)
            self._weigh([plan.scenario for plan in plans])
            return plans

        names = [spelled({name: s.given[name] for name in self.swept}) for s in scenarios]
        if self._are_automatic and not self.request.rulebook.system.advice:
            as_typed = self._as_typed.scenario
            length = [metric(as_typed.rulebook, as_typed.rulebook.system.length)]
            plans, refused = playable(
                scenarios, as_typed, length, lambda some: play(self._hopeful(some))
            )
            self._refused = {names[place]: error for place, error in refused.items()}
            return plans
        try:
            return play(scenarios)
        except InputError as error:
            if len(scenarios) > 1:
                error.args = (f"{names[culprit([[s] for s in scenarios], play)]}: {error}",)
            raise

    def _hopeful(self, scenarios: Sequence[Scenario]) -> Sequence[Scenario]:
        """Without those that hardly ever arrive, which are also by far the slowest to play."""
        rulebook = self.request.rulebook
        choices = [name for name in self.swept if isinstance(rulebook.settings[name], Condition)]
        if not (choices and rulebook.system.fates):
            return scenarios
        arrival = answer(scenarios, [], Method(Sampling(_TRIAL_N, workers=1))).arrival
        now = self._current.items()
        kept = [
            scenario
            for scenario, share in zip(scenarios, arrival, strict=True)
            if share >= _HOPELESS
            or arrival.max() < 0.5
            or all((k, scenario.given[k]) in now for k in self.swept)
        ]
        self._hopeless = len(scenarios) - len(kept)
        return kept

    @cached_property
    def notes(self) -> Sequence[str]:
        unasked = (
            verdicts.unused_notes(self.request.sweep.swept, self.played)
            if self._are_automatic
            else []
        )
        notes = [note for note in super().notes if note not in unasked]
        return [*notes, *verdicts.refusal_notes(self._refused)]

    @property
    def command(self) -> str:
        return self._as_typed.command

    def small_print(self) -> str:
        return sentences(self.method_words, self._holds_words)

    def details(self) -> list[str]:
        swept, plans = len(self.request.sweep.scenarios), len(self.scenarios)
        swept -= len(self._refused) + self._hopeless
        hopeless = f"Ways to play that are left out, as hardly any party arrives: {self._hopeless}."
        folded = f"The {swept:,} combinations make {plans:,} plans: some settings need others."
        how = verdicts.how_to_play(self.readings)
        return [
            *when(plans < swept, folded),
            *when(self._hopeless, hopeless),
            *how,
            *super().details(),
        ]

    @property
    def _from_here(self) -> str:
        return "From here, " * bool(self.scenarios[0].from_)

    def _now_words(self, place: int) -> str:
        """For a journey under way: what a candidate answers to the choices of the coming round."""
        if not self._from_here:
            return ""
        answers = choices_ahead(self.scenarios[place]).now
        defaults = choices_ahead(self.scenarios[self.current_place or 0]).now
        said = _orders(
            {k: it for k, it in answers.items() if k in self.swept or it != defaults.get(k)}
        )
        return f"What to do now: {said}." * bool(said)

    def _settings(self, place: int) -> dict[str, object]:
        plan = self._plans[place]
        return {name: plan.scenario.given[name] for name in self.swept if name not in plan.unused}

    def name(self, place: int) -> str:
        """As it is typed, unless it is a mix of choices that the user never typed."""
        if self._are_automatic and len(self.swept) > 1:
            return self._quoted(place)
        return spelled(self._settings(place)) or "this trip"

    def label(self, place: int) -> str:
        """In words. Where there are many settings, only those that stand out are named."""
        rulebook, held = self.request.rulebook, self.request.sweep.fixed
        advice, settings = rulebook.system.advice, self._settings(place)
        if not isinstance(advice, Policies):
            words = {name: _play_words(rulebook, name, value) for name, value in settings.items()}
            if len(whole := ", ".join(words.values())) <= _LONGEST_LABEL or not self._are_automatic:
                return whole or "this trip"
            changed = (words[k] for k, value in settings.items() if value != self._current[k])
            return ", ".join(changed) or AS_SET

        def is_plain(name: str, value: object) -> bool:
            is_first = written(value) == written(advice.candidates[name][0])
            return value is False or (is_first and advice.plain != Policies.plain)

        taken = [
            advice.names.get((name, written(value))) or setting_words(rulebook, name, value)
            for name, value in settings.items()
            if name not in advice.candidates or not is_plain(name, value)
        ]
        others = (name for name in advice.candidates if name not in self.swept)
        holds_some = any(not is_plain(n, held.get(n, rulebook.default_values[n])) for n in others)
        return ", ".join(taken) or ("no other options" if holds_some else advice.plain)

    def _quoted(self, place: int) -> str:
        return "the present play" if self.label(place) == AS_SET else f"“{self.label(place)}”"

    def cells(self, place: int) -> list[str]:
        settings = self._settings(place)
        return [written(settings[name]) if name in settings else "any" for name in self.swept]

    def swept_columns(self, places: Iterable[int]) -> Columns:
        return swept_columns(self.request, [self.scenarios[place] for place in places])

    @cached_property
    def current_place(self) -> int | None:
        """The candidate that leaves every swept setting as it is, if there is one."""
        places, now = range(len(self.scenarios)), self._current.items()
        return next((p for p in places if self._settings(p).items() <= now), None)

    def _side_effects(self, base: int, other: int, said: Sequence[Measure]) -> str:
        """What else one candidate does against another: its largest changes in any metric."""
        rulebook = self.request.rulebook
        every = [metric(rulebook, name) for name in rulebook.metrics]
        sampling = Sampling(_SIDE_EFFECTS_N, self.request.options.get("seed", 0), workers=1)
        sides = self.scenarios[base], self.scenarios[other]
        pairing = pairing_of(*sides, unique([*every, *said]), Method(sampling))
        rest = [measure for measure in every if measure.name not in {m.name for m in said}]
        headline = [m for m in rest if m.name in (ARRIVED, *rulebook.system.headline)]
        moved = verdicts.notable(headline, pairing)
        first = [m for m in moved if m.name in (ARRIVED, rulebook.system.length)]
        found = pairing.differences
        big = [
            m
            for m in moved
            if relative_change(found[m.name].base, found[m.name].value) > WORTH_SAYING
        ]
        # The rest of the verdict is praise, so what gets worse comes first.
        welcome, big = rulebook.system.more_is_better, verdicts.largest_first(big, pairing)
        worse = [m for m in big if (found[m.name].change.sign > 0) != (m.name in welcome)]
        main = unique([*first, *worse, *big])[:2]
        more = verdicts.side_effects(rest, pairing, [*said, *main])
        return verdicts.changes_words(rulebook, [*main, *more][: verdicts.MOST_NAMED], pairing)


def _orders(answers: Mapping[str, bool | str]) -> str:
    """Such as "rush and set pace to fast, and do not scout or hunt"."""
    yes = [
        spaced(choice) if answer is True else f"set {spaced(choice)} to {spaced(answer)}"
        for choice, answer in answers.items()
        if answer is not False
    ]
    no = listed([spaced(choice) for choice, answer in answers.items() if answer is False], "or")
    return ", and ".join(filter(None, [listed(yes), no and f"do not {no}"]))


def _play_words(rulebook: Rulebook, name: str, value: object) -> str:
    """Such as "always rush", "pace: fast" or "cover 2"."""
    if isinstance(rulebook.settings[name], Condition) and isinstance(value, bool):
        return f"{'always' if value else 'never'} {spaced(name)}"
    if isinstance(rulebook.settings[name], Condition) and isinstance(value, str):
        return f"{spaced(name)}: {spaced(value)}"
    return setting_words(rulebook, name, value)


_SHOWN, _CHARTED, _LONGEST_LABEL = 10, 12, 32
#: On a chart, figures within this share of each other are a near-tie.
_NEAR_TIE = 0.05
#: The journeys played to find what else the winner does.
_SIDE_EFFECTS_N = 20_000
#: The least `relative_change` of a headline figure that is named as a side effect.
WORTH_SAYING = 0.15
#: A way to play is left out if less than this share of so many journeys arrive.
_TRIAL_N, _HOPELESS = 100, 0.1


class Advice(Candidates):
    _public = ("best",)

    def __init__(
        self, request: Request, criteria: Criteria, method: Method, current: Scenario | None = None
    ) -> None:
        self._criteria, self._method = criteria, method
        super().__init__(request.by(method), criteria.goals, current)
        self._asked = figures_of(criteria.goals)
        self._needs = "the requirement" + "s" * (len(criteria.requirements) > 1)
        self._counts = f"meets {self._needs}" if criteria.requirements else "arrives often enough"
        self._any_fail = any(some_fail(c.arrival.value) for c in self.ranking.candidates)

    def _weigh(self, scenarios: Sequence[Scenario]) -> None:
        self.ranking = ranked(scenarios, self._criteria, self._method)

    @property
    def best(self) -> dict[str, object] | None:
        """The swept settings of the winner as the rules are set, or None if none will do."""
        if not (winner := self.ranking.winner):
            return None
        return {name: column[0] for name, column in self.swept_columns([winner.place]).items()}

    @cached_property
    def _replays(self) -> list[Replay[Ranking]]:
        return reranked(self.scenarios, self._criteria, self.ranking, self._method)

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
        """Such as "mean days is 7.1 and 83% arrive"."""
        figures = [
            "the " * self._is_share(asked)
            + f"{self._in_words(asked)} is {self._short(candidate, asked)}"
            for asked in self._asked
        ]
        arrival = candidate.arrival.value
        is_said = any(measure.name == ARRIVED for measure in self._asked.values())
        return listed(
            figures + when(arrival < RELIABLE and not is_said, f"{percent(arrival)} arrive")
        )

    def _short(self, candidate: Candidate, asked: FigureExpr) -> str:
        """With digits enough to tell it from any bound that is set on it."""
        value = candidate.figures[asked].value
        if share_at(asked) or not math.isfinite(value):
            return number(value)
        bounds = [bound for bound, _ in self._bounds_on(asked)]
        return verdicts.figure_words(self._asked[asked], value, *bounds[:1])[0]

    def verdict(self) -> str:
        answer, winner = titled(self._from_here + self._answer()), self.ranking.winner
        if not winner:
            return sentences(answer, self._close_call())
        said = self._now_words(winner.place), answer, self._close_call(), self._side_effect_words
        return sentences(*list(filter(None, said))[:3])

    def _answer(self) -> str:
        ranking, criteria, first = self.ranking, self._criteria, self.ranking.candidates[0]
        best, figures, objective = self.name(first.place), self._figures(first), criteria.objective
        figures = f": {figures}." if figures else "."
        if not ranking.winner and objective and ranking.meets(first):
            nearest = f"The nearest is {best}{figures}"
            return f"no candidate has a {objective.text}: too few arrive. {nearest}"
        if not ranking.winner:
            bar = f"gets {percent(ranking.least_arrival)} of parties there"
            is_bar = ranking.least_arrival and any(c.passes for c in ranking.candidates)
            needs = [*when(criteria.requirements, self._counts), *when(is_bar, bar)]
            return f"no candidate {listed(needs)}. The nearest is {best}{figures}"
        if not objective:
            count, total = sum(map(ranking.meets, ranking.candidates)), len(self.scenarios)
            if total == 1:
                return f"this trip {self._counts}{figures}"
            who = f"only {best} {self._counts}"
            many = f"{count} of {total} candidates meet {self._needs}, such as {best}"
            return (who if count == 1 else many) + figures
        most, tree = "highest" if criteria.maximize else "lowest", objective.formula.tree
        meeting = f" that {self._counts}" * bool(criteria.requirements)
        if [tree] != [*self._asked] or not isinstance(tree, FigureExpr):
            what = self._in_words(tree) if isinstance(tree, FigureExpr) else objective.text
            return f"choose {best}, for the {most} {formula_words(what)}{meeting}{figures}"
        arrival = first.arrival.value
        arrive = f", and {percent(arrival)} arrive" * (arrival < RELIABLE and tree.of != ARRIVED)
        what = f"the {most} {self._in_words(tree)}"
        if (
            tree.kind == "mean"
            and tree.of.isidentifier()
            and not (tree.settings or self._is_share(tree))
        ):
            what = f"the {verdicts.superlative(tree.of, criteria.maximize)}"
        return f"choose {best}, for {what}{meeting}: {self._short(first, tree)}{arrive}."

    def _close_call(self) -> str:
        """The first thing that more journeys could change."""
        ranking, close = self.ranking, self.ranking.close_calls()
        cost = ranking.candidates[0].cost
        if math.isfinite(cost.value) and math.isnan(cost.half_width):
            return "A few rare journeys weigh so much in that mean that other dice may change this."
        if unsure := [self.name(c.place) for c in close if ranking.is_open(c)][:2]:
            return f"Whether {' or '.join(unsure)} {self._counts} is too close to call."
        rivals = [self.name(c.place) for c in close if c is not ranking.winner][:2]
        return f"Between that and {'; or '.join(rivals)}, it is too close to call." * bool(rivals)

    def _outcomes(self) -> list[tuple[Reading, str]]:
        found = [(r, robustness_of_choice(self.ranking, r.found)) for r in self._replays]
        found.sort(key=lambda pair: not pair[1].is_clear)
        return [
            (r.reading, self._under(r.found, it)) for r, it in found if it is not Robustness.HOLDS
        ]

    def turn(self) -> str:
        lines = super().turn()
        return "\n".join(filter(None, [lines, lines and self._safe_choice()]))

    def _under(self, other: Ranking, outcome: Robustness) -> str:
        """What becomes of the verdict under another reading."""
        winner, rival = self.ranking.winner, other.winner
        was, now = self.ranking.by_place, other.by_place
        if not (winner and other.has_objective):
            moved = [
                c for c in other.candidates if other.meets(c) != self.ranking.meets(was[c.place])
            ]
            said = [
                f"{self.name(c.place)} {'meets it' if other.meets(c) else 'falls short'}"
                for c in moved[: verdicts.MOST_NAMED]
            ]
            more = len(moved) - len(said)
            return listed([*said, *when(more, f"{more} more change")])
        name, stands = self.name(winner.place), other.meets(now[winner.place])
        if outcome is Robustness.UNSETTLED:
            claim = f"beats {self.name(rival.place)}" if rival and stands else self._counts
            return f"whether {name} {claim} is too close to call"
        if not rival:
            return "no candidate will do"
        why = "falls short" if other.arrives(now[winner.place]) else "leaves too many on the road"
        return f"choose {self.name(rival.place)}" + f", since {name} {why}" * (not stands)

    def _safe_choice(self) -> str:
        """The best candidate that meets the requirements however the rules are read."""
        rankings = [self.ranking, *(replay.found for replay in self._replays)]
        meeting = [{c.place for c in r.candidates if r.meets(c)} for r in rankings]
        always = [c for c in self.ranking.candidates if all(c.place in some for some in meeting)]
        if not (self._criteria.requirements and always):
            return ""
        return f"Under every reading, {self.name(always[0].place)} {self._counts}."

    @cached_property
    def _side_effect_words(self) -> str:
        """What else the winner does, against the usual plan or else the runner-up."""
        ranking, current = self.ranking, self.current_place
        if not (ranking.winner and ranking.has_objective) or len(self.scenarios) < 2:
            return ""
        winner, other = ranking.winner.place, ranking.candidates[1].place
        against = self.name(other)
        if current is not None and current != winner and ranking.by_place[current].arrival.value:
            other, against = (
                current,
                "the usual plan" + f" ({self.label(current)})" * (self.label(current) != AS_SET),
            )
        does = self._side_effects(other, winner, list(self._asked.values()))
        return f"Against {against}, it {does}." * bool(does)

    def _cost(self, candidate: Candidate) -> str:
        """How the objective changes if this is chosen in place of the best."""
        assert self._criteria.objective
        change = candidate.cost.value - self.ranking.candidates[0].cost.value
        change, half = -change if self._criteria.maximize else change, candidate.cost.half_width
        estimate = Estimate(change, change - half, change + half)
        return rounded(estimate, self._criteria.objective.is_share, "+")

    def body(self) -> list[DocumentBlock]:
        ranking, objective, fails = self.ranking, self._criteria.objective, self._any_fail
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
        ranking = self.ranking
        is_barred = any(c.passes and not ranking.arrives(c) for c in ranking.candidates)
        bar = f"To count, {percent(ranking.least_arrival)} must arrive."
        return sentences(*when(is_barred, bar), super().small_print())

    def details(self) -> list[str]:
        hidden = len(self.ranking.candidates) - _SHOWN
        own_bar = 'To set your own bar for arriving, add --require "chance(arrived) >= 0.8".'
        return [
            *when(hidden > 0, f"{hidden:,} more candidates are in --format csv."),
            *when(self._any_fail, SURVIVORS),
            *when(self._any_fail and self.ranking.least_arrival, own_bar),
            *super().details(),
        ]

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
        places = {self.current_place, *(candidate.place for candidate in kept[: _CHARTED - 1])}
        return [candidate for candidate in shown if candidate.place in places]

    def _chart(self) -> Chart:
        shown = self._charted()
        names = [self.label(c.place) + " (fails)" * (not self.ranking.meets(c)) for c in shown]
        reversing = [
            r for r in self._replays if robustness_of_choice(self.ranking, r.found).is_clear
        ][:2]
        rankings = {verdicts.AS_SET if reversing else "": self.ranking}
        rankings |= {verdicts.label(replay.reading): replay.found for replay in reversing}
        panels = []
        for asked in self._asked:
            sets = {
                name: Estimates.stacked(found[c.place].figures[asked] for c in shown)
                for name, ranking in rankings.items()
                for found in [ranking.by_place]
            }
            labels = [
                with_arrival(self._figure(c, asked), c.arrival.value)
                for c in shown
                if not reversing
            ]
            x = Axis(self._in_words(asked), self._is_share(asked), marks=self._bounds_on(asked))
            panels.append(BarPanel(names, sets, labels, x=x))
        least = min(r.by_place[c.place].arrival.value for r in rankings.values() for c in shown)
        caption = sentences(
            self._for_a_chart(self.verdict()),
            "Near-ties and those far behind are left out." * (len(shown) < len(self.scenarios)),
        )
        return Chart(
            "The candidates, best first", panels, subtitle=survivors(least), caption=caption
        )

    def _changed_by(self, chart: Chart) -> list[str]:
        return self._for_a_chart(self.turn()).splitlines()

    def _for_a_chart(self, text: str) -> str:
        """With each candidate in words, and not as it is typed."""
        words = {self.name(place): self._quoted(place) for place in range(len(self.scenarios))}
        typed = sorted((name for name in words if name in text), key=len, reverse=True)
        pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, typed))})(?!\w)"
        return re.sub(pattern, lambda found: words[found[0]], text) if typed else text

    def _in_words(self, asked: FigureExpr) -> str:
        rulebook = self.request.rulebook
        words = measure_words(rulebook, self._asked[asked])
        if share_at(asked):
            words = f"{formula_words(asked.of)} that {asked.kind[1:]}% keep within"
        at = settings_words(rulebook, rulebook.parse_settings(dict(asked.settings)))
        return words + f", with {at}" * bool(at)

    def _bounds_on(self, asked: FigureExpr) -> list[tuple[float, str]]:
        bounds = (goal.bound_on(asked) for goal in self._criteria.requirements)
        return [(bound, "required") for bound in bounds if bound is not None]
