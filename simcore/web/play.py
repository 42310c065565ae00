"""The Play view: a journey at the table, a step at a time, with the odds from where it stands."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from simcore.analysis.journey_log import (
    AskedChoice,
    AskedRoll,
    Ending,
    JourneyLog,
    MisfitError,
    NextRound,
    Progress,
    log_from,
    played_on,
    replay,
    replay_what_fits,
)
from simcore.analysis.narration import heading
from simcore.arrays import Mask
from simcore.charts.chart import Axis, Chart, LinePanel, Series
from simcore.compiler.measure import FATES
from simcore.errors import InputError
from simcore.model.system import State
from simcore.prose import listed, spaced
from simcore.questions.wanted import measure_of
from simcore.render.blocks import (
    DocumentBlock,
    Heading,
    Lines,
    Words,
    markdown_text,
    sentences,
    when,
)
from simcore.render.rounding import percent, rough, rounded
from simcore.render.words import amount
from simcore.results.story import ending_words, totals_words
from simcore.stats.intervals import Z
from simcore.stats.summary import Estimates, share_of
from simcore.web.panels import download, drawn, rendered
from simcore.web.work import JOURNEYS, PlannedTrip, Problem, label_of

#: Chances closer than this are too close to call, however sure the difference is.
_CLOSE = 0.005
#: A roll with more totals than this is typed, and not picked.
_MOST_BUTTONS = 24
#: Of the headline metrics, the first few are shown with the chance.
_FIGURES = 3
#: The seconds that one question about the chart may take.
_TURN = 0.15
_WHO_IS_LEFT = "1 for each traveller who is still in the party, and 0 for one who is gone"

_rendered = partial(rendered, template="play.html")


@dataclass(frozen=True)
class Outlook:
    """How the journeys that share a log end."""

    #: Whether each one makes it, eight to a byte.
    packed: bytes
    chance: Estimates
    #: Such as "6.2 days", for the whole journey.
    figures: Sequence[str]

    @property
    def makes_it(self) -> Mask:
        return np.unpackbits(np.frombuffer(self.packed, np.uint8)).view(np.bool_)

    @property
    def share(self) -> float:
        return float(self.chance.value[0])

    @property
    def shown(self) -> str:
        return rounded(self.chance[0], True)


def odds_after(trip: PlannedTrip, log: JourneyLog) -> Outlook:
    """Remembered, since the chart asks again for every earlier day."""
    changes = [(step.position, step.changes) for step in log.steps if step.changes]
    kept = _kept(trip, hashlib.sha256(repr((log.rolls, log.answers, changes)).encode()).digest())
    if not kept:
        book = trip.rulebook
        measures = [measure_of(book, name) for name in book.system.headline[:_FIGURES]]
        played = played_on(trip.scenario, log, [trip.in_time, *measures], JOURNEYS)
        makes_it, arrival = played[trip.in_time] != 0, float(np.mean(played[FATES] == 0))
        figures = []
        for measure in measures:
            # The time of a party that never arrives is infinite, and is left out of the mean.
            if len(values := played[measure][np.isfinite(played[measure])]):
                mean = float(values.mean())
                share = f"{percent(mean)} {spaced(measure.name)}"
                figures.append(share if measure.is_share else amount(round(mean, 1), measure.name))
        figures += when(arrival < 1 - _CLOSE, f"a {percent(1 - arrival)} risk of never arriving")
        chance = share_of([np.count_nonzero(makes_it)], [JOURNEYS])
        kept.append(Outlook(np.packbits(makes_it).tobytes(), chance, figures))
    return kept[0]


@lru_cache(maxsize=1_024)
def _kept(trip: PlannedTrip, digest: bytes) -> list[Outlook]:
    return []


@lru_cache(maxsize=4)
def _replayed(trip: PlannedTrip, text: str | None) -> list[Progress]:
    return []


def _progress(trip: PlannedTrip, text: str | None) -> tuple[JourneyLog, Progress]:
    """The log as it is stored, and as much of it as has been played and fits the rules."""
    log = log_from(text) if text else JourneyLog()
    if not (kept := _replayed(trip, text)):
        kept.append(replay_what_fits(trip.scenario, log.up_to(-1) if log.is_pending else log))
    return log, kept[0]


def _step(trip: PlannedTrip, log: JourneyLog) -> dict[str, object]:
    """The log with its last step played, or without it if it cannot be."""
    try:
        progress = replay(trip.scenario, log)
        if log.steps[-1].changes:  # one that leaves the journey without end is refused here
            odds_after(trip, progress.log)
    except MisfitError:
        return {"log": log.up_to(-1).text}
    except InputError as error:
        words = Problem.saying(str(error).removeprefix("from: ")).message
        return {"log": log.up_to(-1).text, "notes": [words]}
    text = replace(progress.log, settings=trip.edited.work.settings).text
    _replayed(trip, text)[:] = [progress]  # the page asks for its view next
    return {"log": text}


def play(trip: PlannedTrip, text: str | None) -> dict[str, object]:
    """The view; or, if a step has just been taken, the log with that step played."""
    if text and (log := log_from(text)).is_pending:
        return _step(trip, log)
    log, progress = _progress(trip, text)
    html = dict.fromkeys(["odds-now", "badge-now", "standing"], "")
    if len(progress.log.steps) < len(log.steps):
        html |= {"table-talk": _misfit(trip, log, progress), "story-so-far": _story(progress.story)}
        return {"html": html}
    asked, odds = _asked(trip, progress)
    is_over = isinstance(progress.stop, Ending)
    # The latest round stands beside the buttons, and the earlier ones further down.
    titles = [title for title, _ in progress.story]
    rounds = [titles.index(title) for title, _ in progress.pauses if title in titles]
    latest = rounds[-1] if rounds else 0
    html["odds-now"] = _rendered(
        "odds_now",
        aim=trip.aim,
        chance=("Yes" if odds.share else "No") if is_over else odds.shown,
        share=odds.share,
        is_over=is_over,
        words=_outlook(trip, progress, odds),
    )
    html["badge-now"] = rendered("badge", chance=odds.shown, aim=trip.aim)
    html["table-talk"] = _rendered(
        "table_talk",
        story=[Lines(*part) for part in progress.story[latest:]],
        asked=asked,
        is_over=is_over,
        is_begun=bool(log.steps),
    )
    html["standing"] = _standing(trip, progress)
    html["story-so-far"] = _story(progress.story[:latest])
    return {"html": html}


def _asked(trip: PlannedTrip, progress: Progress) -> tuple[str, Outlook]:
    """What the game needs next, and the odds as things stand."""
    log, asked = progress.log, ""
    match stop := progress.stop:
        case AskedChoice():
            by_answer = {o: odds_after(trip, log.with_answer(stop, o)) for o in stop.options}
            return _choice(trip, stop, by_answer), by_answer[stop.default]
        case AskedRoll() if log.asks_rolls:
            asked = _rendered("own_roll", roll=stop, is_typed=len(stop.outcomes) > _MOST_BUTTONS)
        case AskedRoll():
            asked = _rendered("play_on", words="Roll and go on" if log.steps else _set_out(trip))
        case NextRound():
            asked = _rendered("play_on", words=f"Play {stop.title.lower()}")
    return asked, odds_after(trip, log)


def _set_out(trip: PlannedTrip) -> str:
    return "Set out" if trip.is_timed else "Start"


def _story(parts: Sequence[tuple[str, list[str]]]) -> str:
    return _rendered("story_so_far", story=[Lines(*part) for part in parts]) if parts else ""


def _outlook(trip: PlannedTrip, progress: Progress, odds: Outlook) -> str:
    first = odds_after(trip, JourneyLog()).shown
    was = f"The chance began at {first}." * bool(progress.log.steps)
    if isinstance(stop := progress.stop, Ending):
        return sentences(ending_words(trip.rulebook, stop.fate, stop.totals), was)
    expected = f"In all, expect {listed(odds.figures)}." * bool(odds.figures)
    return sentences(expected, was)


def _choice(trip: PlannedTrip, choice: AskedChoice, by_answer: Mapping[str, Outlook]) -> str:
    setting = trip.rulebook.settings[choice.name]
    best, *others = sorted(by_answer, key=lambda answer: -by_answer[answer].share)
    close = [a for a in others if _is_too_close(by_answer[best], by_answer[a])]
    if not others:
        verdict = ""
    elif close == others:
        verdict = "Too close to call: the chance is about the same whatever you answer."
    elif close:
        verdict = f"{listed([f'“{heading(a)}”' for a in (best, *close)])} are too close to call."
    else:
        gain = 100 * (by_answer[best].share - by_answer[others[0]].share)
        verdict = f"“{heading(best)}” gives the best chance, by {rough(gain)} points."
    return _rendered(
        "choice",
        choice=choice,
        label=label_of(setting),
        by_answer=by_answer,
        best="" if close else best,
        verdict=verdict,
    )


def _is_too_close(better: Outlook, worse: Outlook) -> bool:
    """McNemar's test: both share their luck, so only the journeys that end differently count."""
    differing = np.count_nonzero(better.makes_it != worse.makes_it)
    gain = better.share - worse.share
    return bool(gain < _CLOSE or gain * JOURNEYS <= Z * np.sqrt(differing))


