"""Finding every mistake that can be found without playing, by compiling with nothing known."""

import difflib
from collections.abc import Iterable, Iterator
from dataclasses import replace

from simcore.compiler.compiler import Compiler
from simcore.compiler.ir import Symbol
from simcore.compiler.lint import slips
from simcore.compiler.program import Asked, asked_term, passes
from simcore.compiler.things import SOMETHING, Mode, Scope
from simcore.compiler.watch import Watch
from simcore.errors import InputError, located, pick, unknown
from simcore.model.rulebook import Rulebook, values_of
from simcore.model.settings import Condition, is_per_traveller
from simcore.model.system import ON_ROLL, PARTY, Computed, Ladder, State
from simcore.syntax.ast import Formula, NameExpr, Node
from simcore.syntax.lint import refuse_lint
from simcore.syntax.source import NOWHERE, Span, Text


def checked(rulebook: Rulebook, before: Rulebook | None = None) -> Rulebook:
    """With notes on what is new since `before` and does nothing."""
    _check_declared(rulebook)
    played, compiler = passes(rulebook, [], Watch(), _everything)
    if len(compiler.main_loops) > 1:
        first, second, *_ = compiler.main_loops
        raise second.error(
            f"only one loop can be told round by round, and {first.text.place} has it. Write this "
            "one with a plain while."
        )
    notes = [*_unplayed(rulebook, before, played, compiler), *slips(rulebook, before)]
    return replace(rulebook, notes=(*rulebook.notes, *notes)) if notes else rulebook


def check_asked(rulebook: Rulebook, asked: Asked) -> set[Symbol]:
    """The columns that it reads."""
    term = passes(rulebook, [], Watch(), lambda compiler: asked_term(compiler, asked))
    return set(getattr(term, "reads", ()))


def check_policy(rulebook: Rulebook, name: str, policy: Formula) -> None:
    with located(name):
        refuse_lint(policy, is_policy=True)
        passes(replace(rulebook, defaults={name: policy}), [], Watch(), lambda c: _policy(c, name))


def _policy(compiler: Compiler, name: str) -> None:
    choice = compiler.rulebook.settings[name]
    assert isinstance(choice, Condition)
    compiler.policy(choice, [SOMETHING] * len(choice.takes), 0, Scope(compiler.main, []))


def _everything(compiler: Compiler) -> tuple[set[str], Compiler]:
    """The rules and tables that a journey can come to; then all the others are read too."""
    book, system = compiler.rulebook, compiler.system
    scope = Scope(compiler.main, [])
    compiler.journey()
    for name in book.derived:
        asked_term(compiler, Asked(Formula(name, NameExpr(name)), is_declared=True))
    played = {f"rule {name}" for name in compiler.rules_played}
    played |= {f"table {name}" for name in compiler.tables_used}
    for name, field in book.fields.items():
        if isinstance(field, State | Computed) and not callable(getattr(field, "value", None)):
            at = next((Span(v, 0, 0) for v in vars(field).values() if isinstance(v, Text)), NOWHERE)
            compiler.thing(NameExpr(name, at=at), scope)
            if isinstance(field, State):
                compiler.check_bounds(field, scope)
    for name, setting in book.settings.items():
        if isinstance(setting, Condition):
            _policy(compiler, name)
    for table in book.tables.values():
        compiler.effects(table, False, NOWHERE)
    for name, rule in system.rules.items():
        if name not in compiler.rules_played:
            at = Span(rule.text, 0, 0)
            compiler.play(name, [SOMETHING] * len(rule.takes), Node(at=at), scope, False)
    for when, _ in system.telling.rewordings:
        compiler.number(compiler.formula(when), scope)
    assumptions = () if callable(system.assumptions) else system.assumptions
    for remark in (*system.refusals, *assumptions):
        own = Scope(compiler.main, [], Mode.SETTINGS, is_still="no dice can be rolled here.")
        compiler.number(compiler.formula(remark.when), own)
    return played, compiler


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


def _unplayed(
    book: Rulebook, before: Rulebook | None, played: set[str], compiler: Compiler
) -> Iterator[str]:
    """Something new that nothing uses changes no result, which its author cannot have meant."""
    rules, old_rules = book.system.rules, before.system.rules if before else {}
    old_tables = before.tables if before else {}
    for name, table in book.tables.items():
        is_python_s = book.system.procedure and (before is None or name in old_tables)
        if not (f"table {name}" in played or is_python_s or table is old_tables.get(name)):
            problem = f"{table.source}: nothing rolls on the table {name}, so it changes nothing."
            _refuse_misspelt(problem, name, old_tables)
            yield f"{problem} Put 'roll {name}' in a rule, or in another row's effect."
    for name, rule in rules.items():
        if f"rule {name}" not in played and rule is not old_rules.get(name):
            problem = f"{rule.text.place}: nothing plays this rule, so it changes nothing."
            _refuse_misspelt(problem, name, old_rules)
            yield f"{problem} Put '{name}' on a line of another rule."
    read = compiler.given.read | {PARTY} | {s.stand_in for s in book.settings.values()}
    for name in book.settings if before else ():
        if before and name not in before.settings and name not in read:
            raise InputError(
                f"{book.layers[-1].source}: {unknown('setting', name, before.settings)} "
                "A new setting needs a rule or an effect that reads it."
            )


def _refuse_misspelt(problem: str, name: str, old: Iterable[str]) -> None:
    if name not in old and (near := difflib.get_close_matches(name, old, n=1, cutoff=0.8)):
        raise InputError(f"{problem} Did you mean '{near[0]}'?")
