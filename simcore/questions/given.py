"""What a command was given, and the checked forms of the options that commands share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from simcore.analysis.answers import Method
from simcore.engine.rulebook import Rulebook
from simcore.questions.method import method_of
from simcore.questions.options import (
    CHANCE,
    EXACT,
    METRIC,
    PRECISION,
    RULES,
    SEED,
    SYSTEM,
    TABLE,
    WORKERS,
    N,
    Option,
    T,
)
from simcore.questions.request import Request, request
from simcore.questions.wanted import Wanted, wanted


@dataclass(frozen=True)
class Given:
    command: str
    options: Mapping[str, object]
    settings: Mapping[str, object]

    def __getitem__(self, option: Option[T]) -> T:
        value = self.options.get(option.name)
        return option.read(option.default if value is None else value)

    @cached_property
    def request(self) -> Request:
        return request(self.command, self[SYSTEM], self.settings, self[RULES], self[TABLE])

    def method(self, usual_n: int) -> Method:
        return method_of(usual_n, self[N], self[SEED], self[WORKERS], self[EXACT], self[PRECISION])

    def wanted(self, usual_n: int, rulebook: Rulebook | None = None) -> Wanted:
        rulebook = rulebook or self.request.rulebook
        return wanted(rulebook, self[METRIC], self[CHANCE], self.method(usual_n))
