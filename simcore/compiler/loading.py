"""A system made ready: its tables read, and every mistake found that can be without playing."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from simcore.compiler.check import Query, TypedGame, typed_game
from simcore.compiler.lint import lint, unused
from simcore.compiler.tree import ANY
from simcore.errors import InputError, canonical, located, pick, quoted
from simcore.model.rulebook import Rulebook, values_of
from simcore.model.settings import Condition, is_per_traveller
from simcore.model.system import ARRIVED, ON_ROLL, PARTY, Computed, Ladder, State, System
from simcore.syntax.ast import Formula, NameExpr
from simcore.syntax.lexer import RESERVED
from simcore.syntax.lint import refuse_lint
from simcore.syntax.source import Span, Text
from simcore.tables.house import HouseRules, house_rules_from_text


def built_in(system: System) -> Rulebook:
    """The system as its author ships it."""
    return _ready(system.original or system)


@lru_cache(maxsize=16)
def _ready(system: System) -> Rulebook:
    tables = system.tables
    if isinstance(tables, HouseRules):
        book = Rulebook(system).with_drafts({draft.name: draft for draft in tables.tables})
        book = replace(book, sources=())
        return replace(book, notes=()) if system.is_tested else checked(book)
    with located(system.name):
        _check_names(system)
    text = tables.read_text("utf-8") if isinstance(tables, Path) else tables
    book = Rulebook(system).with_house_rules(house_rules_from_text(text, system.name))
    shipped = replace(book.system, original=None) if book.system is not system else system
    return checked(replace(book, system=shipped, sources=(), notes=(), layers=()))


def _check_names(system: System) -> None:
    """Those of a system in Python."""
    for declared in (system.fields, system.settings):
        names = [item.name for item in declared]
        for name in names:
            if names.count(name) > 1 or name == ARRIVED:
                raise InputError(f"{name} is declared twice. Give each its own name.")
            if name != canonical(name) or not name.isidentifier() or name in RESERVED:
                raise InputError(f"{quoted(name)} cannot be a name. Write it like max_days.")
    if not system.headline:
        raise InputError("headline needs a metric, first the one for the journey's length.")


def checked(rulebook: Rulebook, before: Rulebook | None = None) -> Rulebook:
    """Refuses any mistake. Adds notes on text that is new since `before`, and unused or suspect."""
    _check_declared(rulebook)
    rulebook.check_option_tables()
    game = typed_game(rulebook, afresh=True)
    _check_played(game)
    context = game.context
    rules = {
        inference.function.name
        for inference in context.functions.values()
        if inference.function.is_rule
    }
    tables, one_roll_for_all = set(context.tables_used), list(context.one_roll_for_all)
    _check_unplayed(game)
    if len(context.main_loops) > 1:
        first, second, *_ = context.main_loops
        raise second.error(
            f"only one loop can be told round by round, and {first.text.place} has it. Write this "
            "one with a plain while."
        )
    notes = [
        *unused(rulebook, before, rules, tables, context.settings_read),
        *lint(rulebook, before, one_roll_for_all),
    ]
    return replace(rulebook, notes=(*rulebook.notes, *notes)) if notes else rulebook


def check_policy(rulebook: Rulebook, name: str, policy: Formula) -> None:
    choice = rulebook.settings[name]
    assert isinstance(choice, Condition)
    with located(name):
        refuse_lint(policy, is_policy=not choice.options)
        _check_policy(typed_game(rulebook), choice, policy)


def _check_policy(game: TypedGame, choice: Condition, policy: object) -> None:
    game.policy(choice, policy, [ANY] * len(choice.takes), PARTY in game.book.settings)


def _check_played(game: TypedGame) -> None:
    """All that a journey can come to."""
    book = game.book
    if book.system.procedure:
        for table in book.tables.values():
            game.effects(table, False)
        for variable in game.variables.values():
            if variable.after:
                game.after_rule(variable, False)
    else:
        game.journey()
    for name in book.derived:
        game.question(Query(Formula(name, NameExpr(name)), is_declared=True))


def _check_unplayed(game: TypedGame) -> None:
    """The rest, with a traveller in view if there can be one, since that allows the most."""
    book, system, in_view = game.book, game.book.system, PARTY in game.book.settings
    for name, field in book.fields.items():
        if isinstance(field, Computed) and isinstance(field.value, Text):
            game.reading(name, in_view, Span(field.value, 0, 0))
    for name, setting in book.settings.items():
        if isinstance(setting, Condition):
            _check_policy(game, setting, book.default_values[name])

    def is_checked(name: str, is_rule: bool) -> bool:
        return any(key[:2] == (name, is_rule) for key in game.context.functions)

    for name, table in book.tables.items():
        if not is_checked(name, False):
            game.effects(table, in_view)
    for name in system.rules:
        if not is_checked(name, True):
            game.rule(name, in_view)
    for when, _ in system.telling.rewordings:
        game.observation(when, False)
    assumptions = () if callable(system.assumptions) else system.assumptions
    for message in (*system.refusals, *assumptions):
        game.on_settings(message.when, "no dice can be rolled here.")


def _check_declared(book: Rulebook) -> None:
    system = book.system
    source = book.sources[-1] if book.sources else system.name
    with located(source):
        for name in system.headline:
            pick("headline metric", name, book.metrics)
        for name in system.times:
            pick("metric in times", name, book.metrics)
        for name in system.stages.carried:
            pick("carried state", name, [n for n, f in book.fields.items() if isinstance(f, State)])
        for name in system.stages.first_only:
            pick("setting", name, book.settings)
        if ON_ROLL in system.rules and len(system.rules[ON_ROLL].takes) != 1:
            raise InputError(f'{ON_ROLL} is handed one result. Write "{ON_ROLL}(result)".')
        each = [s.name for s in system.settings if is_per_traveller(s)]
        if each and not isinstance(book.default_values.get(PARTY), int):
            raise InputError(f"{each[0]} is for each traveller, so add {PARTY} = 4 to [settings].")
        values_of(book, {})
        for reading in system.readings:
            book.parse_settings(reading.settings)
        for name in system.trouble or ():
            pick("metric", name, book.metrics)
        if cascade := system.cascade:
            book.parse_settings(cascade.cut)
            named: list[tuple[str, Iterable[str], Iterable[str]]] = [
                ("metric", [cascade.setback, *cascade.costs], book.metrics),
                ("state", [*cascade.pressure, *filter(None, [cascade.alike_in])], book.fields),
                ("table", cascade.chain_tables, book.tables),
                ("rule", [t for t in cascade.trials if isinstance(t, str)], system.rules),
            ]
            for kind, names, known in named:
                for name in names:
                    pick(f"{kind} in the cascade", name, known)
        if isinstance(advice := system.advice, Ladder):
            pick("setting", advice.setting, book.settings)
