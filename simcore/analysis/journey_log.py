"""A journey in play at the table: its log, where the log leads, and the odds from there.

Nothing is stored but the log, which is replayed from the start each time. The odds are those of
journeys that share every logged roll and answer, and are sampled after that. A roll is known by
its site and not by its order, since the compiler drops the rolls that the odds do not need.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from textwrap import shorten
from typing import Any, TypeVar

import numpy as np

from simcore.analysis.narration import Teller, ToldLine, heading
from simcore.arrays import Array
from simcore.compiler.ir import TableDice
from simcore.compiler.measure import FATES, Measure, metric
from simcore.compiler.watch import Event, Watch, Watcher
from simcore.errors import InputError
from simcore.model.rulebook import Rulebook
from simcore.model.settings import Condition
from simcore.model.system import TRAVELLERS, State
from simcore.prose import spaced
from simcore.runtime.batch import JourneyRows, SamplingDice
from simcore.runtime.frame import Rollable
from simcore.runtime.interpreter import RuleDice
from simcore.runtime.runner import BlockResult, play_block
from simcore.runtime.scenario import Scenario
from simcore.vector.columns import Value, array_of, value_of

FORMAT = 1
MAX_STEPS = 20_000
YES_OR_NO = ("no", "yes")

#: Every state and tally, as it would be typed after `--from`.
Standing = Mapping[str, str]
T = TypeVar("T")


@dataclass(frozen=True)
class Step:
    """One thing that the GM did, and all that followed before the game needed them again."""

    #: "next" plays on, "answer" and "roll" give a `value`, and "change" gives `changes`.
    action: str
    value: str = ""
    changes: Mapping[str, str] = field(default_factory=dict)
    #: False from the press of a button until the engine has filled in the rest.
    is_played: bool = False
    #: By site: the dice and their total; the choice and its answer.
    rolls: Mapping[str, tuple[str, int]] = field(default_factory=dict)
    answers: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    #: It began a round of the game's `each` loop, such as a day.
    begins_round: bool = False
    #: For a change: the stage, and how many tests of its loop had gone by.
    position: tuple[int, int] = (0, 0)
    #: For a change: the sites of that test's rolls and answers, if they no longer fit it.
    voids: Sequence[str] = ()
    #: How things then stood, if it ended between rounds. Edited rules must agree with it.
    standing: Standing = field(default_factory=dict)


@dataclass(frozen=True)
class JourneyLog:
    seed: int = 0
    #: The game stops for each roll; and for each choice.
    asks_rolls: bool = False
    asks_choices: bool = True
    #: The settings under which the last step was played, as typed.
    settings: Mapping[str, str] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()

    @property
    def text(self) -> str:
        steps = [{name: part for name, part in vars(step).items() if part} for step in self.steps]
        return json.dumps({"format": FORMAT, **asdict(self.up_to(0)), "steps": steps})

    @property
    def is_pending(self) -> bool:
        """Its last step has yet to be played."""
        return bool(self.steps) and not self.steps[-1].is_played

    def up_to(self, steps: int) -> "JourneyLog":
        return replace(self, steps=self.steps[:steps])

    def with_answer(self, choice: "AskedChoice", option: str) -> "JourneyLog":
        step = Step("answer", option, is_played=True, answers={choice.site: (choice.name, option)})
        return replace(self, steps=(*self.steps, step))

    @cached_property
    def rolls(self) -> dict[str, tuple[str, int]]:
        return self._by_site(lambda step: step.rolls)

    @cached_property
    def answers(self) -> dict[str, tuple[str, str]]:
        return self._by_site(lambda step: step.answers)

    def _by_site(self, part: Callable[[Step], Mapping[str, T]]) -> dict[str, T]:
        entries: dict[str, T] = {}
        for step in self.steps:
            for site in step.voids:
                entries.pop(site, None)
            entries |= part(step)
        return entries

    def changed(self, scenario: Scenario) -> Scenario:
        """The scenario with the GM's changes put in place where they were made."""
        for step in self.steps:
            if step.changes and step.is_played:
                scenario = scenario.overridden(*step.position, step.changes)
        return scenario


