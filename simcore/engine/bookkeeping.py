"""Reading and changing the fields of the journeys in view."""

from collections.abc import Hashable
from functools import reduce
from typing import Any, Self

import numpy as np

from simcore.engine.batch import Batch, Key, key_of
from simcore.engine.fields import Computed, Field, Max, State, Sum
from simcore.engine.view import View
from simcore.errors import InputError, unknown
from simcore.whole import Values, at_least, counted, ends, number

#: A view of more than this share of its frame is cheaper to change through its mask.
_DENSE_SHARE = 1 / 12


class _Settings:
    def __init__(self, batch: Batch) -> None:
        self._batch = batch

    def __getattr__(self, name: str) -> Any:
        return self._batch.uniform(name)


class Bookkeeping(View):
    __slots__ = ()

    # Reading

    def __getitem__(self, name: str) -> Values:
        """State, or else a numeric setting. The party reads its highest traveller's."""
        field = self.batch.fields.get(name)
        if isinstance(field, State):
            if not field.per_traveller:
                return self._read(key_of(name))
            if self.who is not None:
                return self._read(key_of(name, self.who))
            return reduce(at_least, (traveller[name] for traveller in self.travellers()))
        if isinstance(field, Computed):
            return field.value(self)  # type: ignore[arg-type]
        return self._read(key_of(name, self.who, True))

    def _read(self, key: Key) -> Values:
        column = self.frame.column(key)
        return column.read(self.index) if column.values.ndim else column.values

    def has(self, name: str) -> Values:
        """Whether state or a setting is true, or not 0."""
        return self[name] != 0

    def chose(self, setting: str, choice: Hashable) -> Values:
        return self._read(key_of(setting, None, True, choice)) != 0

    @property
    def settings(self) -> Any:
        """The settings as plain Python values: `trip.settings.route`."""
        return _Settings(self.batch)

    @property
    def round(self) -> int:
        """How many rounds of the innermost loop came before this one."""
        self.batch.round_read = True
        return self._round

    def tracks(self, name: str) -> bool:
        """Whether anyone asked for this field, or an effect reads it. If not, skip its upkeep."""
        return name in self.batch.tracked or name in self.batch.rulebook.names_in_effects

    # Changing

    def add(self, name: str, amount: Values = 1) -> None:
        """Add to a sum or to state. For the party, state per traveller changes for them all."""
        field = self._field(name, (State, Sum))
        if not self.size or not (isinstance(field, State) or name in self.batch.tracked):
            return
        if type(amount) is int:
            low, step = amount, abs(amount)
        else:
            low, high = (0, 1) if _is_truth(amount) else ends(_whole(name, amount))
            amount, step = counted(amount), max(-low, high)
        if not step:
            return
        view = self
        if self._is_dense(field, amount):
            assert self._parent is not None
            view, amount = self._parent, counted(self._mask) * number(int(amount))
        if isinstance(field, State):
            self._add_state(view, field, amount, step, falls=low < 0)
        elif view.is_whole:
            self.frame.count(name).add(None, amount, step)
        else:
            self.batch.count(name).add(view.slots, amount, step)
        if self.teller and isinstance(field, Sum):
            self.teller.changed(name, None, one(amount), None)

    def _add_state(self, view: Self, field: State, amount: Values, step: int, falls: bool) -> None:
        for who in self._owners(field):
            owner = view.traveller(who) if who is not None else view
            if self._held == field.name or self.teller:
                owner.set(field.name, np.add(owner[field.name], amount, dtype=np.int64))
                continue
            key = key_of(field.name, who)
            self.frame.adding_to(key).add(view.index, amount, step)
            if falls and field.floor is not None:
                self.frame.column(key).raise_to(view.index, owner._floor(field))
            if field.after_change:
                field.after_change(owner)  # type: ignore[arg-type]

    def set(self, name: str, value: Values) -> None:
        """Set state."""
        field = self._field(name, (State,))
        assert isinstance(field, State)
        if not self.size:
            return
        value = counted(_whole(name, value))
        if field.floor is not None and (field.floor != 0 or ends(value)[0] < 0):
            value = np.maximum(value, self._floor(field), dtype=np.int64)
        for who in self._owners(field):
            column = self.frame.changing(key_of(name, who))
            if self._is_dense(field, value) and column.values.ndim:
                mask = counted(self._mask)
                column.set(None, column.values * (1 - mask) + mask * number(int(value)))
                continue
            before = column.read(self.index) if self._held == name or self.teller else 0
            new = np.minimum(value, before, dtype=np.int64) if self._held == name else value
            column.set(self.index, new)
            if self.teller:
                self.teller.changed(name, who, one(new) - one(before), one(new))
        if field.after_change:
            field.after_change(self)  # type: ignore[arg-type]

    def raise_to(self, name: str, value: Values) -> None:
        """Raise a maximum to `value`, where it is lower."""
        self._field(name, (Max,))
        if self.size and name in self.batch.tracked:
            value = counted(_whole(name, value))
            if self.is_whole:
                self.frame.count(name).raise_to(None, value)
            else:
                self.batch.count(name).raise_to(self.slots, value)

    def stop(self, fate: str) -> None:
        """These journeys never arrive. They finish this phase and play no other."""
        self.set(*self.batch.fate(fate))

    def _is_dense(self, field: Field, value: Values) -> bool:
        return (
            self._mask is not None
            and self.size > self.frame.size * _DENSE_SHARE
            and not isinstance(value, np.ndarray)
            and self._held != field.name
            and not (isinstance(field, State) and field.after_change)
        )

    def _owners(self, field: State) -> list[int | None]:
        if not field.per_traveller:
            return [None]
        return [self.who] if self.who is not None else [view.who for view in self.travellers()]

    def _floor(self, field: State) -> Values:
        return self[field.floor] if isinstance(field.floor, str) else field.floor

    def _field(self, name: str, kinds: tuple[type[Field], ...]) -> Field:
        fields = self.batch.fields
        field = fields.get(name)
        if not isinstance(field, kinds):
            kind = " or ".join(kind.__name__ for kind in kinds)
            raise InputError(
                unknown(kind, name, [n for n in fields if isinstance(fields[n], kinds)])
            )
        return field


def one(values: Values) -> int:
    """The value of the only journey in view."""
    return int(np.ravel(values)[0])


def _is_truth(values: Values) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind == "b"


def _whole(name: str, values: Values) -> Values:
    if isinstance(values, float) or (isinstance(values, np.ndarray) and values.dtype.kind == "f"):
        raise InputError(f"{name} holds whole numbers, but was given a fraction. Use //.")
    return values
