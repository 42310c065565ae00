"""Searching for a good card where the game is too large to solve.

1. An evolutionary search tries short cards that change several choices at once. It finds plays in
   which no single change would pay, such as rushing so that there is time to hunt.
2. Approximate policy iteration improves the winner, and also the best card of fixed answers.
   Rollouts estimate the advantage of other answers, lines are fitted to them, and a change is kept
   if it wins on the journeys that it alters.
3. Lines that do not clearly earn their place are pruned.

Each comparison is on common random numbers, and each step is on dice that no earlier one has seen.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, product
from math import prod
from typing import TypeVar

import numpy as np

from simcore import progress
from simcore.analysis.strategy.cards import (
    Card,
    CardLine,
    Clock,
    DecisionList,
    ScheduleTest,
    ThresholdTest,
    complexity_of,
    is_truth,
    neighbours,
    nudged,
)
from simcore.analysis.strategy.facts import Observations
from simcore.analysis.strategy.fitting import Fitter, slopes_near, trend
from simcore.analysis.strategy.rollouts import Record, Rollouts
from simcore.arrays import Floats, floats
from simcore.errors import InputError

T = TypeVar("T")

#: What a card pays, as shares of the stakes: for each unit of complexity, and for departing from
#: the policy in force at every decision of one choice.
_PRICE, _DEPARTURE_PRICE = 0.002, 0.002
#: A test that is fitted to sampled advantages must earn this share of their standard error.
_NOISE_PRICE = 0.1
#: A batch costs about as much as this many decisions, but has at least this many journeys.
_BATCH, _FEWEST = 850_000, 500
_MOST_FIXED_CARDS, _GENERATIONS, _OFFSPRING, _ELITE = 243, 6, 70, 8
#: For each choice, a step tries this many fitted changes.
_PROPOSED = 8
#: Half of them are picked as if each unit of complexity cost this many times more.
_DEARER = 3
#: A sweep through a family of cards tries this many, with this many limits for each fact.
_MOST_SWEPT, _LIMITS = 320, 7
#: Policy iteration takes this many steps from each start, on batches of this share of the usual.
_FIRST_STEPS, _FIRST_SHARE = 2, 0.5
#: The better result is climbed further, and so is the other if it trails by less than this.
_CLOSE = 0.05
#: They get this many more steps. A step is idle if it gains less than this share of the stakes.
_LAST_STEPS, _LITTLE = 7, 0.006
#: A clock has at most this many ticks.
_MOST_TICKS = 40
_WHAT = "Searching for a good play"


class Contender:
    """A card that is compared with the card of a record, and what it has gained so far."""

    def __init__(self, card: Card, record: Record, stakes: float, start: int) -> None:
        changed, departures = record.effect_of(card)
        self.card, self.share = card, len(changed) / len(record.journeys)
        #: The places of the journeys that it has yet to play.
        self.waiting = np.roll(changed, -int(np.searchsorted(changed, start)))
        longer = card.complexity - record.card.complexity
        self.charge = stakes * (_PRICE * longer + _DEPARTURE_PRICE * departures)
        self._count, self._sum, self._squares = 0, 0.0, 0.0

    def add(self, changes: Floats) -> None:
        self._count += len(changes)
        self._sum += float(changes.sum())
        self._squares += float(np.square(changes).sum())

    @property
    def gain(self) -> float:
        return self.share * self._sum / max(1, self._count)

    @property
    def stderr(self) -> float:
        if not self._count or not np.isfinite(self._sum):
            return 0
        spread = max(0, self._squares - self.share * self._sum**2 / self._count)
        return self.share * float(np.sqrt(spread)) / self._count

    def merit(self, stderrs: float = 0) -> float:
        """Its gain less its charge, moved by this many standard errors."""
        return self.gain - self.charge + stderrs * self.stderr


def successive_halving(
    rollouts: Rollouts, record: Record, cards: Sequence[Card], stakes: float, size: int, rounds: int
) -> list[Contender]:
    """The cards that last, best first. Each round shares `size` journeys among those that are left.

    Karnin, Koren and Somekh, "Almost optimal exploration in multi-armed bandits" (2013). Here a
    round keeps a quarter of the cards.
    """
    start = int(rollouts.random.integers(len(record.journeys)))
    field = [Contender(card, record, stakes, start) for card in cards]
    field = [contender for contender in field if contender.share or contender.charge < 0]
    for rounds_left in reversed(range(rounds)):
        if going := [contender for contender in field if len(contender.waiting)]:
            going.sort(key=lambda contender: contender.card.differences(record.card))
            tried = [contender.waiting[: max(30, size // len(going))] for contender in going]
            scores = rollouts.scores([o.card for o in going], [record.journeys[t] for t in tried])
            for runner, places, scored in zip(going, tried, scores, strict=True):
                runner.add(scored - record.scores[places])
                runner.waiting = runner.waiting[len(places) :]
        if rounds_left:
            field.sort(key=lambda contender: -contender.merit(1))
            field = [
                contender
                for contender in field[: max(5, len(field) // 4)]
                if contender.merit(2) > 0
            ]
    return sorted(field, key=lambda contender: -contender.merit(-1))


def progress_facts(record: Record) -> dict[str, int]:
    """The facts that mostly rise (1), or mostly fall (-1), from one decision to the next."""
    found: dict[str, int] = {}
    for decisions in record.decisions.values():
        order = np.lexsort((decisions.turn, decisions.slot))
        is_same_journey = np.diff(decisions.slot[order]) == 0
        for fact in (f for f in decisions.known.numbers if f not in found and not is_truth(f)):
            steps = np.diff(floats(decisions.known[fact])[order])[is_same_journey]
            rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
            if max(rises, falls) > len(steps) / 2 + 5 * min(rises, falls):
                found[fact] = 1 if rises > falls else -1
    return found


def clock_in(record: Record, progress_made: Mapping[str, int], step: str) -> Clock | None:
    """The count of the game's steps, such as `day`, or else the shortest count of progress."""
    clocks = []
    for fact, direction in progress_made.items():
        known = (decisions.known for decisions in record.decisions.values())
        values = floats(
            np.concatenate([observed[fact] for observed in known if fact in observed.numbers])
        )
        last = np.quantile(values, 0.99, method="nearest") if direction > 0 else values.max()
        if not (values % 1).any() and 0 < last - values.min() <= _MOST_TICKS:
            clocks.append(Clock(fact, int(values.min()), int(last), direction > 0))
    return min(clocks, key=lambda c: (not c.fact.startswith(step), c.last - c.first), default=None)