def log_from(text: str) -> JourneyLog:
    """A link can hold anything, so each part is forced into its type."""

    def as_strings(sent: Mapping[str, Any]) -> dict[str, str]:
        return {name: str(value) for name, value in sent.items()}

    def step(sent: Mapping[str, Any]) -> Step:
        stage, test = sent.get("position", (0, 0))
        return Step(
            str(sent["action"]),
            str(sent.get("value", "")),
            as_strings(sent.get("changes", {})),
            bool(sent.get("is_played")),
            {site: (str(dice), int(n)) for site, (dice, n) in sent.get("rolls", {}).items()},
            {site: (str(name), str(to)) for site, (name, to) in sent.get("answers", {}).items()},
            bool(sent.get("begins_round")),
            (int(stage), int(test)),
            tuple(map(str, sent.get("voids", ()))),
            as_strings(sent.get("standing", {})),
        )

    try:
        sent = json.loads(text)
        if sent["format"] != FORMAT:
            raise InputError("this journey was logged by a later simcore. It is kept as it is.")
        if len(sent["steps"]) > MAX_STEPS:
            raise InputError(f"this journey's log is too long. The limit is {MAX_STEPS:,} steps.")
        options = bool(sent["asks_rolls"]), bool(sent["asks_choices"])
        steps = tuple(map(step, sent["steps"]))
        return JourneyLog(int(sent["seed"]) % 2**32, *options, as_strings(sent["settings"]), steps)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError("this journey's log is damaged, and cannot be read.") from None


# Where a log leads


@dataclass(frozen=True)
class NextRound:
    #: Such as "Day 3".
    title: str
    position: tuple[int, int]
    #: The sites of the rolls and choices in the loop's test, which a change comes before.
    tested: Sequence[str]


@dataclass(frozen=True)
class AskedChoice:
    site: str
    name: str
    options: Sequence[str]
    #: The answer of the policy in force.
    default: str
    #: The traveller that it is about, from 1.
    who: int | None


@dataclass(frozen=True)
class AskedRoll:
    site: str
    name: str
    #: As written, or nothing where the outcomes are words, such as cards.
    dice: str
    #: What the table can call out, and the total that each is logged as.
    outcomes: Mapping[str, int]
    who: int | None


@dataclass(frozen=True)
class Ending:
    #: Why it never arrived, or None.
    fate: str | None
    totals: Mapping[str, float]


Stop = NextRound | AskedChoice | AskedRoll | Ending


@dataclass(frozen=True)
class Progress:
    """A log, with the story so far and what the game needs next."""

    log: JourneyLog
    #: Each part's heading, and its lines.
    story: list[tuple[str, list[str]]]
    stop: Stop
    #: At the last pause between rounds. Its tallies count that pause's stage alone.
    standing: Standing
    #: For each pause between rounds: the round that came next, and the steps that led there.
    pauses: Sequence[tuple[str, int]]


class MisfitError(Exception):
    """Under these rules and settings, the game does not go as the log says."""

    def __init__(self, step: int) -> None:
        #: The first step that does not fit, from 0.
        self.step = step


def replay(scenario: Scenario, log: JourneyLog) -> Progress:
    """Play the log. If its last step has yet to be played, the log that comes back has it."""
    if scenario.rulebook.system.procedure:
        raise InputError("only a game in rule text can be played here, and this is in Python.")
    if any(not step.is_played for step in log.steps[:-1]):
        raise InputError("this journey's log is damaged, and cannot be read.")
    if not log.is_pending:
        return _LogPlayer(scenario, log, None).run()
    before, last = log.up_to(-1), log.steps[-1]
    if not last.changes:
        return _LogPlayer(scenario, before, last).run()
    stop = _LogPlayer(scenario, before, None).run().stop
    if not isinstance(stop, NextRound):
        raise InputError("things can be changed only between one round and the next.")
    last = replace(last, position=stop.position, is_played=True)
    try:
        return _LogPlayer(scenario, before, last).run()
    except MisfitError:
        return _LogPlayer(scenario, before, replace(last, voids=stop.tested)).run()


