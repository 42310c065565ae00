"""Finding every mistake in a rulebook that can be found without playing."""

from collections.abc import Iterable
from dataclasses import replace

from simcore.compiler.check import Asked, TypedGame, typed_game
from simcore.compiler.lint import lint, unused
from simcore.compiler.tree import ANY
from simcore.errors import InputError, located, pick
from simcore.model.rulebook import Rulebook, values_of
from simcore.model.settings import Condition, is_per_traveller
from simcore.model.system import ON_ROLL, PARTY, Computed, Ladder, State
from simcore.syntax.ast import Formula, NameExpr
from simcore.syntax.lint import refuse_lint
from simcore.syntax.source import Span, Text


def checked(rulebook: Rulebook, before: Rulebook | None = None) -> Rulebook:
    """With notes on what is new since `before`, and does nothing or is probably a slip."""
    _check_declared(rulebook)
    rulebook.check_option_tables()
    game = typed_game(rulebook, afresh=True)
    _check_played(game)
    context = game.context
    rules = {own.function.name for own in context.functions.values() if own.function.is_rule}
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
        game.question(Asked(Formula(name, NameExpr(name)), is_declared=True))


def _check_unplayed(game: TypedGame) -> None:
    """The rest, with a traveller in view if there can be one, since that allows the most."""
    book, system, in_view = game.book, game.book.system, PARTY in game.book.settings
    for name, field in book.fields.items():
        if isinstance(field, Computed) and isinstance(field.value, Text):
            game.reading(name, in_view, Span(field.value, 0, 0))
    for name, setting in book.settings.items():
        if isinstance(setting, Condition):
            _check_policy(game, setting, book.usual[name])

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
    for remark in (*system.refusals, *assumptions):
        game.on_settings(remark.when, "no dice can be rolled here.")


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
        if each and not isinstance(book.usual.get(PARTY), int):
            raise InputError(f"{each[0]} is for each traveller, so add {PARTY} = 4 to [settings].")
        values_of(book, {})
        for reading in system.readings:
            book.parsed(reading.settings)
        for name in system.trouble or ():
            pick("metric", name, book.metrics)
        if cascade := system.cascade:
            book.parsed(cascade.cut)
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
