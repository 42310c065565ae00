"""The README's findings are those of their experiments, and no reading overturns them."""

import tomllib

import pytest
from pytest import approx

import simcore
from simcore.systems import load_system, shipped_text
from tests.helpers import ROOT

README = " ".join((ROOT / "README.md").read_text("utf-8").split())
MISHAPS, BLUNDERS = "mishaps / max(1, legs)", "critical_failures / max(1, legs)"

#: Readings of the two texts that no setting gives: a rule, our words in it, and others.
REWORDINGS = {
    "a critical success outweighs a critical failure": (
        "keep_pace",
        "if anyone_blundered:",
        "if anyone_blundered and criticals == 0:",
    ),
    "Moving Faster is rolled at the expected Peril": (
        "journey",
        "set_out\nif choose move_faster: keep_pace",
        "if choose move_faster: keep_pace\nset_out",
    ),
    "players cannot tell which mishap is milder": (
        "choice_of_mishaps",
        "pick_mishap(draw(mishaps), draw(mishaps))",
        "draw(mishaps)",
    ),
    "a Ranger finds Traces in the morning's weather too": (
        "wake",
        "else: weather",
        "else:\n    weather\n    if ranger: find_traces",
    ),
    "the weather is rolled every morning": ("wake", "if weather_rolled:", "if false:"),
    "nobody explores on the day of arrival": (
        "journey",
        "    explore(moved)",
        "    if hexes_left > 0: explore(moved)",
    ),
}


def cases(system, assumptions):
    """Each declared reading, all of them at once, and each other assumption."""
    declared = [dict(reading.settings) for reading in load_system(system).readings]
    together = {name: value for reading in declared for name, value in reading.items()}
    return [{}, *declared, together, *assumptions]


JOURNEYS = cases(
    "journeys",
    [
        {"risky": "always"},
        {"planned_days": 1},
        {"planned_days": 20},
        {"distance": "nearby"},
        {"distance": "nearby", "nearby_rounding": "down"},
        {"distance": "very_far"},
        {"criticals_raise_peril": False},
        {"research": 2},
        *list(REWORDINGS)[:3],
    ],
)
HEXCRAWL = cases(
    "hexcrawl",
    [
        {"hard_save": 10, "moderate_save": 5},
        {"drain": "loser"},
        {"drain": "everyone"},
        {"slots": 20, "free_slots": 10},
        {"slots": 6, "free_slots": 2},
        {"forage_bonus": -2, "rations": 0},
        {"lame_days": 10, "comfortable_camp": False},
        {"drain_choice": "hunger", "give_up": "rations", "forage_crit": "herb"},
        {"rush": True, "scout": True},
        {"road": True, "mounted": True},
        {"road": True, "mounted": True, "max_bonus": 2},
        *list(REWORDINGS)[3:],
    ],
)


@pytest.fixture
def means(write):
    """For each metric, its mean at each swept value."""

    def play(system, case, **question):
        if isinstance(case, str):
            rule, ours, theirs = REWORDINGS[case]
            text = tomllib.loads(shipped_text(system))["rules"][rule]
            assert ours in text
            write("reading.toml", f"[rules]\n{rule} = '''\n{text.replace(ours, theirs)}'''\n")
            case = {"rules": "reading.toml"}
        figures = simcore.sweep(system, workers=1, **case, **question).summary()
        return {metric: rows["mean"].to_numpy() for metric, rows in figures.groupby("metric")}

    return play


@pytest.mark.parametrize("case", [*JOURNEYS, {"cover": 1}, {"cover": 2}, {"cover": 3}], ids=str)
@pytest.mark.long
def test_moving_faster_loses_time_at_a_skill_9_above_the_peril(means, case):
    party = {"skill": 13, "peril": 4, "move_faster": [False, True]}
    walking, hurrying = means("journeys", case, metric="days", n=20_000, **party)["days"]
    assert hurrying > walking


@pytest.mark.parametrize("case", JOURNEYS, ids=str)
@pytest.mark.long
def test_skill_stops_blunders_but_not_mishaps(means, case):
    rates = means("journeys", case, peril=6, skill=[10, 18], metric=[MISHAPS, BLUNDERS], n=4_000)
    assert rates[BLUNDERS][1] < rates[BLUNDERS][0] / 5
    assert rates[MISHAPS][1] > rates[MISHAPS][0] / 2


@pytest.mark.parametrize("case", HEXCRAWL, ids=str)
@pytest.mark.long
def test_a_ranger_is_no_safer(means, case):
    party = {"follow_traces": [True, False], "ranger": [False, True]}
    found = means("hexcrawl", case, metric=["encounters", "hazards"], n=2_000, **party)
    for following, with_ranger, veering, veering_with_ranger in found.values():
        assert with_ranger > 1.1 * following
        assert veering_with_ranger == approx(veering, rel=0.01)


def stored(study):
    return simcore.load_results(ROOT / "results" / study).summary()


@pytest.mark.parametrize("study", ["moving-faster", "skill-and-trouble", "ranger"])
def test_the_experiments_still_give_their_stored_figures(study):
    experiment = tomllib.loads((ROOT / "experiments" / f"{study}.toml").read_text("utf-8"))
    command, system = getattr(simcore, experiment["command"]), experiment["system"]
    options = {name: experiment[name] for name in ("vs", "metric", "n") if name in experiment}
    again, figures = command(system, **options, **experiment["settings"]).summary(), stored(study)
    figures = figures.query("reading == 'as set'") if "reading" in figures else figures
    column = "mean" if "mean" in figures else "difference"
    assert list(again[column]) == approx(list(figures[column]))


def test_the_readme_gives_the_experiments_figures():
    lost = stored("moving-faster").query("metric == 'days'").set_index(["peril", "skill"])
    assert f"At Peril 6, skill 12 loses {lost.difference[6, 12]:.1f} days" in README
    assert all(
        change > 0 for (peril, skill), change in lost.difference.items() if skill < peril + 10
    )

    rates = stored("skill-and-trouble").pivot(index=["metric", "reading"], columns="skill")["mean"]
    share = rates[18] / rates[10]
    assert "under a tenth of the critical failures" in README
    assert (share[BLUNDERS] < 0.1).all()
    assert "about three-quarters of the mishaps" in README
    assert list(share[MISHAPS]) == approx([0.75] * len(share[MISHAPS]), abs=0.06)

    met = stored("ranger").pivot(index=["metric", "reading"], columns="ranger")["mean"]
    assert "a third more encounters and a quarter more hazards, and finds twice the" in README
    for metric, ratio in {"encounters": 4 / 3, "hazards": 5 / 4, "treasures": 2}.items():
        assert list((met[True] / met[False])[metric]) == approx([ratio] * 4, rel=0.02)