def replay_what_fits(scenario: Scenario, log: JourneyLog) -> Progress:
    while True:
        try:
            return replay(scenario, log)
        except MisfitError as misfit:
            log = log.up_to(min(misfit.step, len(log.steps) - 1))
        except InputError:
            # A change may name state that is gone, or pass a bound that has moved.
            changes = [number for number, step in enumerate(log.steps) if step.changes]
            if not changes:
                raise
            log = log.up_to(changes[-1])


def options_of(rulebook: Rulebook, choice: str) -> Sequence[str]:
    declared = rulebook.settings[choice]
    assert isinstance(declared, Condition)
    return declared.options.words if declared.options else YES_OR_NO


class _StopError(Exception):
    """Leaves the interpreter, where the game needs the GM."""


class _LogPlayer(Teller):
    """One playing of a log. It is the journey's dice, its players and its teller."""

    watch = Watch(tells=True, choices=True, standing=True)

    def __init__(self, scenario: Scenario, log: JourneyLog, new: Step | None) -> None:
        super().__init__(scenario.rulebook)
        self._log, self._new = log, new
        # A step that is yet to be played has nothing logged, whatever a link may say.
        unplayed = [replace(new, rolls={}, answers={})] if new else []
        self._with_new = replace(log, steps=(*log.steps, *unplayed))
        self._scenario = self._with_new.changed(scenario)
        #: What the log holds and the game has yet to come to, with the step that holds it.
        self._unused: dict[str | int, int] = {}
        #: The last step that ended after each number of rounds.
        self._checks: dict[int, int] = {}
        rounds = 0
        for number, step in enumerate(log.steps):
            self._void(step)
            self._unused |= dict.fromkeys([*step.rolls, *step.answers], number)
            if step.begins_round:
                self._unused[rounds] = number
                rounds += 1
            self._checks[rounds] = number
        self._void(new)
        self._logged_rounds, self._rounds_begun = rounds, 0
        #: The new step's action is for the first stop past the log. A change needs no stop.
        self._action = new.action if new and not new.changes else ""
        self._rolls: dict[str, tuple[str, int]] = {}
        self._answers: dict[str, tuple[str, str]] = {}
        self._position, self._standing = (0, -1), dict[str, str]()
        self._tested: list[str] = []
        self._pauses: list[tuple[str, int]] = []
        self._standing_at_pause: Standing = {}
        self._stop: Stop | None = None
        self._story: list[tuple[str, list[str]]] = []
        self._roll_line: ToldLine | None = None
        self._roll_table = ""
        self._picks_traveller = False

    def _void(self, step: Step | None) -> None:
        for site in step.voids if step else ():
            self._unused.pop(site, None)

    def run(self) -> Progress:
        book, seed = self._book, self._log.seed
        measures = [metric(book, name) for name in book.metrics]
        try:
            played = play_block([self._scenario], range(1), seed, measures, lambda: self, self)
            if not self._stop:
                totals = {measure.name: played[measure][0].item() for measure in measures}
                self._check_standing()
                self._action_is()
                self._stop_at(Ending([None, *book.system.fates][int(played[FATES][0])], totals))
        except _StopError:
            pass
        except InputError:
            if not self._stop:
                raise
        assert self._stop
        stop = self._named(self._stop) if isinstance(self._stop, AskedRoll) else self._stop
        log, standing = self._completed(stop), self._standing_at_pause
        return Progress(log, self._story, stop, standing, self._pauses)

    def _completed(self, stop: Stop) -> JourneyLog:
        if not self._new:
            return self._log
        step = replace(
            self._new,
            is_played=True,
            rolls=self._rolls,
            answers=self._answers,
            begins_round=self._rounds_begun > self._logged_rounds,
            standing=self._standing if isinstance(stop, NextRound | Ending) else {},
        )
        return replace(self._log, steps=(*self._log.steps, step))

    def _action_is(self, *fitting: str) -> bool:
        """The game has come past the log. Whether the new step is for this very stop."""
        if self._unused:
            raise MisfitError(min(self._unused.values()))
        action, self._action = self._action, ""
        if action and action not in fitting:
            raise InputError("the journey had moved on, so that step was not taken.")
        return bool(action)

    def _stop_at(self, stop: Stop) -> None:
        self._stop, self._story = stop, self.stages
        title, _ = self._parts[-1]
        is_within_a_round = self._pauses and not isinstance(stop, NextRound | Ending)
        if is_within_a_round and title not in dict(self._story):
            self._story.append((title, []))

    # The dice

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        if self._stop:
            raise _StopError
        sizes = tuple(int(array_of(number, 1)[0]) for number in numbers)
        totals = roll.odds(self._book, sizes).outcomes.tolist()
        key, dice = f"{site:x}", _written(self._book, roll, sizes)
        self._tested.append(key)
        if key in self._with_new.rolls:
            logged_dice, total = self._with_new.rolls[key]
            step = self._unused.pop(key)
            if logged_dice != dice or total not in totals:
                raise MisfitError(step)
            return total
        total = int(array_of(SamplingDice().draw(rows, roll, numbers, site), 1)[0])
        if len(totals) == 1:
            return total
        if self._action_is("roll", "next"):
            assert self._new
            total = _typed_total(self._new.value, dice, totals) if self._new.value else total
        elif self._log.asks_rolls or not self._new:
            # The game goes on a little, on a total that is not kept, to learn the roll's name.
            self._stop_at(AskedRoll(key, _rule_line(roll), dice, {str(n): n for n in totals}, None))
            return total
        self._rolls[key] = dice, total
        return total

    def _named(self, roll: AskedRoll) -> AskedRoll:
        """A roll has the name under which it is told: "Navigation check: 14 against 11"."""
        if self._picks_traveller:
            picked = self._each_outcome(roll, "picked")["who"].tolist()
            travellers = (f"Traveller {who + 1}" for who in picked)
            outcomes = dict(zip(travellers, roll.outcomes.values(), strict=True))
            return replace(roll, name="Who is picked at random?", dice="", outcomes=outcomes)
        if not (line := self._roll_line):
            return roll
        name, colon, _ = (line.spoken_as or line).words.partition(":")
        is_a_name = colon and not line.is_row and not any(map(str.isdigit, name))
        roll = replace(roll, name=name if is_a_name else roll.name, who=line.who)
        if not self._roll_table:
            return roll
        table = self._book.tables[self._roll_table]
        if table.deck:
            return replace(roll, dice="", outcomes=self._cards_left(roll, table.name))
        faces = self._book.system.telling.faces.get(table.name, ())
        if list(roll.outcomes.values()) == list(range(1, len(faces) + 1)):
            return replace(roll, dice="", outcomes={face: n for n, face in enumerate(faces, 1)})
        return roll

    def _cards_left(self, roll: AskedRoll, deck: str) -> dict[str, int]:
        """A deal is logged as a place among the cards left. Alike cards share a button."""
        table, dealt = self._book.tables[deck], self._each_outcome(roll, "draw")
        faces, places = dealt["total"].astype(np.int64), roll.outcomes.values()
        # With a modifier, two cards of one row can give different results.
        cards = zip(table.row_at(faces).tolist(), dealt["row"].tolist(), strict=True)
        kinds = dict(zip(cards, zip(faces.tolist(), places, strict=True), strict=True))
        names = {kind: table.rows[kind[0]].result or table.rows[kind[0]].roll for kind in kinds}
        uses = Counter(names.values())
        return {
            names[kind] + f" (card {face})" * (uses[names[kind]] > 1): place
            for kind, (face, place) in sorted(kinds.items())
        }

    def _each_outcome(self, roll: AskedRoll, event: str) -> Mapping[str, Array]:
        """The values of the event that follows the roll, for each total that it can have."""
        places = np.array(list(roll.outcomes.values()))
        log = self._completed(roll)
        dice = _LoggedDice(log, {roll.site: value_of(places)})
        dealer = _Dealer(self._book, log, dice, event)
        try:
            play_block([self._scenario], range(len(places)), 0, [], lambda: dealer, dice)
        except _StopError:
            return dealer.values
        raise AssertionError(f"no {event} followed the roll")

    # The players

    def decides(self, seen: Event) -> int:
        if self._stop:
            raise _StopError
        key, name = f"{seen.site:x}", str(seen.about)
        options = options_of(self._book, name)
        self._tested.append(key)
        if key in self._with_new.answers:
            (logged_name, answer), step = self._with_new.answers[key], self._unused.pop(key)
            if logged_name != name or answer not in options:
                raise MisfitError(step)
            return options.index(answer)
        answer = options[int(seen.values[""][0])]
        if self._action_is("answer", "next"):
            assert self._new
            answer = self._new.value or answer
            if answer not in options:
                raise InputError(f"{answer} is not an answer to this choice.")
        elif self._log.asks_choices or not self._new:
            who = None if seen.who is None else int(seen.who[0]) + 1
            self._stop_at(AskedChoice(key, name, options, answer, who))
            raise _StopError
        self._answers[key] = name, answer
        return options.index(answer)

    # The teller

    def sees(self, seen: Event) -> None:
        if self._stop and seen.event in ("standing", "step", "stage"):
            raise _StopError
        if seen.event == "standing":
            self._standing = _standing_in(self._book, seen)
            self._position = self._position[0], self._position[1] + 1
            self._tested = []
            self._tell_changes()
            return
        if isinstance(self._stop, AskedRoll) and seen.event == "picked" and not self._roll_line:
            self._picks_traveller = True
            raise _StopError
        if isinstance(self._stop, AskedRoll) and seen.event in ("roll", "draw"):
            self._sees_asked_roll(seen, self._stop)
            return
        super().sees(seen)
        if seen.event == "stage":
            self._position = int(str(seen.about)) - 1, -1
        elif seen.event == "step":
            self._begin_round()

    def _sees_asked_roll(self, seen: Event, roll: AskedRoll) -> None:
        super().sees(seen)
        self._roll_line = self._last
        self._roll_table = str(seen.about) if seen.event == "draw" else ""
        local = self._roll_line.local if self._roll_line else ""
        name = heading(self._roll_table) or self._speakers[-1].title or heading(local)
        self._stop = replace(roll, name=name or roll.name)

    def _tell_changes(self) -> None:
        for step in self._with_new.steps:
            if step.changes and step.position == self._position:
                changes = (f"{spaced(name)} now {to}" for name, to in step.changes.items())
                self._line(f"The GM changes things [{'; '.join(changes)}]").who = None
                self._count_rounds_from(step.changes)

    def _count_rounds_from(self, changes: Mapping[str, str]) -> None:
        """With `days` changed to 5, the next is day 6. No day's number is used twice."""
        step = self._book.step
        if name := next((name for name in (step, f"{step}s") if name in changes), None):
            gone_by = self._standing.get(name, "")
            self._rounds = max(self._rounds, int(gone_by) if gone_by.isdigit() else 0)

    def _begin_round(self) -> None:
        title, self._standing_at_pause = self._parts[-1][0], self._standing
        self._check_standing()
        if self._rounds_begun < self._logged_rounds:
            self._pauses.append((title, self._unused.pop(self._rounds_begun)))
        elif self._action_is("next"):
            self._pauses.append((title, len(self._log.steps)))
        else:
            self._stop_at(NextRound(title, self._position, tuple(self._tested)))
            raise _StopError
        self._rounds_begun += 1

    def _check_standing(self) -> None:
        is_just_changed = self._new and self._new.changes and self._new.position <= self._position
        if (step := self._checks.get(self._rounds_begun)) is not None and not is_just_changed:
            logged = self._log.steps[step].standing
            if any(logged.get(name, now) != now for name, now in self._standing.items()):
                # The whole round is in doubt, and not only the step that ended it.
                raise MisfitError(self._pauses[-1][1] if self._pauses else 0)