class Search:
    def __init__(self, rollouts: Rollouts) -> None:
        self._rollouts, self._scenario = rollouts, rollouts.scenario
        self._choices, self._random = rollouts.features.choices, rollouts.random
        self._as_set = float(rollouts.pilot.scores.mean())
        #: The scale of prices: what the card has gained, or the spread of its scores if less.
        self._stakes, self._done = 0.0, 0
        #: Journeys from which random tests take their limits.
        self._sample = rollouts.pilot
        self._progress: dict[str, int] = {}
        self.clock: Clock | None = None
        self._read_clock(rollouts.pilot)

    def _read_clock(self, record: Record) -> None:
        if found := progress_facts(record):
            self._progress = found
            clock = clock_in(record, found, self._scenario.rulebook.step)
            paced = frozenset([*found, *self._rollouts.features.limits])
            self.clock = clock and replace(clock, paced=paced - {clock.fact})

    def _size(self) -> int:
        return max(_FEWEST, int(_BATCH / self._rollouts.cost))

    def _record(self, card: Card, size: int) -> Record:
        record = self._rollouts.record([card], size)
        gain = max(0, float(record.scores.mean()) - self._as_set)
        self._stakes = min(gain, float(record.scores.std()) or gain)
        return record

    def _fitting(self, cards: Sequence[Card]) -> list[Card]:
        return [card for card in dict.fromkeys(cards) if card.fits(self._scenario)]

    def _pick(self, some: Sequence[T]) -> T:
        return some[int(self._random.integers(len(some)))]

    def best_card(self, draft: Card) -> Card:
        """Policy iteration climbs from two starts, since either may lie below a poor summit."""
        fixed = self.fixed_elite(draft)
        starts = dict.fromkeys([self._evolved(fixed), fixed[0]])
        climbed = [self._improved(card, _FIRST_STEPS, _FIRST_SHARE) for card in starts]
        climbed = self._ranked(list(dict.fromkeys(climbed)), self._size(), within=_CLOSE)
        summits = [
            self._improved(card, _LAST_STEPS, is_wide=card is climbed[0]) for card in climbed
        ]
        return self.pruned(self._ranked(list(dict.fromkeys(summits)), self._size())[0])

    def _report(self) -> None:
        progress.report(_WHAT, self._done, _GENERATIONS + 2 * (_FIRST_STEPS + _LAST_STEPS) + 1)
        self._done += 1

    # Evolutionary search

    def fixed_elite(self, draft: Card) -> list[Card]:
        """The best few of a draft and the cards with fixed answers, best first."""
        self._report()
        cards = self._fitting([Card(), draft, *self._fixed_cards()])
        return self._fittest(cards, [], self._size())

    def _evolved(self, elite: list[Card]) -> Card:
        """The winner of a (μ + λ) evolution strategy (Beyer and Schwefel, 2002)."""
        rollouts, longest = self._rollouts, self._rollouts.longest_as_set
        # The values that a limit may need are often met only under some fixed answer.
        single = [card for card in dict.fromkeys(self._fixed_cards()) if len(card.lists) == 1]
        for generation in range(_GENERATIONS):
            self._report()
            # A few journeys that drag on would take most of a batch's time.
            longest = max(longest, rollouts.longest)
            rollouts.patience = longest * 3 // 2 + 20
            if generation % 3 == 0:
                self._resample([*elite[:4], *([] if generation else single[:_OFFSPRING])])
            offspring = [self._mutated(elite) for _ in range(_OFFSPRING)]
            if not (
                generation or elite[0]
            ):  # no fixed answer gains, so there is no slope to follow
                offspring += self._single_thresholds()
            offspring = self._fitting(offspring)
            elite = self._fittest(
                [c for c in offspring if c not in elite], elite, self._size() * 2 // 3
            )
        return self._ranked(list(dict.fromkeys([*elite, Card()])), self._size())[0]

    def _fixed_cards(self) -> Iterator[Card]:
        """Cards that give each choice one answer throughout, or leave it as set."""
        counts = [options + 1 for options in self._choices.values()]
        if prod(counts) <= _MOST_FIXED_CARDS:
            picks = [*product(*map(range, counts))]
        else:
            alone = np.eye(len(counts), dtype=int)
            picks = [alone[at] * way for at, count in enumerate(counts) for way in range(count)]
            picks += [*self._random.integers(counts, size=(_MOST_FIXED_CARDS, len(counts)))]
        for pick in picks:
            card = Card()
            for choice, way in zip(self._choices, map(int, pick), strict=True):
                card = card.with_list(choice, self._list(choice, way - 1) if way else ())
            yield card

    def _single_thresholds(self) -> list[Card]:
        """Cards of one test each, with limits spread over the values that each fact takes."""
        cards = []
        for choice, decisions in self._sample.decisions.items():
            for fact in decisions.known.numbers:
                values = decisions.known.values_of(fact)[:-1]
                places = np.unique(np.geomspace(1, len(values), _LIMITS).round().astype(int))
                for place, answer in product(places.tolist(), range(self._choices[choice])):
                    for is_above in (True, False)[: 1 + (self._choices[choice] > 2)]:
                        test = ThresholdTest(fact, is_above, round(values[place - 1], 6))
                        cards.append(Card().with_list(choice, self._list(choice, answer, test)))
        return [cards[at] for at in self._random.permutation(len(cards))[:_MOST_SWEPT]]

    def _list(
        self, choice: str, answer: int, test: ThresholdTest | ScheduleTest | None = None
    ) -> DecisionList:
        """One answer throughout; or that answer when a test holds, and otherwise another."""
        default = self._rollouts.features.fixed_answers.get(choice)
        if not test:
            return () if answer == default else (CardLine(answer),)
        other = self._pick([option for option in range(self._choices[choice]) if option != answer])
        if answer == default:
            answer, other, test = other, answer, replace(test, is_above=not test.is_above)
        is_silent = other == default or (default is None and self._random.random() < 0.5)
        return (CardLine(answer, (test,)), CardLine(other))[: 2 - is_silent]

    def _fittest(self, cards: list[Card], elite: list[Card], size: int) -> list[Card]:
        """Two rounds of successive halving. The elite go straight to the second."""
        if len(cards) > _ELITE:
            cards = self._ranked(cards, size)[:_ELITE]
        return self._ranked([*elite, *cards], size)[:_ELITE]

    def _ranked(self, cards: list[Card], size: int, within: float = np.inf) -> list[Card]:
        """Best first, less any that trail by more than this share of the stakes."""
        if len(cards) == 1:
            return cards
        journeys = self._rollouts.fresh(max(30, size // len(cards)))
        scores = floats(self._rollouts.scores(cards, [journeys] * len(cards)))
        means, best = scores.mean(axis=1), scores[scores.mean(axis=1).argmax()]
        stakes = max(1e-9, min(best.mean() - self._as_set, best.std() or np.inf))
        merits = means - _PRICE * stakes * floats([card.complexity for card in cards])
        order = np.argsort(-merits, kind="stable")
        return [cards[at] for at in order if not merits[at] < merits.max() - within * stakes]

    def _resample(self, cards: list[Card]) -> None:
        try:
            self._sample = self._rollouts.record(cards, max(20, self._size() // 10 // len(cards)))
        except InputError:  # one of them leads to an error in the rules
            return
        if len(cards) <= _ELITE or not self._progress:
            self._read_clock(self._sample)

    def _mutated(self, elite: Sequence[Card]) -> Card:
        """A card of the elite, with one or two of its lists changed."""
        card, draw = elite[int(len(elite) * self._random.random() ** 2)], self._random.random()
        choices = list(self._random.permutation(list(self._choices)).tolist())
        choices = choices[: 1 + (self._random.random() < 0.6)]
        test = self._random_test(choices[0])
        for choice in choices:
            answer = int(self._random.integers(self._choices[choice]))
            if draw < 0.15:
                clauses = self._pick(elite)[choice]
            elif draw < 0.4 and card[choice]:
                clauses = self._pick([*neighbours(card[choice])])
            elif not (test and self._can_read(choice, test)) or self._random.random() < 0.2:
                clauses = self._list(choice, answer)
            elif draw < 0.55:
                clauses = (CardLine(answer, (test,)), *card[choice])
            else:
                clauses = self._list(choice, answer, test)
            card = card.with_list(choice, clauses)
            if test and self._random.random() < 0.5:
                test = self._pick([test, *nudged(test)])
        return card

    def _can_read(self, choice: str, test: ThresholdTest | ScheduleTest) -> bool:
        decisions = self._sample.decisions.get(choice)
        clock = [test.clock.fact] if isinstance(test, ScheduleTest) else []
        return decisions is not None and {test.fact, *clock} <= set(decisions.known.numbers)

    def _random_test(self, choice: str) -> ThresholdTest | ScheduleTest | None:
        """A test whose limit is met at one of the sample's decisions. Most are about progress."""
        decisions = self._sample.decisions.get(choice)
        if not (decisions and (numbers := decisions.known.numbers)):
            return None
        known, chance, clock = decisions.known, self._random.random, self.clock
        row, is_above = int(self._random.integers(known.size)), chance() < 0.5
        moving = [fact for fact in self._progress if fact in numbers]
        if clock and clock.fact in moving and moving[1:] and chance() < 0.35:
            fact = self._pick([fact for fact in moving if fact != clock.fact])
            if slopes := slopes_near(trend(known, fact, clock)):
                slope, one = self._pick(slopes), known.window(row, row + 1)
                limit = round(float(one[fact][0] - slope * clock.ticks(one)[0]), 2)
                return ScheduleTest(fact, is_above, limit, clock, slope)
        flags = [fact for fact in numbers if known.values_of(fact) == [0, 1]]
        if flags and chance() < 0.3:
            return ThresholdTest(self._pick(flags), is_above, 0)
        limits = {f: at for f, at in self._rollouts.features.limits.items() if f in numbers}
        favoured = [*moving, *limits]
        fact = self._pick(favoured if favoured and chance() < 0.4 else numbers)
        if fact in limits and chance() < 0.3:
            return ThresholdTest(fact, is_above, limits[fact] - self._pick([0, 1]))
        values = known.values_of(fact)[:-1]
        limit = self._pick(values) if chance() < 0.3 else min(known[fact][row].item(), values[-1])
        return ThresholdTest(fact, is_above, round(limit, 6))

    # Policy iteration

    def _improved(self, card: Card, steps: int, share: float = 1, is_wide: bool = False) -> Card:
        """Up to so many steps, on this share of a batch, for as long as they gain.

        If it `is_wide`, the first step looks further afield, as does one more after an idle one.
        """
        rollouts, was_idle = self._rollouts, False
        for step in range(steps):
            self._report()
            record = self._record(card, size := max(_FEWEST, int(self._size() * share)))
            self._stakes /= share**2  # on small batches, only large changes are worth making
            rollouts.patience = max(rollouts.patience, rollouts.longest * 3 // 2 + 20)
            more = self._restarts(record) if was_idle else []
            more += self._joint_lines(record) if is_wide and not step else []
            found = self._step(record, size, more)
            card = found.card if found else card
            is_idle = not (found and found.gain > _LITTLE * self._stakes)
            if is_idle and (was_idle or not is_wide):
                break
            was_idle = is_idle
        return card

    def _step(self, record: Record, size: int, more: Sequence[Card]) -> Contender | None:
        """The best change to a record's card, if any is likely to gain. It tries `more` too."""
        card, rollouts, stakes = record.card, self._rollouts, self._stakes
        cards = [
            card.with_list(c, near) for c, clauses in card.lists for near in neighbours(clauses)
        ]
        cards += self._fitted_changes(record, size, _PROPOSED)
        cards += more
        field = successive_halving(rollouts, record, self._fitting(cards), stakes, size // 2, 3)
        likely = [
            contender.card
            for contender in field
            if contender.merit(-0.5 * (contender.charge >= 0)) > 0
        ]
        # Changes to different choices often add up, so they are tried together too.
        joint = likely[:1]
        for other in likely[1:]:
            changed = other.differences(card)
            if all(joint[-1][choice] == card[choice] for choice in changed):
                joint.append(joint[-1])
                for choice in changed:
                    joint[-1] = joint[-1].with_list(choice, other[choice])
        final = successive_halving(
            rollouts, record, self._fitting([*joint, *likely[:2]]), stakes, size, 1
        )
        return next(
            (contender for contender in final if contender.merit(-1 * (contender.charge >= 0)) > 0),
            None,
        )

    def _fitted_changes(self, record: Record, size: int, most: int) -> list[Card]:
        """For each choice, the changes that its sampled advantages favour most."""
        card, cards = record.card, []
        for choice, advantages in self._rollouts.advantages(record, size).items():
            noise = _NOISE_PRICE * float(np.sqrt(advantages.variance.sum()))
            fitter = Fitter(advantages, card[choice], self.clock, max(_PRICE * self._stakes, noise))
            merits = {
                proposal: fitter.merit(proposal) for proposal in fitter.proposals(card[choice])
            }
            now = fitter.merit(card[choice])
            better = sorted(
                (proposal for proposal in merits if merits[proposal] > now),
                key=lambda o: -merits[o],
            )
            # The best fits to a sample are often long by luck, so some short ones are tried too.
            short = sorted(
                better,
                key=lambda proposal: (
                    _DEARER * fitter.price * complexity_of(proposal) - merits[proposal]
                ),
            )
            some = dict.fromkeys([*better[: -(-most // 2)], *short[: -(-most // 2)]])
            cards += [card.with_list(choice, proposal) for proposal in some]
        return cards

    def _resets(self, record: Record) -> dict[str, Card]:
        """For each choice whose list has tests, the card with that list's commonest answer instead.

        A line can use up the slack that a better one would need, which hides the better one's gain.
        """
        card = record.card
        return {
            choice: card.with_list(choice, self._list(choice, record.commonest(choice)))
            for choice in record.decisions
            if card[choice] and not card[choice][0].is_final
        }

    def _restarts(self, stuck: Record) -> list[Card]:
        """The card with one list reset, and then one fitted change to any of its lists."""
        size = len(stuck.journeys) // 3
        cards: list[Card] = []
        for card in self._resets(stuck).values():
            with suppress(InputError):  # without those lines, the rules may meet an error
                cards += self._fitted_changes(
                    self._rollouts.record([card], size), size, _PROPOSED // 3
                )
        return cards

    def _joint_lines(self, record: Record) -> list[Card]:
        """The best cards that put one test on two choices at once, perhaps in place of a list."""
        resets = self._resets(record)
        points = {
            c: self._turning_points(decisions.known) for c, decisions in record.decisions.items()
        }
        unusual = {
            choice: set(range(self._choices[choice])) - {record.commonest(choice)}
            for choice in record.decisions
        }
        moves = [
            (base, dict(zip((first, second), answers, strict=True)), test)
            for first, second in combinations(record.decisions, 2)
            for base in (record.card, *(resets[c] for c in (first, second) if c in resets))
            for answers in product(unusual[first], unusual[second])
            for test in points[first]
            if test.fact in record.decisions[second].known.numbers
        ]
        cards = []
        for place in self._random.permutation(len(moves))[:_MOST_SWEPT].tolist():
            changed, lines, test = moves[place]
            for choice, answer in lines.items():
                changed = changed.with_list(choice, (CardLine(answer, (test,)), *changed[choice]))
            cards.append(changed)
        for most in (_MOST_SWEPT // 8, _ELITE):
            cards = self._ranked(cards, self._size())[:most] if len(cards) > most else cards
        return cards

    def _turning_points(self, known: Observations) -> list[ThresholdTest]:
        """Tests for early and late in a journey, and for each fact that is a yes or no."""
        tests = []
        for fact in known.numbers:
            if fact in self._progress:
                values = np.quantile(known[fact], [0.15, 0.4, 0.7], method="lower").tolist()
                limits = sorted({*values, known.values_of(fact)[-2]})
                is_main = self.clock and fact == self.clock.fact
                tests += [
                    ThresholdTest(fact, up, x)
                    for x in (limits if is_main else limits[:2])
                    for up in (True, False)
                ]
            elif known.values_of(fact) == [0, 1] and fact not in self._choices:
                tests.append(ThresholdTest(fact, True, 0))
        return tests

    # Finishing

    def gain_of(self, card: Card) -> float:
        """What a card gains on the policy in force, with the benefit of one standard error."""
        record = self._rollouts.record([Card()], size := 2 * self._size())
        field = successive_halving(self._rollouts, record, [card], 0, size, 1)
        return field[0].merit(1) if field else 0

    def closed(self, card: Card) -> Card:
        """With "when" made "only when", wherever that leaves the policy in force nothing to add."""
        record = None
        for choice, (line, *more) in card.lists:
            is_fixed = choice in self._rollouts.features.fixed_answers
            if more or is_fixed or line.reads_only_results or self._choices[choice] > 2:
                continue
            record = record or self._rollouts.record([card], self._size())
            other = card.with_list(choice, [line, CardLine(1 - line.lines[0].answer)])
            if other.fits(self._scenario) and not len(record.effect_of(other)[0]):
                card = other
        return card

    def pruned(self, card: Card) -> Card:
        """Without the lines that are not clearly worth their place."""
        while card:
            record = self._record(card, size := self._size())
            parts = [(instruction.choice, instruction.clauses) for instruction in card.instructions]
            parts += [(choice, (clause,)) for choice, clauses in card.lists for clause in clauses]
            shorter = list(dict.fromkeys(card.without(*part) for part in parts))
            stakes = self._stakes or 1e-9
            field = successive_halving(self._rollouts, record, shorter, stakes, size, 2)
            if not (idle := [contender for contender in field if contender.merit(0.5) > 0]):
                break
            card = max(idle, key=Contender.merit).card
        return card
