"""The rule systems. Each uses only what `simcore.engine` offers to any system."""

BUILT_IN = ("journeys", "hexcrawl")
