"""All of that as one page to share."""

from pathlib import Path
from typing import TYPE_CHECKING

from simcore.commands.declaration import command
from simcore.errors import InputError
from simcore.outputs import ResultFile
from simcore.questions import options as o

if TYPE_CHECKING:
    from simcore.questions.given import Given
    from simcore.results.report import Report

MAX_SCENARIOS = 400


@command(*o.SCENARIO, o.OUT, o.FORCE, o.TITLE, o.METRIC, o.CHANCE, *o.SAMPLING)
def report(given: "Given") -> "Report":
    """One self-contained HTML page about a trip, or a cheat sheet for a sweep."""
    from simcore.results.report import Report

    asked, out, cells = given.request, given[o.OUT], len(given.request.sweep.scenarios)
    if cells > MAX_SCENARIOS:
        raise InputError(f"a report can hold {MAX_SCENARIOS} scenarios, not {cells:,}. Use sweep.")
    if out:
        ResultFile(out, asked.inputs, given[o.FORCE])
        if Path(out).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"a report is a web page, so {out} must end in .html.")
    wanted = given.wanted(100_000 if cells == 1 else 20_000)
    asked = asked.also(metric=given[o.METRIC], chance=given[o.CHANCE], title=given[o.TITLE])
    result = Report(asked.by(wanted.method), wanted)
    if out:
        result.save(out, given[o.FORCE])
    return result
