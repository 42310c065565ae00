"""What holds of every command's result."""

import inspect
import re

import pytest
from matplotlib import pyplot

import simcore

FEW = {"n": 300, "workers": 1}
RESULTS = {
    "run": lambda: simcore.run("journeys", chance=["days <= 4", "mishaps > 1"], **FEW),
    "failing": lambda: simcore.run("hexcrawl", max_days=4, chance="hazards > 1", **FEW),
    "exact": lambda: simcore.run("journeys", exact=True, peril=1),
    "readings": lambda: simcore.run("journeys", readings=True, where="mishaps > 0", **FEW),
    "sweep": lambda: simcore.sweep("journeys", peril=[1, 2], **FEW),
    "tell": lambda: simcore.tell("journeys"),
    "describe": lambda: simcore.describe("journeys"),
    "cascades": lambda: simcore.cascades("journeys", **FEW),
    "compare": lambda: simcore.compare("journeys", vs="skill=15", **FEW),
    "break-even": lambda: simcore.compare("journeys", peril=[1, 2], vs="skill=15", **FEW),
    "sensitivity": lambda: simcore.sensitivity("lantern", **FEW),
    "ladder": lambda: simcore.advise("journeys", peril=[1, 2], **FEW),
    "front": lambda: simcore.advise("hexcrawl", rush=[True, False], hexes=3, **FEW),
    "advise": lambda: simcore.advise("journeys", peril=[1, 2], minimize="mean(days)", **FEW),
    "strategy": lambda: simcore.strategy("journeys", peril=1, minimize="mean(delay)", **FEW),
    "tune": lambda: simcore.tune("journeys", retune="events", target="mean(mishaps) <= 5", **FEW),
    "odds": lambda: simcore.odds("journeys", "events"),
    "dice": lambda: simcore.odds("3d6"),
    "report": lambda: simcore.report("lantern", **FEW),
}
QUICK = ("run", "sweep", "tell", "describe", "odds", "dice")
#: For the methods that need arguments. Any other must work with none.
ARGUMENTS = {
    "mean": ["days"],
    "percentile": ["days", 95],
    "chance": ["days <= 7"],
    "distribution": ["days"],
    "steps": ["encounters"],
    "save": ["saved.html"],
    "save_plot": ["saved.svg"],
}


@pytest.fixture(
    scope="module",
    params=[
        *QUICK,
        *(pytest.param(name, marks=pytest.mark.long) for name in RESULTS if name not in QUICK),
    ],
)
def result(request):
    return RESULTS[request.param]()


def test_whatever_tab_completes_works(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = [name for name in dir(result) if not name.startswith("_")]
    assert "save" in names
    assert not {"request", "blocks", "play", "answers"} & {*names}
    for name in names:
        if inspect.ismethod(member := getattr(result, name)):
            given = ARGUMENTS.get(name, [])
            given = ["saved.csv"] if name == "save" and "html" not in names else given
            given = ["skill=15"] if name == "rows" and "pairings" in names else given
            member(*given, **({"peril": 1} if name == "cell" else {}))
    pyplot.close("all")


def test_a_verdict_is_three_sentences_and_small_print_two_lines(result):
    if "verdict" in dir(result):
        assert len(re.findall(r"[.?!](?: [A-Z\d]|$)", result.verdict())) <= 3, result.verdict()
        assert len(result.small_print()) <= 200, result.small_print()


def test_details_come_on_request():
    trip = simcore.run("journeys", **FEW)
    assert "For more, add --details." in " ".join(trip.text().split())
    assert "Other readings" not in trip.text()
    assert "Other readings" in trip.text(details=True)
    assert "<details" in trip._repr_html_()
