"""The one function from a page's question to its reply. page/types.js has the shape of both."""

import base64
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from simcore.errors import InputError, unknown
from simcore.files import MAX_FILE_BYTES
from simcore.progress import listening
from simcore.systems import EXAMPLES, title_of
from simcore.web import panels, play, uploads
from simcore.web.catalog import CATALOG_FILE, Catalog, unpacked
from simcore.web.form import form, switch_for, typed_settings
from simcore.web.work import EditedGame, PlannedTrip, Problem, ProblemsError, Work, work_from

PAGE = Path(__file__).with_name("page")
Reply = dict[str, Any]
_MOST_TRIPS = 4


def reply(catalog: Catalog, asked: str, progress: Callable[[float], None]) -> Reply:
    try:
        question = json.loads(asked)
        ask, work = str(question["ask"]), work_from(question["work"])
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return {"problems": [asdict(Problem("This work is damaged, and cannot be read."))]}
    edited, typed = None, {}
    try:
        with listening(lambda _, done, total: progress(done / total)):
            edited = EditedGame(catalog, work)
            # The chips and a route's stretches are shown even if a setting has a mistake.
            typed = {"typed": typed_settings(edited)} if ask == "plan" else {}
            answered = _answered(catalog, edited, ask, question)
            return {"edition": edited.game.edition} | typed | answered
    except ProblemsError as error:
        problems = error.problems
    except InputError as error:
        is_of_rules = edited and ask != "upload"
        problems = [edited.placed(error) if edited and is_of_rules else Problem.saying(error)]
    return typed | {"problems": [asdict(problem) for problem in problems]}


def _answered(catalog: Catalog, edited: EditedGame, ask: str, question: Mapping[str, Any]) -> Reply:
    def option(name: str) -> str:
        return str(question.get(name, ""))

    match ask:
        case "form":
            return form(edited)
        case "upload":
            data = base64.b64decode(option("data"))
            return uploads.upload(catalog, edited, option("name"), data, option("table"))
        case "new":
            return uploads.new_game(catalog, option("name"), option("example"), question["taken"])
        case "copy":
            return uploads.with_copy_of(edited, option("rule"))
        case "adopt":
            return uploads.with_card(edited, option("card"))
        case "file" if option("kind") == "rules":
            return {"file": panels.rules_file(edited)}
    trip = _trip(edited, json.dumps(question["work"] | {"log": None}))
    match ask:
        case "play":
            return play.play(trip, edited.work.log)
        case "history":
            return play.history(trip, edited.work.log, int(option("done") or 0))
        case "file" if option("kind") == "log":
            return {"file": play.log_file(trip, edited.work.log)}
        case "plan":
            return panels.plan(trip)
        case "advice":
            return {"html": panels.advice(trip)}
        case "comparison":
            return {"html": {ask: panels.comparison(_named_trips(catalog, question), trip)}}
        case "file" if option("kind").startswith("trips-"):
            trips, kind = _named_trips(catalog, question), option("kind").removeprefix("trips-")
            return {"file": panels.comparison_file(trips, trip, kind)}
        case "switch":
            return switch_for(trip, option("name"))
        case "changes":
            return {"html": {ask: panels.changes(trip)}}
        case "story":
            return {"html": {ask: panels.story(trip, option("journey"))}}
        case "strategy":
            return {"html": {ask: panels.strategy(trip)}}
        case "command":
            return {"html": {ask: panels.command(trip)}}
        case "file" | "report":
            return {"file": panels.file(trip, option("kind"))}
    raise InputError(unknown("question", ask, ()))


def _trip(edited: EditedGame, work: str) -> PlannedTrip:
    """The same work gives the same trip, whose journeys are then played once."""
    kept = _kept(edited.game, work)
    if not kept:
        kept.append(PlannedTrip(edited))
    return kept[0]


@lru_cache(maxsize=8)
def _kept(*key: object) -> list[PlannedTrip]:
    return []


def _named_trips(catalog: Catalog, question: Mapping[str, Any]) -> dict[str, PlannedTrip]:
    """A mistake in one is told with its name, since its settings are not those on the screen."""
    trips: dict[str, PlannedTrip] = {}
    for number, sent in enumerate((question.get("trips") or [])[:_MOST_TRIPS], start=1):
        name = " ".join(str(sent["name"]).split())[:40] or f"Trip {number}"
        name = f"{name} ({number})" if name in trips else name
        try:
            trips[name] = PlannedTrip(EditedGame(catalog, work_from(sent["work"])))
        except InputError as error:
            advice = "Open that trip, mend it, and save the changes to it."
            message = f"{name}: {Problem.saying(error).message} {advice}"
            raise ProblemsError([Problem(message)]) from None
    return trips


def answerer() -> Callable[[str, Callable[[float], None]], str]:
    """`reply` as the page's worker calls it under Pyodide: from JSON to JSON."""
    catalog = unpacked(Path(CATALOG_FILE).read_text("utf-8"))
    # Load these now, while the visitor reads the first answer, so that the first slider is quick.
    _ = next(iter(catalog.values())).written, panels.macros("panels.html")
    return lambda question, progress: json.dumps(reply(catalog, question, progress))


def opening(catalog: Catalog, engine: str) -> dict[str, Any]:
    """What the page needs at first. A site has the first replies too, to show while it starts."""
    from simcore.tables.readers import SUFFIXES

    replies = []
    for game in catalog.values() if engine == "worker" else ():
        work = Work(game.name, game.edition).as_sent()
        for ask in ("form", "plan", "advice"):
            question = {"ask": ask, "work": work}
            replies.append((question, reply(catalog, json.dumps(question), lambda _: None)))
    return {
        "engine": engine,
        "systems": [
            {
                "name": game.name,
                "title": title_of(game.name),
                "group": "Examples" if game.named in EXAMPLES else "Games",
                "edition": game.edition,
                "settings": game.settings,
            }
            for game in catalog.values()
        ],
        "replies": replies,
        "accepts": ",".join(SUFFIXES),
        "most_bytes": MAX_FILE_BYTES,
    }
