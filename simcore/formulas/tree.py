"""A parsed formula."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from simcore.dice import Dice

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


@dataclass(frozen=True)
class Literal:
    value: float


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Throw:
    dice: Dice


@dataclass(frozen=True)
class Figure:
    """In a goal: `mean(x)`, `chance(x)` or a percentile such as `p95(x)`."""

    kind: str
    of: str
    #: The settings that it is taken at, each with its value as text.
    settings: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return f"{self.kind}({', '.join([self.of, *map('='.join, self.settings)])})"


@dataclass(frozen=True)
class Operation:
    """`signs` holds one operator, or those of a chain of comparisons such as `1 < x <= 3`."""

    signs: tuple[str, ...]
    parts: tuple["Node", ...]


Node = Literal | Name | Throw | Figure | Operation


@dataclass(frozen=True)
class Formula:
    text: str
    tree: Node = field(repr=False, hash=False)

    def __str__(self) -> str:
        return self.text

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(n.name for n in walk(self.tree) if isinstance(n, Name)))

    @property
    def figures(self) -> list[Figure]:
        return list(dict.fromkeys(n for n in walk(self.tree) if isinstance(n, Figure)))

    @property
    def is_condition(self) -> bool:
        tree = self.tree
        return isinstance(tree, Operation) and tree.signs[0] in (*COMPARISONS, "and", "or", "not")


def walk(node: Node) -> Iterator[Node]:
    yield node
    if isinstance(node, Operation):
        for part in node.parts:
            yield from walk(part)


def rewritten(node: Node, rewrite: Callable[[Node], Node | None]) -> Node:
    """The tree with each outermost part that `rewrite` answers for replaced."""
    if (new := rewrite(node)) is not None:
        return new
    if isinstance(node, Operation):
        return replace(node, parts=tuple(rewritten(part, rewrite) for part in node.parts))
    return node
