"""The settings of the scenarios that are compiled together, each a cell of a sweep's grid.

A setting that every cell shares is a plain number, and folds away.
"""

from collections.abc import Sequence
from typing import Any

from simcore.compiler import ir, tree
from simcore.compiler.ir import CELL, Block, Term, Var
from simcore.model.rulebook import MUTED, SettingValues
from simcore.model.settings import Condition
from simcore.model.system import PARTY

#: In place of a setting's value: some number, which is not known.
ANY_NUMBER = object()
UNKNOWN = Var(ir.internal("unknown"))


class NotUniformError(Exception):
    """The scenarios differ in a setting that they must share to be played together."""

    def __init__(self, keys: Sequence[object]) -> None:
        #: For each scenario, a key that is equal among those that can be played together.
        self.keys = keys

    def groups(self, cells: Sequence[int]) -> list[list[int]]:
        groups: dict[object, list[int]] = {}
        for cell, key in zip(cells, self.keys, strict=True):
            groups.setdefault(key, []).append(cell)
        return list(groups.values())


def shared(values: Sequence[Any]) -> Any:
    if any(value != values[0] for value in values):
        raise NotUniformError([repr(value) for value in values])
    return values[0]


class Cells:
    """Gives each setting as an IR term, and records which were read."""

    def __init__(self, settings: Sequence[SettingValues], hoists: bool = False) -> None:
        """With `hoists`, a setting that differs is looked up once, by the statements in `start`."""
        self.settings, self._hoists = settings, hoists
        self.names_read: set[str] = set()
        self.start: Block = []
        self._columns: dict[tuple[float, ...], Var] = {}
        self._terms: dict[object, list[Term]] = {}

    @property
    def party(self) -> range:
        return range(int(shared(self.values(PARTY))))

    def values(self, name: str) -> list[Any]:
        self.names_read.add(name)
        return [cell[name] for cell in self.settings]

    def is_given(self, name: str) -> int:
        return int(shared([value is not None for value in self.values(name)]))

    def terms(self, read: tree.SettingRead) -> list[Term]:
        """Its one value, or each traveller's."""
        name, numbers = read.name, read.numbers
        key = (name, *numbers.values()) if numbers else name
        if key not in self._terms:
            if not self.is_given(name):
                message = f"{name} has no value. Give it one, or test given({name}) first."
                return [ir.Fail(message, read.at)] * (len(self.party) if read.each else 1)
            values = self.values(name)
            each = (
                [[value[who] for value in values] for who in self.party] if read.each else [values]
            )
            self._terms[key] = [
                UNKNOWN
                if ANY_NUMBER in cell_values
                else self.by_cell([numbers[v] if numbers else v + 0 for v in cell_values])
                for cell_values in each
            ]
        return self._terms[key]

    def along(self, node: tree.Along) -> list[float] | None:
        """The terrain at each step of the route, if there is one."""
        route, setting = node.route, node.setting
        if not self.is_given(route.name):
            return None
        values = route.along(shared(self.values(route.name)), setting.name, setting.default)
        return [node.numbers[str(value)] if node.numbers else int(bool(value)) for value in values]

    def policies(self, choice: Condition) -> list[object]:
        """The different ones among the cells."""
        return list(dict.fromkeys(self.values(choice.name)))

    def muted_row(self, table: str) -> Term:
        """The row of this table whose effect is left out, or -1."""
        muted = [cell.get(MUTED, ("", 0)) for cell in self.settings]
        return self.by_cell([row if name == table else -1 for name, row in muted])

    def by_cell(self, numbers: Sequence[float]) -> Term:
        term = ir.lookup(numbers, 0, _CELL)
        if isinstance(term, ir.Expr) and self._hoists:
            if (key := tuple(numbers)) not in self._columns:
                self._columns[key] = Var(ir.internal(f"setting{len(self._columns)}"), term.dtype)
                self.start.append(ir.Assign(self._columns[key].symbol, term))
            return self._columns[key]
        return term


_CELL = Var(CELL, ir.DType.INT)
