"""What a game declares. The compiler, `describe` and the page all read these declarations."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from simcore.errors import InputError
from simcore.model.settings import Options, Setting
from simcore.syntax.source import Text
from simcore.tables.house import HouseRules

#: The state that says why a journey stopped short: 0, or a place in the system's `fates`.
FATE = "_fate"
ARRIVED = "arrived"
#: How many travellers are left, and the fate of a party that has none.
TRAVELLERS, WIPED_OUT = "travellers", "wiped_out"
#: The journey's length when it ended, whether it arrived or not.
LASTED = "lasted"


# Fields


@dataclass(frozen=True)
class Field:
    name: str
    help: str = ""


@dataclass(frozen=True)
class State(Field):
    """A number or a word that rules and effects can read and change."""

    _: KW_ONLY
    #: A number, or a formula such as a setting's name. Every change is held within the next two.
    start: int | str | Text = 0
    floor: int | str | Text | None = None
    ceiling: int | str | Text | None = None
    per_traveller: bool = False
    #: Its last value is a metric.
    metric: bool = False
    #: Effects may read it, but not change it.
    fixed: bool = False
    #: The rule that is played after each change, and handed the value before it.
    after: Text | None = None
    #: It holds fractions.
    decimals: bool = False
    #: It holds one of these words.
    options: Options | None = None
    #: The setting whose options those are, if it lists none of its own.
    options_from: str = ""


@dataclass(frozen=True)
class Sum(Field):
    """A tally, which starts at 0. A rule in Python can only add to it."""

    _: KW_ONLY
    decimals: bool = False


@dataclass(frozen=True)
class Max(Field):
    """A tally of the highest that something has been, and at least 0."""

    _: KW_ONLY
    decimals: bool = False


@dataclass(frozen=True)
class Computed(Field):
    """A reading of the state, by a formula or a function, worked out whenever it is named."""

    _: KW_ONLY
    value: Text | Callable[[Any], Any]
    per_traveller: bool = False


@dataclass(frozen=True)
class Derived(Field):
    """A metric worked out at the journey's end, by a formula over fields and settings."""

    _: KW_ONLY
    formula: str | Text
    #: It is infinite for a journey that never arrives.
    is_time: bool = False


# Rules

#: The rule that a game in text begins with, and the one that is handed each roll on a table.
JOURNEY, ON_ROLL = "journey", "on_roll"

#: A function of some journeys, which it is given as `Rows`.
Phase: TypeAlias = Callable[[Any], object]


@dataclass(frozen=True)
class Rule:
    name: str
    #: The names of the values that it is handed.
    takes: tuple[str, ...]
    text: Text

    @property
    def heading(self) -> str:
        return f"{self.name}({', '.join(self.takes)})" if self.takes else self.name

    @property
    def help(self) -> str:
        """The comment that it opens with."""
        first = self.text.words.lstrip().partition("\n")[0]
        return first.lstrip("# ") if first.startswith("#") else ""


class Repeat:
    """Play `steps` again and again: `times` times (a number or a setting), or `until` a test holds.

    The test comes before each round, and rolls no dice. A `name` such as "day" marks the loop
    whose rounds are the journey's own steps.
    """

    def __init__(
        self,
        *steps: "Phase | Repeat",
        until: Phase | None = None,
        times: int | str | None = None,
        name: str = "",
    ) -> None:
        if (until is None) == (times is None):
            raise InputError("Repeat takes either until= or times=.")
        self.steps, self.until, self.times, self.name = steps, until, times, name


# What a game offers to the analyses