def _standing_in(rulebook: Rulebook, seen: Event) -> dict[str, str]:
    """The note has a value for each traveller, named as `hp[0]` is, and a number for each word."""
    values: dict[str, list[str]] = {}
    for key, column in seen.values.items():
        name, value = key.partition("[")[0], column[0].item()
        field = rulebook.fields.get(name)
        if not field:  # it says who has left
            name, value = TRAVELLERS, not value
        options = field.options if isinstance(field, State) else None
        values.setdefault(name, []).append(options.words[value] if options else f"{value:.10g}")
    return {name: "/".join(each) for name, each in values.items()}


def _written(rulebook: Rulebook, roll: Rollable, sizes: Sequence[int]) -> str:
    assert isinstance(roll, RuleDice)
    if isinstance(roll.dice, TableDice):
        return str(rulebook.tables[roll.dice.table].dice)
    return roll.dice.written(*sizes)


def _rule_line(roll: Rollable) -> str:
    """A roll with no other name is known by the formula, or the line of a rule, that makes it."""
    assert isinstance(roll, RuleDice)
    words = roll.at.text.words
    part, _, name = roll.at.text.place.rpartition(", ")[2].partition(" ")
    if part in ("formula", "state", "metric"):
        return heading(name)
    line = words[words.rfind("\n", 0, roll.at.start) + 1 :].partition("\n")[0]
    return f"For “{shorten(line, 60, placeholder='…')}”"


