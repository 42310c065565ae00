"""A card of advice, in the words of the table.

A limit that moves with the days is shown as a grid. Whatever depends only on the results that a
choice is handed is worked out for every such result, and shown as a list of them with their dice.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from simcore.analysis.strategy.cards import (
    CardLine,
    Clock,
    DecisionList,
    Instruction,
    MembershipTest,
    ResultRanking,
    ScheduleTest,
    Test,
    ThresholdTest,
    answers_of,
    facts_read,
    is_truth,
)
from simcore.analysis.strategy.facts import (
    Features,
    Observations,
    TableRows,
    options_of,
    values_handed,
)
from simcore.compiler.ir import DType
from simcore.compiler.watch import ROW
from simcore.errors import InputError, canonical
from simcore.model.system import Computed, ConditionalMessage, Max, State, Sum
from simcore.prose import listed, singular, spaced, titled
from simcore.render.blocks import Listing, when
from simcore.render.words import formula_words
from simcore.runtime.scenario import Scenario
from simcore.solvers.mdp.state_graph import Policy
from simcore.syntax.ast import Formula, NameExpr, Node, OpExpr
from simcore.syntax.parser import parse_formula
from simcore.syntax.source import Text

#: Names for a handed value that need a noun, with how to give them one.
_HELD = ("kept", "chosen", "drawn", "held")
#: A policy in force is worked out for at most this many combinations of results, of which at most
#: this many differ in what it reads.
_MOST_COMBINATIONS, _MOST_CASES = 3_000, 200
#: A policy in force that is longer than this is not put into words.
_LONGEST_POLICY = 120
_GRID_COLUMNS = 10
_SIGNS = {
    "<=": "is at most", ">=": "is at least", "==": "is", "!=": "is not",
    "<": "is below", ">": "is above", "*": "times",
}  # fmt: skip


@dataclass(frozen=True)
class CardEntry:
    """A sentence of a card, and the list that follows it."""

    text: str
    items: Sequence[str] = ()
    #: Its place among the card's instructions. It has none if it only spells out the usual play.
    place: int | None = None

    @property
    def numbered(self) -> str:
        return self.text if self.place is None else f"{self.place + 1}. {self.text}"

    @property
    def inline(self) -> str:
        return " ".join(filter(None, [self.text, "; ".join(self.items)]))


class CardWords:
    """`sources` has each choice that comes up, and each way that its results were drawn."""

    def __init__(
        self,
        scenario: Scenario,
        features: Features,
        instructions: Sequence[Instruction],
        sources: Mapping[str, Sequence[Mapping[str, str]]],
    ) -> None:
        self._scenario, self._book, self._features = scenario, scenario.rulebook, features
        self._instructions, self._rows = instructions, TableRows(scenario.rulebook)
        self._sources = {instruction.choice: () for instruction in instructions} | dict(sources)
        #: For each choice, the tables that each of its results can come from.
        self._results = {
            choice: {name: [*dict.fromkeys(way[name] for way in ways)] for w in ways for name in w}
            for choice, ways in self._sources.items()
        }

    def entries(self, has_grid: bool) -> list[CardEntry]:
        """The whole card, a choice at a time. With no grid, its numbers go in the sentences."""
        entries: list[CardEntry] = []
        defaults: dict[str, int | str] = {}
        changed = {instruction.choice for instruction in self._instructions}
        met = (choice for choice in self._features.choices if choice in self._results)
        for choice in sorted(met, key=lambda choice: choice not in changed):
            instructions = [
                (at, i.clauses) for at, i in enumerate(self._instructions) if i.choice == choice
            ]
            entries += self._entries_of(choice, instructions, has_grid, defaults)
        return [
            *entries,
            *when(defaults, CardEntry(f"Where no line applies: {self.orders(defaults)}")),
        ]

    def _entries_of(
        self,
        choice: str,
        instructions: Sequence[tuple[int, DecisionList]],
        has_grid: bool,
        defaults: dict[str, int | str],
    ) -> Iterator[CardEntry]:
        """If they leave anything to the policy in force, that is added to `defaults`."""
        fixed = self._features.fixed_answers.get(choice)
        is_open, earlier = True, set[int]()
        for place, clauses in instructions:
            lead = "otherwise, " * bool(earlier - {clauses[0].lines[0].answer})
            is_tail = place == instructions[-1][0] and all(c.reads_only_results for c in clauses)
            if is_tail and (table := self._table(choice, clauses)):
                yield CardEntry(
                    titled("otherwise, " * bool(earlier) + table.text), table.items, place
                )
                return
            is_alone = len(instructions) == len(clauses) == len(clauses[0].lines) == 1
            if (
                is_alone
                and fixed not in (None, clauses[0].lines[0].answer)
                and not clauses[0].is_final
            ):
                clauses = (*clauses, CardLine(fixed or 0))
            lead = "otherwise, " if earlier and clauses[0].is_final else lead
            text = self._sentence(choice, clauses, has_grid, is_first=not earlier)
            yield CardEntry(titled(lead + text), place=place)
            earlier |= {line.answer for clause in clauses for line in clause.lines}
            is_open = not clauses[-1].is_final
        if is_open and fixed is None and (table := self._table(choice, ())):
            yield CardEntry(
                f"{'Otherwise' if instructions else 'As usual'}, {table.text}", table.items
            )
        elif is_open:
            defaults[choice] = self._policy_in_force(choice) if fixed is None else fixed

    def orders(self, answers: Mapping[str, int | str]) -> str:
        """Such as "rush, and don't scout or hunt". An answer may be the words of a policy."""
        do, refrain = [], []
        for choice, answer in answers.items():
            if isinstance(answer, str):
                do.append(f"{self._action(choice)}{answer}")
            elif answer or options_of(self._book, choice):
                do.append(self._order(choice, answer))
            else:
                refrain.append(self._action(choice))
        dont = when(refrain, f"don't {listed(refrain, 'or')}")
        is_plain = all(isinstance(answer, int) for answer in answers.values())
        return ", and ".join([*when(do, listed(do)), *dont]) if is_plain else "; ".join(do + dont)

    # Sentences

    def _action(self, choice: str) -> str:
        label = self._book.settings[choice].label or f"choose {spaced(choice)}"
        return label[:1].lower() + label[1:]

    def _order(self, choice: str, answer: int) -> str:
        if options := options_of(self._book, choice):
            return f"{self._action(choice)}: {spaced(options[answer])}"
        return "don't " * (not answer) + self._action(choice)

    def _sentence(self, choice: str, clauses: DecisionList, has_grid: bool, is_first: bool) -> str:
        action, options = self._action(choice), options_of(self._book, choice)
        first, last = clauses[0], clauses[-1]
        if isinstance(first, CardLine) and first.is_final and is_first:
            if options:
                return f"{action}: always {spaced(options[first.answer])}"
            return f"{'always' if first.answer else 'never'} {action}"
        if isinstance(first, CardLine) and len(clauses) == 2 and last.is_final:
            tests = self._tests(choice, first.tests, has_grid)
            if options:
                other = spaced(options[last.lines[0].answer])
                return f"{self._order(choice, first.answer)} when {tests}; otherwise {other}"
            return f"{action} {'only when' if first.answer else 'unless'} {tests}"
        said = (
            self._ranking(choice, clause)
            if isinstance(clause, ResultRanking)
            else self._order(choice, clause.answer)
            + f" when {self._tests(choice, clause.tests, has_grid)}" * bool(clause.tests)
            for clause in clauses
        )
        return "; otherwise, ".join(said)

    def _ranking(self, choice: str, ranking: ResultRanking) -> str:
        named = [(self._label(choice, ranking.first, x), is_top) for x, is_top in ranking.extremes]
        top, bottom = ([x for x, is_top in named if is_top is end] for end in (True, False))
        order = ", then ".join([*top, "any other", *reversed(bottom)])
        first, second = (self._value(choice, value) for value in (ranking.first, ranking.second))
        return (
            f"{self._action(choice)} when {second} comes before {first} in this order, and don't "
            f"when it comes after: {order}"
        )

    def _tests(self, choice: str, tests: Sequence[Test], has_grid: bool) -> str:
        said = [
            self._membership(choice, test)
            if isinstance(test, MembershipTest)
            else self._threshold(choice, test)
            if isinstance(test, ThresholdTest)
            else self._schedule(choice, test, has_grid)
            for test in tests
        ]
        is_long = len(said) > 2 or any("," in phrase or ") or " in phrase for phrase in said)
        return (", and " if is_long else " and ").join(said)

    def _membership(self, choice: str, test: MembershipTest) -> str:
        labels = listed([self._label(choice, test.result, label) for label in test.labels], "or")
        return f"{self._value(choice, test.result)} is {'not ' * (not test.is_in)}{labels}"

    def _threshold(self, choice: str, test: ThresholdTest) -> str:
        fact, limit, no = test.fact, test.limit, "not " * (not test.is_above)
        if is_truth(fact):
            name, sign, other = fact.split(" ", 2)
            other = f"from the {spaced(other)} table" if sign == "in" else spaced(other.strip('"'))
            return f"{self._value(choice, name)} is {no}{other}"
        if 0 <= limit < 1 and self._is_flag(fact):
            if fact in self._features.choices:
                return f"you {'do not ' * bool(no)}{self._action(fact)}"
            if self._is_party_wide(choice, fact):
                return f"{'anyone' if test.is_above else 'nobody'} is {spaced(fact)}"
            return no + spaced(fact)
        is_whole = self._is_whole(fact)
        least = np.floor(limit) + 1
        if fact == self._book.step and is_whole:
            when_ = (
                f"{_plain(least)} or later" if test.is_above else f"{_plain(least - 1)} or earlier"
            )
            return f"it is {fact} {when_}"
        name = self._name(choice, fact, test.is_above)
        if name == spaced(fact) and name.endswith("s left") and limit >= 1 and is_whole:
            count = f"{_plain(least)} or more" if test.is_above else f"at most {_plain(least - 1)}"
            things = name.removesuffix(" left")
            is_one = least == 2 and not test.is_above
            return f"{count} {singular(things)} is left" if is_one else f"{count} {things} are left"
        if not test.is_above:
            return f"{name} is {_plain(limit)}" + " or less" * (
                limit != 0 or not self._is_count(fact)
            )
        return (
            f"{name} is {_plain(least)} or more" if is_whole else f"{name} is above {_plain(limit)}"
        )

    def _schedule(self, choice: str, test: ScheduleTest, has_grid: bool) -> str:
        lead = f"{self._name(choice, test.fact, test.is_above)} is {self._comparison(test)}"
        if has_grid:
            return f"{lead} the number in the grid"
        clock = self._name(choice, test.clock.fact, True)
        where = f"on {clock}" if test.clock.fact == self._book.step else f"when {clock} is"
        cells = zip(counts := self._cells(test), _headings(test.clock, [counts]), strict=False)
        return f"{lead} {', '.join(f'{cell} {where} {tick}' for cell, tick in cells)}"

    def _comparison(self, test: ScheduleTest) -> str:
        if not test.is_above:
            return "at most"
        return "at least" if self._is_whole(test.fact) else "above"

    def _cells(self, test: ScheduleTest) -> list[str]:
        limits = (test.limits + (test.is_above and self._is_whole(test.fact))).tolist()
        if not self._is_count(test.fact):
            return list(map(_plain, limits))
        if self._comparison(test) == "at least":
            return [_plain(max(0, limit)) for limit in limits]
        return [_plain(x) if x >= 0 else "always" if test.is_above else "never" for x in limits]

    def grids(self) -> list[Listing]:
        """For each clock, a row for each limit that moves with it."""
        rows: dict[Clock, list[tuple[str, list[str]]]] = {}
        for place, instruction in enumerate(self._instructions, start=1):
            tests = (
                test
                for clause in instruction.clauses
                for line in clause.lines
                for test in line.tests
            )
            for test in (test for test in tests if isinstance(test, ScheduleTest)):
                name = self._name(instruction.choice, test.fact, test.is_above)
                title = f"line {place}: {name} {self._comparison(test)}"
                rows.setdefault(test.clock, []).append((title, self._cells(test)))
        grids = []
        for clock, some in rows.items():
            headings = _headings(clock, [cells for _, cells in some])
            for part in np.array_split(range(len(headings)), -(-len(headings) // _GRID_COLUMNS)):
                header = [self._name("", clock.fact, True), *(headings[at] for at in part)]
                grids.append(
                    Listing(header, [[t, *(answers[at] for at in part)] for t, answers in some])
                )
        return grids

    def key(self) -> list[str]:
        """The meaning of each of the game's own formulas that the card reads."""
        facts = dict.fromkeys(
            f for instruction in self._instructions for f in facts_read(instruction.clauses)
        )
        fields = (self._book.fields.get(fact) for fact in facts)
        return [f"{titled(spaced(f.name))}: {f.help}." for f in fields if isinstance(f, Computed)]

    # Names

    def _name(self, choice: str, fact: str, is_above: bool) -> str:
        if formula := self._features.words.get(fact):
            return f"{formula_words(formula)} so far"
        if choice and fact in values_handed(self._book, choice):
            return self._value(choice, fact)
        if self._is_party_wide(choice, fact):
            return f"{'anyone' if is_above else 'everyone'}'s {spaced(fact)}"
        is_tally = isinstance(self._book.fields.get(fact), Sum | Max)
        return spaced(fact) + " so far" * is_tally

    def _value(self, choice: str, name: str) -> str:
        """One of the values that a choice is handed, or some state that holds a word."""
        if name not in values_handed(self._book, choice):
            return spaced(name)
        tables = self._results[choice].get(name, [])
        noun = singular(spaced(tables[0])) if len(tables) == 1 and tables[0][-1] == "s" else ""
        shares_table = list(self._results[choice].values()).count(tables) > 1
        if name in _HELD:
            return f"the {noun or 'result'} in hand"
        if noun and shares_table:
            return f"the {spaced(name).removesuffix(noun).strip()} {noun}"
        return f"the {noun or spaced(name)}"

    def _is_party_wide(self, choice: str, fact: str) -> bool:
        is_each = getattr(self._book.fields.get(fact), "per_traveller", False)
        return is_each and choice not in self._features.personal

    def _is_whole(self, fact: str) -> bool:
        return self._features.dtypes.get(fact, DType.REAL) is not DType.REAL

    def _is_flag(self, fact: str) -> bool:
        field = self._book.fields.get(fact)
        is_described = field and field.help.startswith(
            ("1 if", "1 while", "1 once", "1 in", "whether")
        )
        return bool(is_described) or self._features.dtypes.get(fact) is DType.BOOL

    def _is_count(self, fact: str) -> bool:
        """Whether it is never below 0."""
        field = self._book.fields.get(fact)
        return isinstance(field, Max) or (isinstance(field, State) and str(field.floor) == "0")

    # Results, with their dice

    def _label(self, choice: str, result: str, label: str) -> str:
        tables = self._results[choice].get(result, ())
        is_met = self._rows.labelled((label,), True) & np.isin(self._rows.tables, tables)
        places = [
            (f"{spaced(table)} " * (len(tables) > 1) + self._dice(list(rows))).strip()
            for table, rows in groupby(is_met.nonzero()[0].tolist(), self._rows.tables.item)
        ]
        return f"{label} ({', '.join(places)})" if any(places) else label

    def _dice(self, rows: Sequence[int]) -> str:
        """The rolls of some rows of one table, such as "2–3, 8"."""
        runs = [
            [row for _, row in run] for _, run in groupby(enumerate(rows), lambda p: p[1] - p[0])
        ]
        rolls = []
        for first, last in ((self._rows.rows[run[0]], self._rows.rows[run[-1]]) for run in runs):
            is_range = first.low is not None and last.high is not None and first.low != last.high
            ends = dict.fromkeys([first.roll, last.roll])
            rolls.append(f"{first.low}–{last.high}" if is_range else " to ".join(ends))
        return ", ".join(rolls)

    def _results_words(self, rows: Sequence[int], joint: str = "or") -> str:
        """Some rows of one table. Those with the same words are named once."""
        by_label: dict[str, list[int]] = {}
        for row in rows:
            by_label.setdefault(self._rows.rows[row].result, []).append(row)
        return listed(
            [f"{label} ({self._dice(of_label)})" for label, of_label in by_label.items()], joint
        )

    def _subset_words(self, rows: Sequence[int], names_table: bool) -> str:
        """Some rows of one table: themselves, or all but the others if those are far fewer."""
        table = self._rows.tables.item(rows[0])
        others = [row for row in self._rows.of_table(table) if row not in rows]
        if 2 * len(others) >= len(rows):
            return self._results_words(rows) + f" on the {spaced(table)} table" * names_table
        but = f" but {self._results_words(others)}" * bool(others)
        return "anything" + f" on the {spaced(table)} table" * names_table + but

    def _table(self, choice: str, clauses: DecisionList) -> CardEntry | None:
        """What some clauses, and then the policy in force, answer for every result handed over."""
        options, results = options_of(self._book, choice), self._results[choice]
        if not 0 < len(results) <= 2 - bool(options) or (clauses and clauses[0].is_final):
            return None
        tables: list[tuple[list[list[int]], Policy]] = []
        for way in self._sources[choice]:
            rows = [self._rows.of_table(table) for table in way.values()]
            if (answers := self._answers(choice, clauses, [*product(*rows)])) is None:
                return None
            tables.append((rows, answers.reshape(list(map(len, rows)))))
        if len(given := {a for _, answers in tables for a in answers.ravel().tolist()}) == 1:
            return CardEntry(self._sentence(choice, (CardLine(min(given)),), False, is_first=True))
        action, names = self._action(choice), [self._value(choice, result) for result in results]
        is_mixed = len(tables) > 1
        if len(results) == 2:
            if not is_mixed and (ranked := self._ranked_list(action, names, *tables[0])):
                return ranked
            cases = [case for table in tables for case in self._pairs(names, *table, is_mixed)]
            return CardEntry(f"{action} only in these cases:", cases)
        items = [
            (f"{spaced(options[answer])} on " if options else "")
            + self._subset_words(some, is_mixed)
            for answer in (sorted(given) if options else [1])
            for (every,), answers in tables
            if (some := np.compress(answers == answer, every).tolist())
        ]
        if options:
            return CardEntry(f"{action}, by {names[0]}:", items)
        if items[1:]:
            return CardEntry(f"{action} only on these results:", items)
        return CardEntry(f"{action} only when {names[0]} is {items[0]}")

    def _answers(
        self, choice: str, clauses: DecisionList, cases: Sequence[Sequence[int]]
    ) -> Policy | None:
        if len(cases) > _MOST_COMBINATIONS:
            return None
        is_closed = clauses and clauses[-1].is_final
        default = (
            np.zeros(len(cases), np.int16) if is_closed else self._default_answers(choice, cases)
        )
        names = [name + ROW for name in self._results[choice]]
        known = Observations(
            self._rows, dict(zip(names, np.array(cases).T, strict=True)), len(cases)
        )
        return None if default is None else answers_of(clauses, known, default)

    def _ranked_list(
        self, action: str, names: Sequence[str], rows: Sequence[list[int]], yes: Policy
    ) -> CardEntry | None:
        """For two results of one table, if the answers follow from one order of its rows."""
        if rows[0] != rows[1]:
            return None
        labels = self._rows.label_of.take(rows[0])
        differ, rank = labels[:, None] != labels, yes.sum(axis=0) - yes.sum(axis=1)
        for words, is_yes in (("higher", np.less), ("no lower", np.less_equal)):
            if (is_yes(rank[:, None], rank) == yes)[differ].all():
                tiers = [np.compress(rank == level, rows[0]).tolist() for level in np.unique(rank)]
                second = "it" if action.endswith(names[1]) else names[1]
                text = f"{action} only when {second} is {words} on this list than {names[0]}:"
                return CardEntry(text, [self._results_words(tier, "and") for tier in tiers[::-1]])
        return None

    def _pairs(
        self, names: Sequence[str], rows: Sequence[list[int]], yes: Policy, names_table: bool
    ) -> list[str]:
        """The pairs of results that get a yes, grouped by whichever of the two makes it shorter."""
        layouts = []
        for key, other, table in ((1, 0, yes.T), (0, 1, yes)):
            groups: dict[tuple[int, ...], list[int]] = {}
            for row, answers in zip(rows[key], table, strict=True):
                if partners := tuple(np.compress(answers, rows[other]).tolist()):
                    groups.setdefault(partners, []).append(row)
            layouts.append(
                [
                    f"{names[key]} is {self._subset_words(groups[partners], names_table)}, and "
                    f"{names[other]} is {self._subset_words(partners, names_table)}"
                    for partners in sorted(groups, key=len, reverse=True)
                ]
            )
        return min(layouts, key=lambda items: sum(map(len, items)))

    # The policy in force

    def _default_answers(self, choice: str, cases: Sequence[Sequence[int]]) -> Policy | None:
        """Its answer for each combination of results, if it reads nothing else but settings."""
        if (fixed := self._features.fixed_answers.get(choice)) is not None:
            return np.full(len(cases), fixed)
        if not isinstance(policy := self._scenario.values[choice], Formula):
            return None
        formulas = [self._with_results(str(policy), self._results[choice], rows) for rows in cases]
        if len(distinct := dict.fromkeys(formulas)) > _MOST_CASES:
            return None
        options, answers = options_of(self._book, choice), {}
        for text in distinct:
            tests = [f"({text}) == '{option}'" for option in options] or [f"not ({text})", text]
            answers[text] = next(
                (a for a, test in enumerate(tests) if self._holds(choice, test)), None
            )
            if answers[text] is None:
                return None
        return np.array([answers[text] for text in formulas])

    def _with_results(self, text: str, results: Mapping[str, object], rows: Sequence[int]) -> str:
        """A policy's text, with a number in place of each thing that it asks of these results."""
        for name, at in zip(results, rows, strict=True):
            row, table = self._rows.rows[at], self._book.tables[self._rows.tables[at]]
            numbers = {"worth": row.worth, "has_worth": int(table.has_worths)}
            numbers |= zip(table.columns, row.values, strict=True)
            asking = rf"""(?<![\w.]){name}(?:\.(\w+)| *([=!])= *(['"])(.*?)\3| in (\w+))"""
            for found in reversed(list(re.finditer(asking, text))):
                part, sign, _, words, source = found.groups()
                value: object = int(canonical(source or "") == table.name)
                if part:
                    value = numbers.get(part, found[0])
                elif sign:
                    value = int((canonical(words) == canonical(row.result)) == (sign == "="))
                text = f"{text[: found.start()]}({value}){text[found.end() :]}"
        return text

    def _fixed_settings(self, choice: str) -> dict[str, object]:
        book, stages = self._book, self._scenario.stages
        return {
            name: stages[0][name]
            for name in book.settings
            if name not in book.fields and name not in values_handed(book, choice)
            if all(stage[name] == stages[0][name] for stage in stages)
        }

    def _holds(self, choice: str, condition: str) -> bool | None:
        """None unless the settings alone decide it."""
        names = set(re.findall(r"[^\W\d]\w*", re.sub(r"""(['"]).*?\1""", "", condition)))
        varying = {*self._book.fields, *self._book.settings, *values_handed(self._book, choice)}
        if names & (varying - self._fixed_settings(choice).keys()):
            return None
        try:
            return bool(
                self._scenario.messages_that_apply(
                    [ConditionalMessage(Text(condition), "it holds")]
                )
            )
        except InputError:  # it rolls dice, or plays a rule
            return None

    def _policy_in_force(self, choice: str) -> int | str:
        """A fixed answer, or else the words that follow the action."""
        policy = self._scenario.values[choice]
        if not isinstance(policy, Formula) or len(str(policy)) > _LONGEST_POLICY:
            return " as your rules already say"
        if options_of(self._book, choice):
            return f": {self._option_words(choice, policy.tree)}"
        settled = self._settled(choice, policy.tree)
        return int(settled) if isinstance(settled, bool) else f" if {settled}"

    def _option_words(self, choice: str, node: Node) -> str:
        """Such as "rest if watch is 4, otherwise travel"."""
        if not (isinstance(node, OpExpr) and node.signs == ("if",)):
            return self._formula_words(choice, node.at.words)
        test = self._settled(choice, node.parts[0])
        yes, no = (self._option_words(choice, part) for part in node.parts[1:])
        return f"{yes} if {test}, otherwise {no}" if isinstance(test, str) else yes if test else no

    def _settled(self, choice: str, node: Node, within: str = "") -> bool | str:
        """A condition in words, less the parts that the settings decide.

        A formula that the game hides from players is written out.
        """
        field = self._book.fields.get(node.name) if isinstance(node, NameExpr) else None
        if isinstance(field, Computed) and not field.help and isinstance(field.value, Text):
            return self._settled(choice, parse_formula(field.value, self._book.names).tree, within)
        if isinstance(node, OpExpr) and (sign := node.signs[0]) in ("and", "or"):
            parts = [self._settled(choice, part, sign) for part in node.parts]
            words = [part for part in parts if isinstance(part, str)]
            if (decisive := sign == "or") in parts or not words:
                return decisive == (decisive in parts)
            text = f" {sign} ".join(words)
            return f"({text})" if within == "and" and len(words) > 1 else text
        holds = self._holds(choice, node.at.words)
        return self._formula_words(choice, node.at.words) if holds is None else holds

    def _formula_words(self, choice: str, text: str) -> str:
        fixed = self._fixed_settings(choice)

        def words(found: re.Match[str]) -> str:
            name, _, part = (token := found[0]).partition(".")
            if token[0] in "'\"":
                return spaced(token[1:-1])
            if type(number := fixed.get(token)) in (int, float):
                assert isinstance(number, int | float)
                return _plain(number)
            word = _SIGNS.get(token) or self._value(choice, name)
            return ", otherwise" if token == " else" else word + f"'s {spaced(part)}" * bool(part)

        said = re.sub(r"""'[^']*'|"[^"]*"| else\b|[<>=!]=|[<>*]|[^\W\d][\w.]*""", words, text)
        # Settings can leave a sum of two plain numbers after a comparison.
        adding = r"\b(below|above|most|least|is) (\d+) \+ (\d+)(?! times| [-+/]|[\d.])"
        return re.sub(adding, lambda found: f"{found[1]} {int(found[2]) + int(found[3])}", said)


def _headings(clock: Clock, rows: Sequence[Sequence[str]]) -> list[str]:
    """A heading for each tick, until no row changes any more."""
    ticks = [str(tick) for tick in range(clock.first, clock.last + 1)]
    while ticks[2:] and all(row[len(ticks) - 2] == row[-1] for row in rows):
        ticks.pop()
    ticks[0] += " or less" * (not clock.rises and clock.first > 1)
    return [*ticks[:-1], f"{ticks[-1]}+"]


def _plain(value: float) -> str:
    return f"{value + 0.0:,.9g}".replace("-", "−")
