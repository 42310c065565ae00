"""What a rule system declares. Validation, `describe`, the manual and the app all read it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simcore.engine.fields import Field
from simcore.engine.procedure import Phase, Repeat, Step
from simcore.engine.settings import Setting

if TYPE_CHECKING:
    from simcore.engine.rows import Rows


@dataclass(frozen=True)
class Credit:
    work: str
    author: str
    url: str = ""

    def __str__(self) -> str:
        return f"{self.work}, by {self.author}"


@dataclass(frozen=True, kw_only=True)
class Cascade:
    """How bad luck can feed itself."""

    #: The sum that counts the setbacks, the phases after which to look, and a word for one look.
    setback: str
    trials: Sequence[Phase]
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
    values: Sequence[int]
    #: What is judged: for each heading, a formula over one journey.
    figures: Mapping[str, str]
    #: For each label, easiest first, the highest mean of each figure that still earns it.
    rungs: Mapping[str, Sequence[float]]


@dataclass(frozen=True, kw_only=True)
class Policies:
    """Advice when no goal is given: the candidates that no other beats on every cost."""

    candidates: Mapping[str, Sequence[object]]
    #: For each heading, a formula over one journey. Lower is better.
    costs: Mapping[str, str]
    #: The name of the policy that takes none of the options.
    plain: str = "no options"


@dataclass(frozen=True)
class Reading:
    """Another fair way to read an unclear rule, and the settings that play it."""

    words: str
    settings: Mapping[str, object]


@dataclass(frozen=True, kw_only=True, eq=False)
class System:
    name: str
    credit: Credit
    settings: Sequence[Setting]
    fields: Sequence[Field]
    procedure: Sequence[Step]
    #: The metrics shown first. The first of them measures the journey's length.
    headline: Sequence[str]
    #: A house-rule file, or its text.
    tables: Path | str = ""
    #: What effects can name where arithmetic will not do. Each docstring is the help.
    actions: Mapping[str, Phase] = field(default_factory=dict)
    #: The ways to never arrive: a name for `Rows.stop`, and words to follow "12% ...".
    fates: Mapping[str, str] = field(default_factory=dict)
    #: Given the settings and the names of those the user gave: checks them, and returns more
    #: values for the rules to read.
    prepare: Callable[[Mapping[str, Any], Collection[str]], Mapping[str, Any]] | None = None
    #: Given the prepared settings: what a reader should know we assumed.
    assumptions: Callable[[Mapping[str, Any]], Sequence[str]] | None = None
    #: Carries out `roll TABLE`, where there is more to it than `Rows.roll_on`.
    roll_on: "Callable[[Rows, str], None] | None" = None
    #: The tables that are rolled with modifiers, whose rows may lie beyond their dice.
    modified_tables: Collection[str] = ()
    #: The setting that counts the travellers.
    party: str = "party"
    #: For charts of what goes wrong: the metric that counts it, and the one that it is "per".
    trouble: tuple[str, str] | None = None
    cascade: Cascade | None = None
    advice: Ladder | Policies | None = None
    readings: Sequence[Reading] = ()
    #: Given the prepared settings: those that cannot matter under the others.
    idle: Callable[[Mapping[str, Any]], Collection[str]] | None = None
    #: Keep numbers in narrow types, for speed. Rules must then add at most eight values at a
    #: time, and widen any that they multiply.
    compact: bool = False

    @property
    def step(self) -> str:
        """What one round of the main loop is called."""
        loops = [step.name for step in self.procedure if isinstance(step, Repeat) and step.name]
        return loops[-1] if loops else "step"
