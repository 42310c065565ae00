"""What the page's worker calls, under Pyodide."""

import json
from collections.abc import Callable
from pathlib import Path

from simcore.web.catalog import SHELF_FILE, unpacked
from simcore.web.replies import reply, warm_up

_SHELF = unpacked(Path(SHELF_FILE).read_text("utf-8"))

# Better now, while the first answer is being read, than when a slider first moves.
warm_up(next(iter(_SHELF.values())))


def answer_json(question: str, progress: Callable[[float], None]) -> str:
    return json.dumps(reply(_SHELF, question, progress))
