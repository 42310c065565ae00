"""How should the players choose, roll by roll and day by day?"""

from dataclasses import replace
from functools import cached_property

from simcore.analysis.robustness import Replay
from simcore.analysis.strategy.advice import AdvisedPlay, Outcome
from simcore.charts.chart import Axis, BarPanel, Chart, Charts, KeyPanel, Panel
from simcore.compiler.measure import Measure
from simcore.model.settings import Condition, written
from simcore.model.system import ARRIVED
from simcore.prose import listed, spaced, titled
from simcore.questions.request import Request
from simcore.render import verdicts
from simcore.render.blocks import Block, Listing, Words, sentences, when
from simcore.render.cards import CardWords
from simcore.render.rounding import column, interval, percent, rough, rounded
from simcore.render.verdicts import among_arrivals, both_sides, effects, turn_words
from simcore.render.words import SURVIVORS, measure_words, noun, some_fail, with_arrival
from simcore.results.exported import changed_tables, house_rules_text
from simcore.results.result import Columns, Study, as_columns
from simcore.stats.estimation import Method
from simcore.stats.paired import Pairing, Robustness
from simcore.stats.summary import Estimate, Estimates

#: A chance that is off by less than this looks the same; a card that keeps less needs explaining.
_NOTICED, _MOST = 0.001, 0.85
_BEYOND_A_CARD = (
    "The best play may need more lines, or use what no card can read: the cards that a deck has "
    "dealt, or a rule's own locals."
)