@dataclass(frozen=True)
class Reading:
    """Another fair reading of an unclear rule, and the settings that play it."""

    words: str
    settings: Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class Cascade:
    """How bad luck can feed itself."""

    #: The sum that counts the setbacks, the rules after which to look, and a word for one look.
    setback: str
    trials: Sequence[Phase | str]
    trial: str
    #: The state through which one setback brings on the next. The first is the chief one.
    pressure: Sequence[str]
    #: Settings that cut the loop, what they mean in words, and the metrics to compare.
    cut: Mapping[str, object]
    cut_means: str
    costs: Sequence[str]
    #: The tables whose rows are the links of a chain.
    chain_tables: Sequence[str]
    #: State fixed on setting out. Only journeys alike in it are compared.
    alike_in: str | None = None
    #: Two settings to sweep, and any to hold, for the map of journeys that never arrive.
    runaway: Mapping[str, object] = field(default_factory=dict)
    #: More settings for that map, where the user gives none.
    runaway_defaults: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Ladder:
    """Advice when no goal is given: a setting's values, labelled by how hard they are."""

    setting: str
    values: Sequence[float | str]
    #: What is judged: for each heading, a formula over one journey.
    figures: Mapping[str, str]
    #: For each label, easiest first, the highest mean of each figure that still earns it.
    rungs: Mapping[str, Sequence[float]]

    def values_with(self, current: object) -> list[object]:
        """The ladder's values and the user's own. Numbers are sorted; words keep their order."""
        values = list(dict.fromkeys([*self.values, *([] if current is None else [current])]))
        numbers = [value for value in values if isinstance(value, int | float)]
        return [*sorted(numbers)] if len(numbers) == len(values) else values

    def steps_for(self, current: object) -> list[int]:
        """The values by which to shift a staged trip. Empty unless all of them are whole."""
        is_staged = isinstance(current, tuple) and all(isinstance(stage, int) for stage in current)
        whole = [value for value in self.values if isinstance(value, int)]
        return whole if is_staged and len(whole) == len(self.values) else []


@dataclass(frozen=True, kw_only=True)
class Policies:
    """Advice when no goal is given: the candidates that no other beats on every cost."""

    candidates: Mapping[str, Sequence[object]]
    #: For each heading, a formula over one journey. Lower is better.
    costs: Mapping[str, str]
    #: The name of the policy that takes none of the options.
    plain: str = "no options"
    #: For a setting and one of its candidates, as typed: what to call that.
    names: Mapping[tuple[str, str], str] = field(default_factory=dict)


# The game as a whole

PARTY = "party"
MAX_PARTY = 50


@dataclass(frozen=True)
class Credit:
    work: str
    author: str
    url: str = ""
    #: The licence's short name, and any statement that it asks for, word for word.
    licence: str = ""
    notice: str = ""

    def __str__(self) -> str:
        by = f", by {self.author}" if self.author else ""
        return self.work + by + (f" ({self.licence})" if self.licence else "")


class RefusedSettingsError(InputError):
    """Each setting is allowed, but the game's [refusals] forbid them together."""


@dataclass(frozen=True)
class ConditionalMessage:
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
    #: Metrics of which the players want more, such as the turns that a lantern lasts.
    more_is_better: Collection[str] = ()
    #: The counts of what a GM must have ready, such as encounters. None if the game is silent.
    prep: Sequence[str] | None = None
    #: Tallies and metrics that are infinite for a journey that never arrives.
    times: Collection[str] = ()
    #: Its file lists no times, so they were told by their names. A candle has hours too.
    are_times_guessed: bool = False
    #: Given the settings and the names of those the user gave: checks them, and returns more
    #: values for rules in Python to read.
    prepare: Callable[[Mapping[str, Any], Collection[str]], Mapping[str, Any]] | None = None
    #: Settings that cannot go together, and what a reader should know we assumed.
    refusals: Sequence[ConditionalMessage] = ()
    assumptions: Sequence[ConditionalMessage] | Callable[[Mapping[str, Any]], Sequence[str]] = ()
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
    #: For house rules written for an earlier release: gives the game and the file to use instead.
    migrate: "Callable[[System, HouseRules], tuple[System, HouseRules]] | None" = None
    #: Once house rules have changed it, the system as its author ships it.
    original: "System | None" = None

    @property
    def length(self) -> str:
        """The metric that measures the journey's length."""
        return self.headline[0]
