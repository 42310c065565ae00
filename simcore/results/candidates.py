"""What the answers of `advise` share: the candidates, and their names."""

from collections.abc import Iterable, Sequence

from simcore.analysis.goals import Goal, figures_of, taken_at
from simcore.analysis.plans import distinct_plans
from simcore.analysis.readings import Replay
from simcore.model.settings import written
from simcore.model.system import Policies
from simcore.questions.request import Request
from simcore.render import readings
from simcore.render.words import settings_words
from simcore.results.figures import swept_columns
from simcore.results.result import Columns, Study
from simcore.runtime.scenario import spelled


class Candidates(Study):
    def __init__(self, request: Request, goals: Sequence[Goal] = ()) -> None:
        super().__init__(request)
        self.swept = list(request.sweep.swept)
        self._plans = distinct_plans(request.sweep.scenarios, self.swept, goals)
        self.scenarios = [plan.scenario for plan in self._plans]
        elsewhere = [
            taken_at(f, s) for f in figures_of(goals) if f.settings for s in self.scenarios
        ]
        self.played = [*self.played, *elsewhere]

    @property
    def replays(self) -> Sequence[Replay[object]]:
        """What is found under each other reading."""
        raise NotImplementedError

    @property
    def reading_words(self) -> str:
        return readings.checked(self.replays, self.is_exact)

    def _settings(self, place: int) -> dict[str, object]:
        plan = self._plans[place]
        return {name: plan.scenario.given[name] for name in self.swept if name not in plan.idle}

    def name(self, place: int) -> str:
        """As it is typed."""
        return spelled(self._settings(place)) or "this trip"

    def label(self, place: int) -> str:
        """In words. Of the system's options, only those that are taken are named."""
        rulebook, held = self.request.rulebook, self.request.sweep.fixed
        advice, settings = rulebook.system.advice, self._settings(place)
        if not isinstance(advice, Policies):
            return settings_words(rulebook, settings) or "this trip"
        taken = {k: v for k, v in settings.items() if v is not False or k not in advice.candidates}
        holds_some = any(
            held.get(name, rulebook.usual[name])
            for name in advice.candidates
            if name not in self.swept
        )
        return settings_words(rulebook, taken) or (
            "no other options" if holds_some else advice.plain
        )

    def for_a_chart(self, text: str) -> str:
        places = range(len(self.scenarios))
        names = {self.name(p): f"“{self.label(p)}”" for p in places if self.name(p) in text}
        return readings.for_a_chart(text, self.replays, names)

    def cells(self, place: int) -> list[str]:
        settings = self._settings(place)
        return [written(settings[name]) if name in settings else "any" for name in self.swept]

    def swept_columns(self, places: Iterable[int]) -> Columns:
        return swept_columns(self.request, [self.scenarios[place] for place in places])

    @property
    def usual_place(self) -> int | None:
        """The candidate that leaves every swept setting as it usually is, if there is one."""
        usual = self.request.rulebook.usual
        places = range(len(self.scenarios))
        return next((p for p in places if self._settings(p).items() <= usual.items()), None)

    @property
    def folded_words(self) -> str:
        swept, plans = len(self.request.sweep.scenarios), len(self.scenarios)
        words = (
            f"The {swept:,} combinations make {plans:,} plans: some settings need others to matter."
        )
        return words * (plans < swept)
