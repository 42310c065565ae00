"""The old home of `Draft`, until its callers have moved."""

from simcore.tables.table import Draft

__all__ = ["Draft"]
