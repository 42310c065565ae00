"""The examples of earlier manuals still run, and what earlier releases stored means the same."""

import json
import shutil
from pathlib import Path

import pytest

import simcore
from tests import manual
from tests.helpers import ROOT, agree, shell

RELEASES = sorted(path for path in (ROOT / "tests" / "releases").glob("*.*.*"))
PAGES = [
    pytest.param(release, page, id=f"{release.name} {page.split()[0]}")
    for release in RELEASES
    for page in (release / "manual.md").read_text("utf-8").split("\n## ")[1:]
]
RUNS = [
    pytest.param(release, run, id=f"{release.name} {run['asked'].get('rules', run['game'])}")
    for release in RELEASES
    for run in json.loads((release / "figures.json").read_text("utf-8"))
]
#: The charts that those manuals list in a table, by a command that draws them.
CHARTS = {
    "run journeys": "overview arrival rows mishaps peril",
    "run journeys --readings": "readings days",
    "sweep journeys peril=1..2": "lines arrival rates mishaps",
    "sweep journeys peril=1..2 skill=10,12": "heatmap",
    "cascades journeys": "overview caused after streaks chains runaway peril",
    "cascades hexcrawl": "burden rations",
    "compare journeys --vs skill=12": "changes days",
    "advise journeys": "ladder",
    "advise journeys peril=1..3 --minimize mean(days)": "candidates",
    "advise hexcrawl": "tradeoff",
    "sensitivity journeys": "tornado",
}
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)


@pytest.mark.long
@pytest.mark.parametrize(("release", "page"), PAGES)
def test_the_examples_of_its_manual_run(release, page, write):
    shutil.copytree(release / "examples", "examples")
    assert manual.with_real_output(page) == page


@pytest.mark.long
@pytest.mark.parametrize("command", CHARTS)
def test_the_charts_of_its_manual_keep_their_names(command, write):
    for name in CHARTS[command].split():
        result = shell(*command.split(), "-n", 3000, "--chart", name, "--plot", f"{name}.svg")
        assert result.exit_code == 0, (name, result.stderr)


@pytest.mark.long
@pytest.mark.parametrize(("release", "run"), RUNS)
def test_a_stored_file_gives_the_figures_that_it_gave(release, run, monkeypatch):
    monkeypatch.chdir(release)
    then = run["figures"]
    # Those releases took every mean but that of `arrived` over the journeys that arrive.
    now = simcore.run(run["game"], n=200_000, where="arrived", **run["asked"]).summary()
    now.loc["arrived"] = (
        simcore.run(run["game"], n=200_000, metric="arrived", **run["asked"])
        .summary()
        .loc["arrived"]
    )
    assert {name: now["mean"][name] for name in then if not agree(now.loc[name], *then[name])} == {}


@each_release
def test_stored_results_open_and_their_experiment_gives_them_again(release, write):
    stored = simcore.load_results(release / "results")
    assert (stored.manifest["version"], stored.manifest["seed"]) == (release.name, 1)
    then, now = stored.summary(), simcore.experiment(release / "study.toml").summary()
    assert then.shape == now.shape == (4, 10)
    for (_, old), (_, new) in zip(then.iterrows(), now.iterrows(), strict=True):
        assert agree(new, old["mean"], old["sd"], old["n"])


@each_release
def test_only_results_with_no_checksums_need_force_to_be_rebuilt(release, write):
    shutil.copytree(release / "results", "results/study")
    for name in ("study.toml", "house.toml"):
        shutil.copy(release / name, Path.cwd())
    assert shell("experiment", "study.toml").exit_code == (2 if release.name == "0.1.0" else 0)
    assert shell("experiment", "study.toml", "--force").exit_code == 0
    assert shell("experiment", "study.toml").exit_code == 0