def _standing(trip: PlannedTrip, progress: Progress) -> str:
    stop, pauses = progress.stop, progress.pauses
    if isinstance(stop, Ending) or not (pauses or isinstance(stop, NextRound)):
        return ""
    title = stop.title if isinstance(stop, NextRound) else pauses[-1][0]
    rows = []
    for name, value in progress.standing.items():
        field = trip.rulebook.fields.get(name) or State(name, help=_WHO_IS_LEFT)
        is_state = isinstance(field, State)
        options = field.options if isinstance(field, State) and not field.per_traveller else None
        label = heading(name) + " in this stage" * (not is_state and len(trip.scenario.stages) > 1)
        row: dict[str, object] = {"name": name, "label": label, "help": field.help, "value": value}
        is_shown = value.strip("0/") and (is_state or name in trip.rulebook.system.headline)
        row |= {"is_state": is_state, "is_shown": bool(is_shown)}
        row |= {"options": options.words if options else ()}
        rows += when(field.help, row)
    rows.sort(key=lambda row: not row["is_state"])
    can_change = isinstance(stop, NextRound)
    return _rendered("standing", rows=rows, title=title.lower(), can_change=can_change)


def _misfit(trip: PlannedTrip, log: JourneyLog, fitting: Progress) -> str:
    stop = fitting.stop
    title = fitting.story[-1][0] if fitting.story else "the start"
    return _rendered(
        "misfit",
        where=(stop.title if isinstance(stop, NextRound) else title).lower(),
        steps=len(fitting.log.steps),
        has_other_settings=dict(log.settings) != dict(trip.edited.work.settings),
    )