def _typed_total(typed: str, dice: str, totals: Sequence[int]) -> int:
    by_text = {str(total): total for total in totals}
    if (total := by_text.get(typed.strip().replace("−", "-").lstrip("+"))) is None:
        raise InputError(
            f"{dice} cannot roll {typed.strip()[:20]}. Give what the dice show, "
            f"from {min(totals)} to {max(totals)}, with no modifier added."
        )
    return total


# The odds from here


class _LoggedDice(SamplingDice):
    """Every journey has the logged rolls, and its own dice after them."""

    def __init__(self, log: JourneyLog, others: Mapping[str, Value] | None = None) -> None:
        self._rolls, self._others = log.rolls, others or {}
        self.has_rolled_others = False

    def draw(self, rows: JourneyRows, roll: Rollable, numbers: list[Value], site: int) -> Value:
        if (key := f"{site:x}") in self._others:
            self.has_rolled_others = True
            return self._others[key]
        if key not in self._rolls:
            return super().draw(rows, roll, numbers, site)
        total = self._rolls[key][1]
        assert isinstance(roll, RuleDice)
        if isinstance(dice := roll.dice, TableDice) and dice.first is not None:
            return dice.first + int(rows.rulebook.tables[dice.table].row_at(np.array(total)))
        return total


class _LoggedAnswers(Watcher):
    """Every journey has the logged answers, and the policy in force after them."""

    def __init__(self, rulebook: Rulebook, log: JourneyLog) -> None:
        self._book, self._answers = rulebook, log.answers
        self.watch = Watch(choices=bool(log.answers))

    def decides(self, seen: Event) -> int | None:
        if not (logged := self._answers.get(f"{seen.site:x}")):
            return None
        return options_of(self._book, logged[0]).index(logged[1])


class _Dealer(_LoggedAnswers):
    """Sees the card or traveller that each journey draws with a roll that is not in the log."""

    def __init__(self, rulebook: Rulebook, log: JourneyLog, dice: _LoggedDice, event: str) -> None:
        super().__init__(rulebook, log)
        self.watch, self._dice, self._event = _LogPlayer.watch, dice, event
        self.values: Mapping[str, Array] = {}

    def sees(self, seen: Event) -> None:
        if seen.event == self._event and self._dice.has_rolled_others:
            self.values = seen.values
            raise _StopError


def played_on(
    scenario: Scenario, log: JourneyLog, measures: Iterable[Measure], n: int
) -> BlockResult[Watcher]:
    """`n` journeys that share the log. Those of two logs share their later luck."""
    answers = _LoggedAnswers(scenario.rulebook, log)
    changed = log.changed(scenario)
    return play_block([changed], range(n), 0, measures, lambda: answers, _LoggedDice(log))
