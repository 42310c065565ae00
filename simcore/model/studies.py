"""What a system offers to the analyses: its cascade, its advice and its other readings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from simcore.model.procedure import Phase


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

    def values_with(self, own: object) -> list[object]:
        """Its values, and the user's own if any. Numbers rise, and words keep their order."""
        values = list(dict.fromkeys([*self.values, *([] if own is None else [own])]))
        numbers = [value for value in values if isinstance(value, int | float)]
        return [*sorted(numbers)] if len(numbers) == len(values) else values

    def steps_for(self, own: object) -> list[int]:
        """Its values, if they and those of a trip in stages are whole, so that all can shift."""
        is_staged = isinstance(own, tuple) and all(isinstance(stage, int) for stage in own)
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
