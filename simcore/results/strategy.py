"""How should the players choose, roll by roll and day by day?"""

import math
from dataclasses import replace
from functools import cached_property

from simcore.analysis.robustness import Replay
from simcore.analysis.strategy.advice import AdvisedPlay, PlayFigures
from simcore.charts.chart import Axis, BarPanel, Chart, Charts, Panel, TextPanel
from simcore.compiler.measure import Measure
from simcore.model.settings import Condition, written
from simcore.model.system import ARRIVED, Reading
from simcore.prose import listed, titled
from simcore.questions.request import Request
from simcore.render import verdicts
from simcore.render.blocks import DocumentBlock, Listing, Words, sentences, when
from simcore.render.cards import CardEntry, CardWords
from simcore.render.rounding import column, interval, percent, rough, rounded
from simcore.render.words import SURVIVORS, measure_words, noun, some_fail, with_arrival
from simcore.results.exported import changed_tables, house_rules_text
from simcore.results.result import CheckedStudy, Columns, as_columns
from simcore.stats.estimation import Method
from simcore.stats.paired import Difference, Pairing, Robustness
from simcore.stats.summary import Estimate, Estimates

#: Chances that differ by less than this look the same.
_NOTICED = 0.001
#: Shares of the possible gain: one that is nearly all, and one below which a card falls short.
_NEARLY_ALL, _MOST = 0.97, 0.85
#: A count that doubles is named only if it gains this much besides.
_RARE = 0.01
_LONGEST_HEADING = 40
_PLAY_NAMES = {"as_set": "as set", "advised": "with the card", "best": "best possible"}


