"""The settings, as terms. One that every scenario shares is a plain number, and folds away."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from simcore.compiler import ir
from simcore.compiler.ir import CELL, Block, Term, Var
from simcore.compiler.things import UNKNOWN
from simcore.model.rulebook import MUTED, Rulebook, Values, values_of
from simcore.model.settings import is_per_traveller
from simcore.model.system import PARTY
from simcore.syntax.source import Span

#: In place of a number: one that is not known.
SOME = object()


class NotUniformError(Exception):
    """The scenarios differ in a setting that they cannot be played together with."""

    def __init__(self, alike: Sequence[object]) -> None:
        #: For each scenario, something that those that can be played together share.
        self.alike = alike

    def groups(self, cells: Sequence[int]) -> list[list[int]]:
        groups: dict[object, list[int]] = {}
        for cell, likeness in zip(cells, self.alike, strict=True):
            groups.setdefault(likeness, []).append(cell)
        return list(groups.values())


def shared(values: Sequence[Any]) -> Any:
    if any(value != values[0] for value in values):
        raise NotUniformError([repr(value) for value in values])
    return values[0]


class Given:
    """With no `cells`, every setting is unknown, so that nothing goes unchecked."""

    def __init__(self, rulebook: Rulebook, cells: Sequence[Values]) -> None:
        self.rulebook, self.cells = rulebook, cells
        self.read: set[str] = set()
        #: What sets up the columns of the settings that differ.
        self.start: Block = []
        self.hoists = True
        self._columns: dict[tuple[float, ...], Var] = {}

    @property
    def party(self) -> int:
        return int(self.one(PARTY)) if self.cells else 2

    @cached_property
    def prepared(self) -> Values:
        """The settings, with whatever a system in Python works out from them."""
        if self.cells:
            return self.cells[0]
        return values_of(self.rulebook, {})

    def values(self, name: str) -> list[Any]:
        self.read.add(name)
        return [cell[name] for cell in self.cells]

    def one(self, name: str) -> Any:
        return shared(self.values(name))

    def is_given(self, name: str) -> Term:
        values = self.values(name)
        return int(shared([value is not None for value in values])) if values else UNKNOWN

    def term(
        self, name: str, who: int, at: Span, number: Callable[[Any], float] = lambda v: v + 0
    ) -> Term:
        if not self.is_given(name):
            words = f"{name} has no value. Give it one, or test given({name}) first."
            return ir.Fail(words, at)
        setting = self.rulebook.settings.get(name)
        each = setting and is_per_traveller(setting)
        values = [value[who] if each else value for value in self.values(name)]
        return UNKNOWN if SOME in values else self.by_cell(list(map(number, values)))

    def muted_row(self, table: str) -> Term:
        """The row of this table whose effect is left out, or -1."""
        muted = [cell.get(MUTED, ("", 0)) for cell in self.cells]
        return self.by_cell([row if name == table else -1 for name, row in muted]) if muted else -1

    def by_cell(self, numbers: Sequence[float]) -> Term:
        if not numbers:
            return UNKNOWN
        term = ir.lookup(numbers, 0, Var(CELL))
        if isinstance(term, ir.Expr) and self.hoists:
            if (key := tuple(numbers)) not in self._columns:
                self._columns[key] = Var(ir.internal(f"setting{len(self._columns)}"))
                self.start.append(ir.Assign(self._columns[key].symbol, term))
            return self._columns[key]
        return term