class Strategy(Study):
    def __init__(self, request: Request, measure: Measure, maximize: bool, method: Method) -> None:
        super().__init__(request.by(method))
        self.finding = found = AdvisedPlay(request.scenario, measure, maximize, method)
        self._measure, self._aim = measure, measure_words(request.rulebook, measure)
        words = CardWords(request.scenario, found.features)
        #: The card in words, and what to do where it is silent.
        self.lines = words.lines(found.card)
        self.otherwise = words.otherwise(found.card) if self.lines else ""
        #: The card as a condition for each choice that it changes.
        self.policies = found.card.policies(request.scenario)
        self.written_to = ""

    @cached_property
    def plays(self) -> dict[str, Outcome]:
        """`as_set`, `advised`, and `best` where it is solved."""
        found = self.finding
        plays = {"as_set": found.as_set, "advised": found.advised, "best": found.best}
        return {name: outcome for name, outcome in plays.items() if outcome}

    @property
    def kept(self) -> float | None:
        """The share of the possible gain that the advised play keeps, where that is known."""
        return self.finding.kept

    @property
    def house_rules(self) -> str:
        """The text of a house-rule file with the advised play, and any rules that were in force."""
        book, given = self.request.rulebook, self.request.scenario.given
        typed = {n: v for n, v in given.items() if isinstance(book.settings[n], Condition)}
        choices = {name: written(policy) for name, policy in (typed | self.policies).items()}
        card = [*self._numbered, *when(self.otherwise, self.otherwise)]
        comments = [f"Made by: {self.command}", *(card or [self._outcome()])]
        return house_rules_text(book, changed_tables(book), comments, choices=choices)

    def files(self) -> dict[str, str]:
        return {"play.toml": self.house_rules}

    def columns(self) -> Columns:
        rows = [(n, o.figure.value, o.figure.low, o.figure.high) for n, o in self.plays.items()]
        return as_columns(["play", "value", "low", "high"], rows)

    @property
    def _numbered(self) -> list[str]:
        return [f"{number}. {line}" for number, line in enumerate(self.lines, start=1)]

    @cached_property
    def _figures(self) -> dict[str, str]:
        """Rounded alike, by the least sure of them."""
        figures = [outcome.figure for outcome in self.plays.values()]
        half = max((own.half_width for own in figures if own.half_width > 0), default=0)
        half = max(half, 0.0005 if self._measure.is_share else abs(figures[0].value) / 2_000)
        alike = Estimates.stacked(
            Estimate(f.value, f.value - half, f.value + half) for f in figures
        )
        return dict(zip(self.plays, column(alike, self._measure.is_share), strict=True))

    def _said(self, play: str) -> str:
        own, arrival = self._figures[play], self.plays[play].arrival
        if self._measure.prices_failure:
            return own
        return with_arrival(own, arrival) if arrival else "no figure (none arrive)"

    def _outcome(self) -> str:
        found, as_set = self.finding, self._said("as_set")
        if not found.features.choices:
            return f"No choice of the players can change the {self._aim}, which is {as_set}."
        if found.solution and found.solution.is_as_set:
            return f"No play beats the policy in force: the {self._aim} stays at {as_set}."
        best = f"the best play's {self._said('best')}" if found.solution else ""
        if not self.lines:
            return (
                f"No card was found that beats the policy in force. The {self._aim} stays at "
                f"{as_set}{f', against {best}' * bool(best)}."
            )
        is_for_arriving = found.judged_by[0] is found.arrived
        return sentences(
            "Arriving comes first." * is_for_arriving,
            f"This card takes the {self._aim} from {as_set} to {self._said('advised')}.",
            self._guarded_words(),
            "On so few journeys, the gain is too close to call." * (not found.is_confirmed),
            self._kept_words() if best else titled(found.why_unsolved),
        )

    def _guarded_words(self) -> str:
        """The figure that plays are judged by, where it is not the one that `run` gives."""
        found = self.finding
        own, judged = (found.pairing.differences[m.name] for m in (self._measure, found.scored))
        if not max(abs(own.base - judged.base), abs(own.value - judged.value)) >= _NOTICED:
            return ""
        before, after = both_sides(judged, is_share=True)
        return f"With never arriving as the bad outcome, it goes from {before} to {after}."

    def _kept_words(self) -> str:
        solution, kept, best = self.finding.solution, self.kept, self._said("best")
        if kept is None:
            return f"The best play gives {best}."
        share = "nearly all" if kept >= 0.985 else percent(kept, 0)
        gain = "gain in arrivals" if solution and solution.arrives_more else "gain"
        return sentences(
            f"That is {share} of the possible {gain}, against the best play's {best}.",
            *when(kept < _MOST, _BEYOND_A_CARD),
        )

    def _price(self) -> str:
        found = self.finding
        does = effects(found.others, found.pairing)
        if len(found.others) == 1 and not does:
            return ""
        does = does or "changes no other headline metric clearly"
        return f"It {does}{among_arrivals(found.pairing) * bool(found.pairing.arrival.both)}."

    def _under(self, other: Pairing) -> str:
        """What becomes of the card's gain under another reading, if it does not hold."""
        found, (measure, _) = self.finding, self.finding.judged_by
        if found.strands(other):
            return f"the card {effects([found.arrived], other)}"
        if not found.is_confirmed or (turn := found.turn_under(other)) is Robustness.HOLDS:
            return ""
        changes = (pairing.differences[measure.name].change for pairing in (found.pairing, other))
        return f"the card {turn_words(self._named(measure), turn, *changes)}"

    def _named(self, measure: Measure) -> Measure:
        is_goal = measure is self.finding.scored
        return replace(measure, name=self._measure.name) if is_goal else measure

    def turn(self) -> str:
        found, outcome = self.finding, self._outcome()
        turned = [r for r in found.replays if self._under(r.found)]
        said = [(r.reading, self._under(r.found)) for r in turned]
        said += [(r.reading, "a card does better than the policy") for r in found.rivals if r.found]
        if not said:
            return ""
        is_sure = not turned or any(
            found.strands(r.found) or found.turn_under(r.found).is_clear for r in turned
        )
        return sentences(
            f"It {verdicts.DEPENDS}." if is_sure else "It may depend on how the rules are read.",
            *verdicts.grouped(said),
            f"As they are set, {outcome[0].lower()}{outcome[1:]}",
        )

    def verdict(self) -> str:
        turn, found = self.turn(), self.finding
        holds = found.replays and found.is_confirmed and not turn
        return sentences(
            turn or self._outcome(),
            self._price() if self.lines else "",
            *when(holds, "It gains under every other reading of the rules too."),
        )

    @property
    def worths(self) -> list[Estimate]:
        """What each line adds to the figure, beside all the others."""
        return self._adds(self.finding.scored.name)

    def _adds(self, name: str) -> list[Estimate]:
        return [-pairing.differences[name].change for pairing in self.finding.without_each]

    @property
    def _any_fail(self) -> bool:
        return any(some_fail(outcome.arrival) for outcome in self.plays.values())

    def _card(self) -> list[Block]:
        columns = {"worth": [rounded(own, self._measure.is_share, "+") for own in self.worths]}
        arrivals = self._adds(ARRIVED)
        if not self._measure.prices_failure and any(change.sign for change in arrivals):
            columns["arrivals"] = [rounded(change, True, "+") for change in arrivals]
        rows = list(zip(self._numbered, *columns.values(), strict=True))
        rows += when(self.otherwise, (self.otherwise, *[""] * len(columns)))
        return [Listing(["the advised play", *columns], rows)]

    def _keeping(self) -> str:
        if not self.written_to:
            return "To keep it, add --out play.toml."
        typed = [name for name in self.policies if name in self.request.scenario.given]
        but = f", but without {listed(typed)}, which would overrule it" * bool(typed)
        return f"Play it with --rules {self.written_to} and the same settings{but}."

    def body(self) -> list[Block]:
        fails, is_share = self._any_fail, self._measure.is_share
        rows = [
            [
                spaced(name),
                self._figures[name],
                "solved" if name == "best" else interval(outcome.figure, is_share),
                *when(fails, percent(outcome.arrival)),
            ]
            for name, outcome in self.plays.items()
        ]
        plays = Listing(["play", self._aim, "95% interval", *when(fails, "arrive")], rows)
        return [*self._card(), plays, Words(self._keeping())] if self.lines else [plays]

    def _best_words(self) -> str:
        found = self.finding
        if not found.solution:
            if found.why_unsolved:
                return "" if self.lines else titled(found.why_unsolved)
            return "There are too many states to solve the best play."
        bound = float(found.solution.play.bound)
        advised, best = (self.plays[play].figure.value for play in ("advised", "best"))
        is_lucky = self.lines and found.objective.sign * (advised - best) > 0 and not self._any_fail
        return sentences(
            "The best play is for players who know everything so far, and nothing to come.",
            *when(is_lucky, "Only the luck of these dice puts the card ahead of it."),
            f"Pruning leaves it within {rough(bound)} of the optimum." * (bound >= 5e-6),
        )

    def _arrival_words(self) -> str:
        if not self._any_fail:
            return ""
        if not self._measure.prices_failure:
            return f"{SURVIVORS} No play may gain by leaving more on the road."
        is_guarded = self.finding.scored is not self._measure
        return "Plays and lines are judged with never arriving as the bad outcome." * is_guarded

    @property
    def method_words(self) -> str:
        found, sampling = self.finding, self.finding.method.sampling
        dice = f"{sampling.n:,} {noun(self.request.rulebook)}s of seed {sampling.seed}"
        if not self.lines:
            return "Solved exactly." if found.solution else f"{dice}."
        return f"The card is confirmed on {dice}, which played no part in finding it."

    @property
    def reading_words(self) -> str:
        return verdicts.checked(self._replays, False)

    @property
    def _replays(self) -> list[Replay[Pairing] | Replay[bool]]:
        return [*self.finding.replays, *self.finding.rivals]

    def small_print(self) -> str:
        return sentences(
            "A line's worth is what it adds to all the others, so worths need not add up."
            * (len(self.lines) > 1),
            self._best_words(),
            self._arrival_words(),
            self.method_words,
            self.reading_words,
            *self.request.assumptions,
        )

    def charts(self) -> Charts:
        return {"plays": self._chart}

    def _chart(self) -> Chart:
        is_share = self._measure.is_share
        figures = Estimates.stacked(outcome.figure for outcome in self.plays.values())
        names, texts = list(map(spaced, self.plays)), list(map(self._said, self.plays))
        panels: list[Panel] = [BarPanel(names, {"": figures}, texts, x=Axis(self._aim, is_share))]
        card = [*self._numbered, *when(self.otherwise, self.otherwise)]
        if self.lines:
            lines = [f"line {number + 1}" for number in range(len(self.lines))]
            texts = [rounded(worth, is_share, "+") for worth in self.worths]
            x = Axis("what each line adds to all the others", is_share)
            panels.append(BarPanel(lines, {"": Estimates.stacked(self.worths)}, texts, x=x))
            panels.append(KeyPanel("The advised play", card))
        verdict = verdicts.for_a_chart(self.verdict(), self._replays, {})
        caption = sentences(verdict, self._arrival_words())
        rows = sum(1 + len(line) // 42 for line in card)
        size = (4.0 if self.lines else 6.4, min(4.2, max(2.2, 0.6 + 0.15 * rows)))
        return Chart("What good play is worth", panels, size, 3, caption, is_faceted=True)
