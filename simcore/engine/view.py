"""A view of some journeys of a frame."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from simcore.engine.frame import Frame
from simcore.errors import InputError
from simcore.whole import Index, Values

_NONE: Index = np.empty(0, np.intp)


class View:
    """The part of `Rows` that picks journeys. It finds their places only when they are needed."""

    __slots__ = (
        "_held", "_index", "_mask", "_parent", "_picked", "_round", "_slots",
        "batch", "frame", "luck", "site", "size", "teller", "who",
    )  # fmt: skip

    def __init__(self, frame: Frame, site: int = 0, round_number: int = 0) -> None:
        self.frame, self.batch, self.size = frame, frame.batch, frame.size
        self.site, self._round = site, round_number
        #: The traveller in view, or None for the party.
        self.who: int | None = None
        self.luck: Values = None
        self.teller = frame.batch.teller
        self._held: str | None = None
        self._parent: Self | None = None
        self._mask: Values = None
        self._picked: Index | None = None
        self._index: Index | None = None
        self._slots: Index | None = None

    def __len__(self) -> int:
        return self.size

    def _copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.frame, twin.batch, twin.size, twin.site = self.frame, self.batch, self.size, self.site
        twin.who, twin._held, twin._round = self.who, self._held, self._round
        twin._parent, twin._mask, twin._picked = self._parent, self._mask, self._picked
        twin._index, twin._slots, twin.luck = self._index, self._slots, self.luck
        twin.teller = self.teller
        return twin

    def where(self, test: Values) -> Self:
        """The journeys for which `test` is true, or not 0."""
        if not isinstance(test, np.ndarray) or not test.ndim:
            return self._child(None, None, self.size) if test else self.at(_NONE)
        if test.shape != (self.size,):
            raise InputError("where() was given values for other journeys. Use pick() on them.")
        mask = test if test.dtype.kind == "b" else test != 0
        if self._parent is not None and not self.is_whole:
            return self.at(mask.nonzero()[0])
        size = int(np.count_nonzero(mask))
        return self._child(mask if size < self.size else None, None, size)

    def at(self, places: Index) -> Self:
        """The journeys at these rising places in this view."""
        return self._child(None, places if len(places) < self.size else None, len(places))

    def _child(self, mask: Values, picked: Index | None, size: int) -> Self:
        child = self._copy()
        child._parent, child._mask, child._picked = self, mask, picked
        if size < self.size:
            child.size, child._index, child._slots, child.luck = size, None, None, None
        return child

    def pick(self, values: Values) -> Values:
        """Of values for the view that this one was taken from, those for this one."""
        picked = self._places()
        return values.take(picked) if picked is not None and np.ndim(values) else values

    def put(self, values: Values, new: Values) -> Values:
        """Values for the view that this one was taken from, with this one's replaced."""
        picked = self._places()
        if picked is None:
            return new
        assert self._parent is not None
        merged = np.array(np.broadcast_to(values, self._parent.size), np.result_type(values, new))
        merged[picked] = new
        return merged

    @property
    def is_whole(self) -> bool:
        return self.size == self.frame.size

    def _places(self) -> Index | None:
        if self._picked is None and self._mask is not None:
            self._picked = self._mask.nonzero()[0]
        return self._picked

    @property
    def index(self) -> Index | None:
        """These journeys' places in the frame, or None if they are all of it."""
        if self._index is None and self._parent is not None and self.size < self.frame.size:
            outer, picked = self._parent.index, self._places()
            self._index = picked if outer is None else self.pick(outer)
        return self._index

    @property
    def slots(self) -> Index | None:
        """These journeys' places in the batch, or None if they are all of it."""
        if self._slots is None:
            slots, index = self.frame.slots, self.index
            self._slots = index if slots is None else slots if index is None else slots.take(index)
        return self._slots

    def traveller(self, who: int) -> Self:
        """The same journeys, as one traveller of the party sees them. The first is 0."""
        view = self._copy()
        view.who = who
        return view

    def travellers(self) -> Iterator[Self]:
        return map(self.traveller, range(self.batch.uniform(self.batch.rulebook.system.party)))

    def party(self) -> Self:
        """The same journeys, with no one traveller in view."""
        view = self._copy()
        view.who = None
        return view

    def holding(self, name: str) -> Self:
        """The same journeys, with nothing able to raise the state `name`."""
        view = self._copy()
        view._held = name
        return view

    def quietly(self) -> Self:
        """The same journeys, with what is done to them left out of a told journey."""
        if not self.teller:
            return self
        view = self._copy()
        view.teller = None
        return view
