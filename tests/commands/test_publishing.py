from pathlib import Path

import pytest

import simcore
from simcore import InputError
from tests.helpers import shell

STUDY = """
command = "compare"
system = "journeys"
n = 500
seed = 4
metric = ["days"]
rules = ["rules/base.toml"]
vs = ["rules/other.toml research=1"]
[settings]
peril = 2
[[charts]]
file = "days.png"
title = "Mine"
"""


@pytest.fixture
def study(write):
    write("studies/rules/base.toml", "[settings]\nskill = 11")
    write("studies/rules/other.toml", "[settings]\ndetour = true")
    return write("studies/mine.toml", STUDY)


def files():
    return {str(path): path.read_bytes() for path in Path("results").rglob("*") if path.is_file()}


def test_an_experiment_stores_what_made_it_and_loads_back(study):
    assert shell("experiment", study).exit_code == 0
    stored = simcore.load_results("results/mine")
    direct = simcore.compare(
        "journeys", skill=11, peril=2, vs="detour=true research=1", n=500, seed=4, metric="days"
    )
    assert list(stored.summary().difference) == pytest.approx(list(direct.summary().difference))
    manifest = stored.manifest
    assert (manifest["seed"], manifest["version"]) == (4, simcore.__version__)
    assert (manifest["settings"]["skill"], manifest["settings"]["distance"]) == (11, "far")
    assert "[tables.events]" in manifest["rules"]
    assert "detour = true" in next(iter(manifest["variant_rules"].values()))
    assert stored.charts[0].read_bytes().startswith(b"\x89PNG")


def test_a_second_run_gives_the_same_bytes_and_keeps_a_users_own_file(study, write):
    simcore.experiment(study)
    write("results/mine/notes.txt", "keep me")
    before = files()
    simcore.experiment(study)
    assert files() == before


@pytest.mark.parametrize("step", ["write_bytes", "rename"])
def test_an_interrupted_run_leaves_the_old_results_whole(step, study, write, monkeypatch):
    simcore.experiment(study)
    before = files()
    write(study, STUDY.replace("500", "600"))
    real, calls = getattr(Path, step), []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(Path, step, interrupted)
    assert shell("experiment", study).exit_code == 130
    assert files() == before


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("seed", "sead", "Did you mean 'seed'"),
        ('"compare"', '"explode"', "unknown command"),
        ("days.png", "../days.png", "plain name"),
        ("n = 500", 'out = "x.csv"', "unknown option"),
        ("n = 500", 'exact = "false"', "true or false"),
        ("peril = 2", "n = 2", "n is not a setting"),
        ('"journeys"', '"mine.py"', "--run-python"),
        ("n = 500", "format = 2", "newer simcore"),
    ],
)
def test_a_fault_is_named(old, new, says, study, write):
    with pytest.raises(InputError, match=says):
        simcore.experiment(write(study, STUDY.replace(old, new)))
    assert not Path("results").exists()
