"""The one small language of effects, conditions and goals. It is parsed, never run as code."""