def history(trip: PlannedTrip, text: str | None, done: int) -> dict[str, object]:
    """The chart of the chance so far.

    After a reload no point of it is remembered. It is then worked out over several questions, so
    that a step can come between them. Earlier ones have worked out `done` points.
    """
    try:
        _, progress = _progress(trip, text)
    except InputError:  # the view itself says what is wrong
        return {"html": {"history": ""}}
    log, stop = progress.log, progress.stop
    # A round ends where the next begins. The last has ended if the game is between rounds.
    ends = [steps for _, steps in progress.pauses]
    ends += when(isinstance(stop, NextRound | Ending), len(log.steps))
    names = [
        "End" if isinstance(stop, Ending) and not progress.pauses else "0",
        *(_short(title) for title, _ in progress.pauses),
    ]
    points = {0: "Start"} | {n: name for n, name in zip(ends, names, strict=False) if n}
    chances: list[Estimates] = []
    end_of_turn = time.monotonic() + _TURN
    for steps in points:
        if len(chances) > done and time.monotonic() > end_of_turn:
            return {"done": len(chances)}
        chances.append(odds_after(trip, log.up_to(steps)).chance)
    return {"html": {"history": _chart(trip, [*points.values()], chances) if chances[1:] else ""}}


def _short(title: str) -> str:
    """Day 3 is 3, and the first leg of stage 2 is 2.1."""
    return ".".join(word.rstrip(":") for word in title.split() if word[0].isdigit())


def _chart(trip: PlannedTrip, names: Sequence[str], chances: Sequence[Estimates]) -> str:
    places = np.arange(len(names), dtype=float)
    figures = Estimates(*np.hstack([(c.value, c.low, c.high) for c in chances]))
    step = trip.rulebook.step or "round"
    x = Axis(f"After each {step}", ticks=list(zip(places.tolist(), names, strict=True)))
    y = Axis(f"Chance of {trip.aim}", is_share=True, limits=(0, 1))
    chart = Chart(
        f"The chance, {step} by {step}", [LinePanel([Series("", places, figures)], x=x, y=y)]
    )
    told = ", ".join(f"{n}: {rounded(c[0], True)}" for n, c in zip(names, chances, strict=True))
    return _rendered(
        "chance_chart", title=chart.title, charts=drawn(chart, f"{chart.title}. {told}")
    )


def log_file(trip: PlannedTrip, text: str | None) -> dict[str, object]:
    subject = f"{trip.rulebook.system.name} log"
    return download(subject, [trip], "markdown", {"markdown": lambda: _markdown(trip, text)})


def _markdown(trip: PlannedTrip, text: str | None) -> str:
    """The whole log. What no longer fits the rules cannot be told, and is listed as it is."""
    log, progress = _progress(trip, text)
    chances = {title: odds_after(trip, log.up_to(steps)).shown for title, steps in progress.pauses}
    blocks: list[DocumentBlock] = [Heading(trip.request("run").scene)]
    blocks.append(Words(f"The chance of {trip.aim} was {odds_after(trip, JourneyLog()).shown}."))
    for title, lines in progress.story:
        before = f" (it began at {chances[title]})" if title in chances else ""
        blocks.append(Lines(title + before, lines))
    if rest := log.steps[len(progress.log.steps) :]:
        lines = [
            line
            for step in rest
            for line in (
                *(f"{spaced(name)} now {value}" for name, value in step.changes.items()),
                *(f"{spaced(choice)}? {answer}" for choice, answer in step.answers.values()),
                *(f"{dice} rolls {total}" for dice, total in step.rolls.values()),
            )
        ]
        blocks.append(Lines("Logged under other rules or settings", lines))
    elif isinstance(stop := progress.stop, Ending):
        ending = ending_words(trip.rulebook, stop.fate, stop.totals)
        blocks.append(Words(sentences(ending, totals_words(trip.rulebook, stop.totals))))
    else:
        blocks.append(Words(f"The chance is now {odds_after(trip, log).shown}."))
    return markdown_text([*blocks, Words(trip.request("run").credit, quiet=True)])
