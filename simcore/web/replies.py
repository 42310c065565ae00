"""The one function from a page's question to its reply. page/types.js has the shape of both."""

import base64
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from simcore.errors import InputError, unknown
from simcore.files import MAX_FILE_BYTES
from simcore.progress import listening
from simcore.prose import spaced, titled
from simcore.systems import EXAMPLES
from simcore.web import advice, changes, downloads, plan, uploads
from simcore.web.catalog import Game, Shelf
from simcore.web.form import form
from simcore.web.html import rendered, template
from simcore.web.problems import Problem, ProblemsError
from simcore.web.trip import SetTrip
from simcore.web.work import Edited, Work, work_from

PAGE = Path(__file__).with_name("page")
Reply = dict[str, Any]

#: The seconds that one question about the advice may take. A worker can be told nothing meanwhile.
_TURN = 0.25


def reply(shelf: Shelf, asked: str, progress: Callable[[float], None]) -> Reply:
    try:
        question = json.loads(asked)
        ask, work = str(question["ask"]), work_from(question["work"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {"problems": [asdict(Problem("This work is damaged, and cannot be read."))]}
    edited = None
    try:
        with listening(lambda _, done, total: progress(done / total)):
            edited = Edited(shelf, work)
            return {"edition": edited.game.edition} | _answered(shelf, edited, ask, question)
    except ProblemsError as error:
        problems = error.problems
    except InputError as error:
        is_of_rules = edited and ask != "upload"
        problems = [edited.placed(error) if edited and is_of_rules else Problem.saying(error)]
    return {"problems": [asdict(problem) for problem in problems]}


def _answered(shelf: Shelf, edited: Edited, ask: str, question: Mapping[str, Any]) -> Reply:
    def option(name: str) -> str:
        return str(question.get(name, ""))

    match ask:
        case "form":
            return form(edited)
        case "upload":
            data = base64.b64decode(option("data"))
            return uploads.upload(shelf, edited, option("name"), data, option("table"))
        case "copy":
            return uploads.with_copy_of(edited, option("rule"))
        case "adopt":
            return uploads.laid_on(edited, option("text"), "the advised play")
        case "file" if option("kind") == "rules":
            return {"file": downloads.rules_file(edited)}
    trip = _trip(edited, json.dumps(question["work"]))
    match ask:
        case "plan":
            return plan.plan(trip)
        case "advice":
            return _advice(trip, int(question.get("step", 0)))
        case "changes":
            return {"html": {ask: changes.changes(trip)}}
        case "story":
            return {"html": {ask: downloads.story(trip, option("journey"))}}
        case "strategy":
            from simcore.web.play import advised_play

            return {"html": {ask: advised_play(trip)}}
        case "takeaway":
            return {"html": {ask: downloads.takeaway(trip)}}
        case "file" | "report":
            return {"file": downloads.file(trip, option("kind"))}
    raise InputError(unknown("question", ask, ()))


def _trip(edited: Edited, work: str) -> SetTrip:
    """The same work gives the same trip, whose journeys are then played once."""
    kept = _kept(edited.game, work)
    if not kept:
        kept.append(SetTrip(edited))
    return kept[0]


@lru_cache(maxsize=8)
def _kept(*key: object) -> list[SetTrip]:
    return []


def _advice(trip: SetTrip, done: int) -> Reply:
    """The steps that are `done` are gone through again, from memory."""
    steps, end, step = advice.advice(trip), time.monotonic() + _TURN, 0
    try:
        while True:
            share, step = next(steps), step + 1
            if step > done and time.monotonic() > end:
                return {"more": {"step": step, "share": share}}
    except StopIteration as finished:
        counted = rendered("counted", listing=trip.result.listing(trip.result.metrics_seen()))
        return {"html": {"advice": finished.value, "counted": counted}}


def warm_up(game: Game) -> None:
    """Read the rules and templates that a first answer needs."""
    _ = game.written
    for name in ("answer", "in_words", "badge", "trouble", "play_for"):
        template(name)


def opening(shelf: Shelf, engine: str) -> dict[str, Any]:
    """What the page needs at first. A site has the first replies too, to show while it starts."""
    from simcore.tables.readers import SUFFIXES

    replies = []
    for game in shelf.values() if engine == "worker" else ():
        work = Work(game.name, game.edition).as_sent()
        for ask in ("form", "plan", "advice"):
            question = {"ask": ask, "work": work}
            said: Reply = {"more": {"step": 0}}
            while "more" in said:
                said = reply(shelf, json.dumps(question | said["more"]), lambda _: None)
            replies.append((question, said))
    return {
        "engine": engine,
        "systems": [
            {
                "name": game.name,
                "title": titled(spaced(game.name)),
                "group": "Examples" if game.named in EXAMPLES else "Games",
                "edition": game.edition,
            }
            for game in shelf.values()
        ],
        "replies": replies,
        "accepts": ",".join(SUFFIXES),
        "most_bytes": MAX_FILE_BYTES,
    }