class Strategy(CheckedStudy):
    _public = (
        "lines", "otherwise", "card_text", "worths", "policies", "house_rules", "plays", "kept",
        "now", "plot", "save_plot",
    )  # fmt: skip

    def __init__(self, request: Request, measure: Measure, maximize: bool, method: Method) -> None:
        super().__init__(request.by(method))
        self._found = found = AdvisedPlay(request.scenario, measure, maximize, method)
        self._measure, self._aim = measure, measure_words(request.rulebook, measure)
        #: The card as a formula for each choice that it changes.
        self.policies = found.card.policies(request.scenario)
        self.written_to = ""

    # The card

    @cached_property
    def _words(self) -> CardWords:
        found = self._found
        return CardWords(found.scenario, found.features, found.instructions, found.sources)

    @cached_property
    def _entries(self) -> list[CardEntry]:
        return self._words.entries(has_grid=False) if self.policies else []

    @property
    def lines(self) -> list[str]:
        """The card's numbered lines, each complete in itself."""
        return [entry.inline for entry in self._entries if entry.place is not None]

    @property
    def otherwise(self) -> str:
        """What to do where those lines are silent."""
        return ". ".join(entry.inline for entry in self._entries if entry.place is None)

    @property
    def card_text(self) -> list[str]:
        """The whole card, as lines to print."""
        lines = [
            x for entry in self._entries for x in (entry.numbered, *(f"• {i}" for i in entry.items))
        ]
        return lines and [*lines, *self._words.key()]

    @property
    def now(self) -> str:
        """What to answer to the choices that come first, or "" if that waits on the dice."""
        answers = self._found.first_answers
        return self._words.orders(answers) if answers else ""

    @property
    def worths(self) -> list[Estimate]:
        """What each line adds to the figure, beside all the others."""
        return [goal for goal, _ in self._found.worths] if self.policies else []

    @property
    def house_rules(self) -> str:
        """The text of a house-rule file with the advised play, and any rules that were in force."""
        book, given = self.request.rulebook, self.request.scenario.given
        typed = {n: v for n, v in given.items() if isinstance(book.settings[n], Condition)}
        choices = {name: written(policy) for name, policy in (typed | self.policies).items()}
        comments = [f"Made by: {self.command}", *(self.card_text or [self._without_card()])]
        return house_rules_text(book, changed_tables(book), comments, choices=choices)

    def files(self) -> dict[str, str]:
        return {"play.toml": self.house_rules}

    # Its figures

    @cached_property
    def plays(self) -> dict[str, PlayFigures]:
        """`as_set`, `advised`, and `best` where it is solved."""
        found = self._found
        plays = {"as_set": found.as_set, "advised": found.advised, "best": found.best}
        return {name: play for name, play in plays.items() if play}

    @property
    def kept(self) -> float | None:
        """The share of the possible gain that the advised play keeps, where that is known."""
        return self._found.kept

    def columns(self) -> Columns:
        rows = [(n, o.figure.value, o.figure.low, o.figure.high) for n, o in self.plays.items()]
        return as_columns(["play", "value", "low", "high"], rows)

    @cached_property
    def _figures(self) -> dict[str, str]:
        """Rounded alike, by the least sure of them."""
        figures = [play.figure for play in self.plays.values()]
        half = max((figure.half_width for figure in figures if figure.half_width > 0), default=0)
        size = max(
            (abs(figure.value) for figure in figures if math.isfinite(figure.value)), default=0
        )
        gap = abs(figures[0].value - figures[1].value)
        finest = min(size / 300, gap / 4) if gap > size / 10_000 else size / 300
        half = max(half, 0.00051 if self._measure.is_share else finest)
        alike = Estimates.stacked(
            Estimate(f.value, f.value - half, f.value + half) for f in figures
        )
        return dict(zip(self.plays, column(alike, self._measure.is_share), strict=True))

    def _said(self, play: str) -> str:
        figure, arrival = self._figures[play], self.plays[play].arrival
        if not self._measure.is_time:
            return figure
        return with_arrival(figure, arrival) if arrival else "no figure (none arrive)"

    # The verdict

    def verdict(self) -> str:
        if not self.request.scenario.from_:
            said = (
                [self._gain_words(), self._side_effects(), self._best_words()]
                if self.policies
                else []
            )
            return sentences(*said) or self._without_card()
        if not self.policies:
            now = self.now or "carry on as you are"
            return f"What to do now: {now}. {self._without_card()}"
        now = self.now or "carry on, and follow this card when a choice comes up"
        return sentences(f"What to do now: {now}.", self._gain_words(), self._side_effects())

    def _without_card(self) -> str:
        found, as_set = self._found, self._said("as_set")
        if not found.features.choices:
            return f"No choice of the players can change the {self._aim}, which is {as_set}."
        is_chance, score = self._measure.is_share, found.as_set.score
        if is_chance and math.isclose(score, found.sign > 0):
            return (
                f"The {self._aim} is already {as_set}, so no card is needed. Try a harder trip or "
                "a tighter goal."
            )
        easier = "Try an easier goal." * (is_chance and math.isclose(score, found.sign < 0))
        if found.is_best_as_set:
            stays = f"No play beats your present choices: the {self._aim} stays at {as_set}."
            return sentences(stays, easier)
        best = f", against {self._said('best')} for the best play" if found.best else ""
        return sentences(
            f"No card was found that beats your present choices: the {self._aim} stays at "
            f"{as_set}{best}.",
            titled(found.why_unsolved),
            easier,
        )

    def _gain_words(self) -> str:
        found, before, after = self._found, self._found.as_set, self._found.advised
        card = "From here, this card" if self.request.scenario.from_ else "This card"
        change = f"from {self._said('as_set')} to {self._said('advised')}"
        if found.judged_by[0] is found.arrived:
            change = f"from {self._figures['as_set']} to {self._figures['advised']}"
            arrivals = f"from {percent(before.arrival)} to {percent(after.arrival)}"
            figure = f"takes the {self._aim} {change}"
            if math.isnan(before.figure.value):  # as set, nobody arrives to have a time
                figure = f"gives a {self._aim} of {self._figures['advised']}"
            return (
                f"{card} puts arriving first: it raises the chance of arriving {arrivals}, and "
                f"{figure}."
            )
        if not found.is_confirmed:
            return f"{card} takes the {self._aim} {change}, which is too close to call."
        if any(abs(play.score - play.figure.value) >= _NOTICED for play in (before, after)):
            scores = verdicts.figure_words(self._measure, before.score, after.score)
            return (
                f"{card} takes the {self._aim} {change}, or from {scores[0]} to {scores[1]} with "
                "never arriving as the bad outcome."
            )
        return f"{card} {verdicts.VERBS[found.sign]} the {self._aim} {change}."

    def _side_effects(self) -> str:
        """The largest changes that the goal does not mind, and any fall in arrivals."""
        found, book = self._found, self.request.rulebook
        pairing, before, after = found.pairing, found.as_set.arrival, found.advised.arrival
        others = [
            metric for metric in found.metrics if metric.name not in (ARRIVED, self._measure.name)
        ]
        others = [metric for metric in others if metric.name not in self._measure.reads]
        # A card will gladly make a rare disaster several times as common.
        rises = {metric: pairing.differences[metric.name] for metric in others}
        doubled = [
            m
            for m, rise in rises.items()
            if rise.is_clear and rise.value > 2 * rise.base + _RARE > 0
        ]
        named = verdicts.largest_first(doubled, pairing)[:1]
        named = [*named, *verdicts.side_effects(others, pairing, named, book.system.headline)][:2]
        if before - after >= 5 * _NOTICED and self._measure.name != ARRIVED:
            fall = Difference(before, after, Estimate(*[after - before] * 3))
            pairing = replace(pairing, differences=pairing.differences | {ARRIVED: fall})
            named = [found.arrived, *named[:1]]
        return f"It also {verdicts.changes_words(book, named, pairing)}." * bool(named)

    def _best_words(self) -> str:
        found, kept = self._found, self.kept
        if not found.best:
            return titled(found.why_unsolved)
        if kept is None:
            return f"The best play gives {self._said('best')}."
        if self._figures["best"] == self._figures["advised"] and kept >= _NEARLY_ALL:
            return "No play does noticeably better."
        share = "nearly all" if kept >= _NEARLY_ALL else percent(kept, 0)
        gain = "gain in arrivals" if found.arrives_more else "gain"
        best = self._said("best")
        return f"The best possible play gives {best}, so the card gets {share} of the {gain}."

    def _outcomes(self) -> list[tuple[Reading, str]]:
        found = self._found
        changed = [(replay.reading, self._under(replay.found)) for replay in found.replays]
        changed += [
            (elsewhere.reading, "a card does better than your present choices")
            for elsewhere in found.cards_elsewhere
            if elsewhere.found
        ]
        return changed

    def _under(self, other: Pairing) -> str:
        """What becomes of the card's gain under another reading, if it does not hold."""
        found, book, (measure, _) = self._found, self.request.rulebook, self._found.judged_by
        if found.strands(other):
            return f"the card {verdicts.changes_words(book, [found.arrived], other)}"
        outcome = found.robustness_under(other)
        if not (found.is_confirmed and outcome.is_clear):
            return ""
        if outcome is Robustness.VANISHES:
            return "the card gains little or nothing"
        as_set, reread = (pairing.differences[measure.name] for pairing in (found.pairing, other))
        named = self._measure if measure is found.scored else measure
        return " ".join(["the card", *verdicts.under_reading(book, named, outcome, as_set, reread)])

    # The body

    @property
    def _any_fail(self) -> bool:
        return any(some_fail(play.arrival) for play in self.plays.values())

    def body(self) -> list[DocumentBlock]:
        fails, is_share = self._any_fail, self._measure.is_share
        is_sampled = not all(play.is_solved for play in self.plays.values())
        rows = [
            [
                _PLAY_NAMES[name],
                self._figures[name],
                *when(is_sampled, "solved" if play.is_solved else interval(play.figure, is_share)),
                *when(fails, percent(play.arrival)),
            ]
            for name, play in self.plays.items()
            if self.policies or name != "advised"
        ]
        aim = self._aim if len(self._aim) <= _LONGEST_HEADING else self._aim.split()[0]
        header = ["play", aim, *when(is_sampled, "95% interval"), *when(fails, "arrive")]
        if not self.policies:
            return [Listing(header, rows)]
        key = [Words(line) for line in self._words.key()]
        card: list[DocumentBlock] = [self._card(), *self._words.grids(), *key]
        return [*card, Listing(header, rows), Words(self._keeping())]

    def _card(self) -> Listing:
        figure = abs(self._found.as_set.score) if math.isfinite(self._found.as_set.score) else 0

        def added(change: Estimate, is_share: bool) -> str:
            least = 0.00051 if is_share else max(abs(change.value) / 50, figure / 400)
            half = max(2 * change.half_width, least)
            return rounded(
                Estimate(change.value, change.value - half, change.value + half), is_share, "+"
            )

        columns = {"adds": [added(worth, self._measure.is_share) for worth in self.worths]}
        arrivals = [arrival for _, arrival in self._found.worths]
        is_moved = any(arrival.sign and abs(arrival.value) >= _NOTICED for arrival in arrivals)
        if is_moved and not self._measure.prices_failure:
            columns["to arrivals"] = [added(arrival, True) for arrival in arrivals]
        rows: list[list[str]] = []
        for entry in self._words.entries(has_grid=True):
            adds = ["" if entry.place is None else cells[entry.place] for cells in columns.values()]
            rows.append([entry.numbered, *adds])
            rows += ([f"• {item}", *[""] * len(columns)] for item in entry.items)
        return Listing(["the card", *columns], rows)

    def _keeping(self) -> str:
        if not self.written_to:
            return "To keep it, add --out play.toml."
        typed = [name for name in self.policies if name in self.request.scenario.given]
        but = f", but without {listed(typed)}, which would overrule it" * bool(typed)
        return f"Play it with --rules {self.written_to} and the same settings{but}."

    # The small print

    @property
    def method_words(self) -> str:
        sampling, plays = self._found.method.sampling, self.plays.values()
        if not all(play.is_solved for play in plays):
            dice = f"{sampling.n:,} {noun(self.request.rulebook)}s, seed {sampling.seed}"
            return (
                f"{dice}, which played no part in finding the card."
                if self.policies
                else f"{dice}."
            )
        # The figures are rounded to what pruning leaves sure, so a wide bound must be owned up to.
        bound = max(play.figure.half_width for play in plays)
        size = 1 if self._measure.is_share else max(abs(play.figure.value) for play in plays)
        within = f"{rough(100 * bound)} points" if self._measure.is_share else rough(bound)
        return f"Solved to within {within}." if bound > 2e-5 * size else "Solved exactly."

    @property
    def _replays(self) -> list[Replay[Pairing] | Replay[bool]]:
        return [*self._found.replays, *self._found.cards_elsewhere]

    def small_print(self) -> str:
        found = self._found
        is_certain = self._measure.is_share and found.advised.score == (found.sign > 0)
        is_settled = found.solution or found.why_unsolved or is_certain
        is_too_big = found.features.choices and not is_settled
        too_big = "There are too many states to solve, so a better play may exist."
        return sentences(self.method_words, *when(is_too_big, too_big))

    def details(self) -> list[str]:
        found, kept = self._found, self.kept
        beyond = (
            "The best play may need more lines, or use what no card can read: the cards that a "
            "deck has dealt, or a rule's own locals."
        )
        said = [
            *when(
                self.policies, "What a line adds is what the figure loses without that line alone."
            ),
            *when(self.policies, "The changes in other metrics are sampled."),
            *when(
                found.best, "The best play is for players who know all so far, and nothing to come."
            ),
            *when(kept is not None and kept < _MOST, beyond),
            self._arrival_words(),
        ]
        return [*filter(None, said), *super().details()]

    def _arrival_words(self) -> str:
        if not self._any_fail:
            return ""
        if not self._measure.prices_failure:
            guard = "No play may gain by leaving more on the road."
            return sentences(SURVIVORS * self._measure.is_time, guard)
        is_guarded = self._found.scored is not self._measure
        return "Plays and lines are judged with never arriving as the bad outcome." * is_guarded

    # The chart

    def charts(self) -> Charts:
        return {"plays": self._chart}

    def _chart(self) -> Chart:
        plays = {
            name: play for name, play in self.plays.items() if self.policies or name != "advised"
        }
        figures = Estimates.stacked(play.figure for play in plays.values())
        names, labels = [_PLAY_NAMES[name] for name in plays], list(map(self._said, plays))
        axis = Axis(self._aim, self._measure.is_share)
        others = [row for row, name in enumerate(plays) if name != "advised"]
        bars = BarPanel(
            names, {"": figures}, labels, baselines=others * bool(self.policies), x=axis
        )
        panels: list[Panel] = [bars, *when(self.policies, TextPanel("The card", self.card_text))]
        caption = sentences(self.verdict(), self._arrival_words())
        return Chart("What good play is worth", panels, caption=caption, is_faceted=True)
