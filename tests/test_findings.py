"""The README's findings hold as worded, under each reading and under all of them at once."""

import tomllib

import pytest
from pytest import approx

import simcore
from simcore.systems import load_system
from tests.helpers import ROOT

README = " ".join((ROOT / "README.md").read_text("utf-8").split())
MISHAPS = "mishaps / max(1, legs)"
TRIP = {"miles": 72, "terrain": "forest", "workers": 1}


def readings(system):
    declared = [dict(reading.settings) for reading in load_system(system).readings]
    together = {name: value for reading in declared for name, value in reading.items()}
    return [{}, *declared, together]


@pytest.mark.long
@pytest.mark.parametrize("case", [*readings("journeys"), {"planned_days": 20}], ids=str)
def test_moving_faster_loses_time_at_9_above_the_peril_and_saves_it_at_11(case):
    trips = [{"peril": p, "skill": p + above} for p in range(3, 9) for above in (9, 11)]
    for trip in trips:
        hurry = {"vs": "move_faster=true", "metric": "days", "n": 20_000, "workers": 1}
        (pairing,) = simcore.compare("journeys", **hurry, **trip, **case).pairings.values()
        change = pairing.differences["days"].change
        assert change.sign == (1 if trip["skill"] < trip["peril"] + 10 else -1), trip


@pytest.mark.long
@pytest.mark.parametrize("case", readings("journeys"), ids=str)
def test_eight_points_of_skill_do_not_halve_the_mishaps(case):
    grid = simcore.sweep("journeys", skill=[10, 18], peril="1..8", n=5_000, workers=1, **case)
    rate = grid.mean(MISHAPS)
    assert (rate[18] > 0.53 * rate[10]).all()


@pytest.mark.long
def test_no_reading_changes_the_order_of_the_games():
    days = [
        [simcore.run(game, metric="days", n=3_000, **TRIP, **case).mean("days") for case in cases]
        for game in ("srd5", "wwn", "cairn", "mausritter")
        for cases in [readings(game)[:-1]]
    ]
    srd5, wwn, cairn, mausritter = days
    assert set(srd5) == {3}
    assert max(srd5) < min(wwn) <= max(wwn) < min(cairn) <= max(cairn) < min(mausritter)
    assert mausritter == approx([28] * len(mausritter), abs=0.2)
    assert f"Cairn up to {max(cairn):.0f} days" in README
    assert f"Worlds Without Number up to {max(wwn):.0f}," in README


def stored(study):
    return simcore.load_results(ROOT / "results" / study).summary()


@pytest.mark.parametrize("study", ["moving-faster", "skill-and-trouble", "one-trip-four-games"])
def test_the_experiments_still_give_their_stored_figures(study):
    experiment = tomllib.loads((ROOT / "experiments" / f"{study}.toml").read_text("utf-8"))
    command, system = getattr(simcore, experiment["command"]), experiment["system"]
    options = {k: experiment[k] for k in ("vs", "metric", "chance", "n") if k in experiment}
    again, figures = command(system, **options, **experiment["settings"]).summary(), stored(study)
    figures = figures.query("reading == 'as set'") if "reading" in figures else figures
    column = "mean" if "mean" in figures else "value"
    assert list(again[column]) == approx(list(figures[column]), nan_ok=True)


def test_the_readme_gives_the_experiments_figures():
    lost = (
        stored("moving-faster").query("metric == 'days'").set_index(["peril", "skill"]).difference
    )
    assert f"skill 14 at Peril 3, saves {-lost[3, 14]:.2f} days" in README
    assert f"skill 12 at Peril 7 loses {lost[7, 12]:.1f}" in README
    for (peril, skill), change in lost.items():
        above = skill - peril
        assert abs(change) < 0.02 if above == 10 else (change > 0) == (above < 10)

    rates = stored("skill-and-trouble").query("reading == 'as set' and peril == 4")
    weak, able = rates.set_index("skill")["mean"][[10, 18]]
    assert f"{able:.2f} mishaps a leg, against {weak:.2f}" in README

    days = stored("one-trip-four-games").query("metric == 'days'").set_index("variant")
    assert f"takes {days.base['wwn']:.0f} days in the 5th edition SRD" in README
    for game, name in {"wwn": "Worlds", "cairn": "Cairn", "mausritter": "Mausritter"}.items():
        assert f"{days.value[game]:.0f} in {name}" in README


def test_the_index_shows_every_study_and_its_charts():
    index = (ROOT / "results" / "README.md").read_text("utf-8")
    studies = {path.stem for path in (ROOT / "experiments").glob("*.toml")}
    assert studies == {path.name for path in (ROOT / "results").iterdir() if path.is_dir()}
    for study in studies:
        for chart in simcore.load_results(ROOT / "results" / study).charts:
            assert f"]({study}/{chart.name})" in index
