"""A parsed rule or effect."""

from dataclasses import dataclass

from simcore.syntax.ast import Name, Node

Block = tuple[Node, ...]


@dataclass(frozen=True)
class Change(Node):
    target: Name
    #: "=", "+=" or "-="; or "let".
    sign: str
    amount: Node


@dataclass(frozen=True)
class If(Node):
    test: Node
    then: Block
    otherwise: Block = ()


@dataclass(frozen=True)
class While(Node):
    test: Node
    body: Block
    #: In `each leg while`, the word for one round.
    step: str = ""


@dataclass(frozen=True)
class Repeat(Node):
    times: Node
    body: Block


@dataclass(frozen=True)
class ForTravellers(Node):
    only_first: bool
    by: Node | None
    body: Block


@dataclass(frozen=True)
class Play(Node):
    name: Name
    values: tuple[Node, ...]


@dataclass(frozen=True)
class Return(Node):
    value: Node | None


@dataclass(frozen=True)
class RollOn(Node):
    table: Node
    modifier: Node


@dataclass(frozen=True)
class Take(Node):
    result: Node


@dataclass(frozen=True)
class Shuffle(Node):
    table: Node


@dataclass(frozen=True)
class Stop(Node):
    fate: Name


@dataclass(frozen=True)
class Say(Node):
    #: Words as they stand, and the formulas between them.
    parts: tuple[str | Node, ...]
