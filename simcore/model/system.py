"""What a rule system declares. Validation, `describe`, the manual and the page all read it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from simcore.model.fields import Field
from simcore.model.procedure import Phase, Repeat, Rule
from simcore.model.settings import Setting
from simcore.model.studies import Cascade, Ladder, Policies, Reading
from simcore.syntax.source import Text
from simcore.tables.house import HouseRules

PARTY = "party"
MAX_PARTY = 50


@dataclass(frozen=True)
class Credit:
    work: str
    author: str
    url: str = ""

    def __str__(self) -> str:
        return f"{self.work}, by {self.author}" if self.author else self.work


@dataclass(frozen=True)
class Remark:
    """Words for the settings under which a condition holds."""

    when: Text
    say: str


@dataclass(frozen=True)
class Stages:
    """A trip in stages plays the whole procedure for each, and adds up its metrics."""

    #: Settings of which a single value holds for the first stage alone.
    first_only: Sequence[str] = ()
    #: State that is handed on.
    carried: Sequence[str] = ()
    #: For each metric that is not added up: "highest", "first" or "last".
    joined: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Telling:
    """The author's own words, for a told journey."""

    #: For a table, a name for each face of its die.
    faces: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: While a condition holds, other words for some of ours.
    rewordings: Sequence[tuple[Text, Mapping[str, str]]] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class System:
    name: str
    credit: Credit
    settings: Sequence[Setting]
    fields: Sequence[Field]
    #: The metrics shown first. The first of them measures the journey's length.
    headline: Sequence[str]
    #: A system has phases in Python, or else a rule in text called `journey`.
    procedure: Sequence[Phase | Repeat] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)
    #: A house-rule file, or its text.
    tables: Path | str | HouseRules = ""
    #: Rules in Python that effects can name. Each docstring is the help.
    actions: Mapping[str, Phase] = field(default_factory=dict)
    #: The ways to never arrive: a name for `stop`, and words to follow "12% ...".
    fates: Mapping[str, str] = field(default_factory=dict)
    #: Tallies and metrics that are infinite for a journey that never arrives.
    times: Collection[str] = ()
    #: Given the settings and the names of those the user gave: checks them, and returns more
    #: values for rules in Python to read.
    prepare: Callable[[Mapping[str, Any], Collection[str]], Mapping[str, Any]] | None = None
    #: Settings that cannot go together, and what a reader should know we assumed.
    refusals: Sequence[Remark] = ()
    assumptions: Sequence[Remark] | Callable[[Mapping[str, Any]], Sequence[str]] = ()
    #: The tables of a system in Python that are rolled with modifiers, whose rows may lie
    #: beyond their dice.
    modified_tables: Collection[str] = ()
    stages: Stages = field(default_factory=Stages)
    telling: Telling = field(default_factory=Telling)
    #: For charts of what goes wrong: the metric that counts it, and the one that it is "per".
    trouble: tuple[str, str] | None = None
    cascade: Cascade | None = None
    advice: Ladder | Policies | None = None
    readings: Sequence[Reading] = ()
    #: Its text ships with simcore, whose tests check it, so it need not be checked at each start.
    is_tested: bool = False
    #: Once house rules have changed it, the system as its author ships it.
    original: "System | None" = None

    @property
    def length(self) -> str:
        """The metric that measures the journey's length."""
        return self.headline[0]
