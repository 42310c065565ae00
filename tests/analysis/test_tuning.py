from pathlib import Path

import pytest

import simcore
from simcore.analysis.recutting import tunable
from tests.helpers import scenario, shell


def test_the_file_hits_the_target_with_every_row_alive_and_in_order(write):
    result = simcore.tune(
        "journeys", retune="events", target="mean(mishaps) = 0.8", out="t.toml", n=10_000
    )
    assert result.reached
    solved = simcore.run("journeys", rules="t.toml", exact=True, metric="mishaps")
    assert solved.summary()["mean"].iloc[0] == pytest.approx(0.8, rel=0.02)
    old, new = (simcore.odds("journeys", "events", rules=r).summary() for r in (None, "t.toml"))
    assert list(new.result) == list(old.result)
    assert (new.chance > 0).all()


def test_single_faces_move_to_a_finer_die_for_two_targets():
    targets = ["mean(deadly_encounters) <= 0.004", "mean(cruelties) = 0.06"]
    result = simcore.tune("journeys", peril=1, retune="mishaps", target=targets, n=10_000)
    assert result.reached
    assert str(result.tables["mishaps"].dice) == "1d100"


def test_a_target_out_of_reach_is_said_with_the_nearest():
    result = simcore.tune(
        "journeys", distance="here", retune="true_peril", target="mean(start_peril) = 9", n=2_000
    )
    assert not result.reached
    assert "cannot be reached" in repr(result)
    assert list(result.summary().roll) == ["3", "4", "5", "6", "7 to 18"]


def test_a_table_that_hits_already_is_left_alone():
    result = simcore.tune("journeys", retune="events", target="mean(mishaps) < 5", n=500)
    assert result.tables["events"] == scenario("journeys").rulebook.tables["events"]


def test_it_will_not_replace_a_users_own_rules(write):
    write("mine.toml", "[settings]\nperil = 2")
    words = [
        "tune",
        "journeys",
        "--retune",
        "events",
        "--target",
        "mean(days) = 3",
        "--out",
        "mine.toml",
    ]
    assert shell(*words).exit_code == 2
    assert shell(*words, "--force", "--rules", "mine.toml").exit_code == 2
    assert Path("mine.toml").read_text() == "[settings]\nperil = 2"


def test_it_replaces_its_own_result_only_until_that_is_edited(write):
    def tune(target, **more):
        simcore.tune("journeys", retune="events", target=target, out="t.toml", n=500, **more)
        return Path("t.toml").read_text()

    first, second = tune("mean(mishaps) >= 0"), tune("mean(days) >= 0")
    assert first != second
    for edited in (second + "\n[settings]\nperil = 2\n", second.replace("+= 1", "+= 2", 1)):
        assert edited != second
        write("t.toml", edited)
        with pytest.raises(simcore.InputError, match="--force"):
            tune("mean(days) >= 0")
        assert Path("t.toml").read_text() == edited
    assert tune("mean(days) >= 0", force=True) == second


def test_several_tables_are_cut_at_once(write):
    line = ["tune", "journeys", "peril=4", "--retune", "events", "--retune", "mishaps"]
    targets = ["--target", "mean(mishaps) = 1", "--target", "mean(cruelties) = 0.2"]
    result = shell(*line, *targets, "-n", 5_000, "--out", "t.toml", "--format", "csv")
    assert result.stdout.startswith("table,result,old_roll")
    trip = {"peril": 4, "metric": ["mishaps", "cruelties"], "seed": 7, "n": 200_000}
    means = simcore.run("journeys", rules="t.toml", **trip).summary()["mean"]
    assert list(means) == pytest.approx([1, 0.2], rel=0.04)


def test_it_can_make_skill_matter(write):
    target = "mean(mishaps, skill=10) >= 2 * mean(mishaps, skill=18)"
    assert simcore.tune("journeys", retune="events", target=target, out="t.toml", n=4_000).reached
    trip = {"skill": [10, 18], "metric": "mishaps", "seed": 7, "n": 100_000}
    before, after = (
        simcore.sweep("journeys", rules=rules, **trip).summary()["mean"]
        for rules in (None, "t.toml")
    )
    assert before[0] < 1.5 * before[1]
    assert after[0] >= 1.96 * after[1]


def test_a_figure_at_other_settings_is_that_of_a_run_there():
    goal = "mean(days, rush=true) - mean(days)"
    row = simcore.advise("hexcrawl", hexes=[6], minimize=goal, n=500).summary().iloc[0]
    runs = simcore.sweep("hexcrawl", hexes=6, rush=[True, False], metric="days", n=500).summary()
    assert [row["mean(days, rush=true)"], row["mean(days)"]] == list(runs["mean"])


@pytest.mark.parametrize(
    ("figure", "message"),
    [
        ("mean(days, skil=10)", "Did you mean 'skill'"),
        ("mean(days, skill=99)", "from 0 to 50"),
        ("mean(days, skill=9, skill=10)", "given twice"),
        ("mean(days, cover=4)", "cover"),
    ],
)
def test_bad_settings_in_a_figure_are_refused(figure, message):
    with pytest.raises(simcore.InputError, match=message):
        simcore.tune("journeys", retune="events", target=f"{figure} = 3", n=10)


def test_a_table_that_is_not_needed_is_left_alone():
    asked = {"retune": ["true_peril", "threats"], "target": "mean(start_peril) = 3.5"}
    tables = simcore.tune("journeys", distance="here", n=3_000, **asked).tables
    old = scenario("journeys").rulebook.tables
    assert [tables[name] == old[name] for name in asked["retune"]] == [False, True]


ROWS = ["Encounter", "Sign", "Environment", "Loss", "Exhaustion", "Discovery"]


def events(
    dice="1d6", rolls="1 2 3 4 5 6", rule="repeat 36: roll events", top="", loss="lost += 1"
):
    """A game in which the mean of `encounters` is 36 times the chance of the first row."""
    effects = {"Encounter": "encounters += 1", "Loss": loss}
    rows = "".join(
        f'{{ roll = "{roll}", result = "{name}", effect = "{effects.get(name, "")}" }},\n'
        for roll, name in zip(rolls.split(), ROWS, strict=True)
    )
    Path("game.toml").write_text(
        f'tallies = ["encounters", "lost"]\n{top}\n[rules]\njourney = "{rule}"\n'
        f'[tables.events]\ndice = "{dice}"\nrows = [\n{rows}]'
    )
    return "game.toml"


def faces(result):
    table = result.tables["events"]
    return str(table.dice), [round(chance * table.dice.all_ways) for chance in table.chances()]


@pytest.mark.parametrize("seed", range(3))
def test_fewer_encounters_is_a_d12_with_one_face_on_every_seed(seed, write):
    result = simcore.tune(events(), retune="events", target="mean(encounters) = 3", seed=seed)
    assert faces(result) == ("1d12", [1, 2, 2, 2, 2, 3])
    assert result.verdict().startswith("The target is reached")
    assert "roll events on a d12, with Encounter on 1." in result.verdict()


@pytest.mark.parametrize(
    ("target", "options", "die", "first"),
    [
        ("= 4.5", {}, "1d8", 1),
        ("= 3.6", {}, "1d10", 1),
        ("= 12", {}, "1d12", 4),
        ("= 1.8", {}, "1d20", 1),
        ("= 2.52", {}, "1d100", 7),
        ("= 0.9", {}, "1d1000", 25),
        ("<= 4", {}, "1d10", 1),
        ("<= 3", {}, "1d12", 1),
        ("< 3", {}, "1d20", 1),
        ("= 3", {"die": "2d6"}, "2d6", 3),
        ("= 9", {"die": "d20"}, "1d20", 5),
        ("= 6", {"die": "d12"}, "1d12", 2),
    ],
)
def test_the_smallest_die_that_can_hit_is_used(target, options, die, first, write):
    result = simcore.tune(events(), retune="events", target=f"mean(encounters) {target}", **options)
    dice, (encounter, *rest) = faces(result)
    assert (result.reached, dice, encounter) == (True, die, first)
    assert max(rest) - min(rest) <= (1 if dice.startswith("1d") else 6)


def test_the_tables_own_die_is_kept_if_it_can_hit(write):
    game = events("1d20", "1-4 5-12 13-16 17-18 19 20")
    result = simcore.tune(game, retune="events", target="mean(encounters) = 3.6")
    assert faces(result) == ("1d20", [2, 9, 5, 2, 1, 1])


def test_several_dice_and_modified_rolls_keep_their_dice(write):
    game = events("2d6", "2-4 5-6 7 8 9-10 11-12")
    assert faces(simcore.tune(game, retune="events", target="mean(encounters) = 3"))[0] == "2d6"
    missed = simcore.tune(game, retune="events", target="mean(encounters) = 4")
    assert "cannot be reached on 2d6" in missed.verdict()
    game = events("1d10", "1-4 5-6 7-8 9 10 11", "repeat 36: roll events + 1")
    result = simcore.tune(game, retune="events", target="mean(encounters) = 7.2")
    rolls = list(result.summary().roll)
    assert (faces(result)[0], rolls[0], rolls[-1]) == ("1d10", "1 to 3", "11")


@pytest.mark.parametrize("keep", ["discovery", "6"])
def test_a_kept_row_keeps_its_chance(keep, write):
    result = simcore.tune(events(), retune="events", target="mean(encounters) = 3", keep=keep)
    assert faces(result) == ("1d12", [1, 2, 2, 2, 3, 2])


def test_what_else_moves_is_named(write):
    result = simcore.tune(events(), retune="events", target="mean(encounters) = 18")
    assert "also lowers lost from 6.0" in result.verdict()


@pytest.mark.parametrize(
    ("setting", "rule", "target", "value"),
    [
        ("2", "1d6 <= odds", "= 24", 4),
        ("{ default = 2, min = 0, max = 6 }", "1d6 <= odds", "<= 6", 1),
        ("{ default = 40, min = 0, max = 100 }", "1d100 <= odds", "<= 3.1", 8),
        ("0.5", "1d100 <= 100 * odds", "= 7.2", 0.2),
    ],
)
def test_a_setting_can_be_tuned(setting, rule, target, value, write):
    game = events(rule=f"repeat 36: encounters += {rule}", top=f"[settings]\nodds = {setting}")
    result = simcore.tune(game, retune="odds", target=f"mean(encounters) {target}", out="t.toml")
    assert (result.reached, result.settings) == (True, {"odds": value})
    assert f"odds = {value}" in Path("t.toml").read_text()


def test_it_never_wins_by_failing_to_arrive(write):
    game = events(
        "1d100", "1-20 21-40 41-60 61 62-80 81-100", top="[fates]\ndead = 'x'", loss="stop dead"
    )
    asked = {"retune": "events", "target": ["mean(encounters) = 3"], "keep": ["Encounter"]}
    result = simcore.tune(game, **asked)
    assert "without leaving more parties on the road" in result.verdict()
    assert faces(result)[1][3] == 1
    asked["target"] = ["mean(encounters) <= 3", "chance(arrived) >= 0.01"]
    assert simcore.tune(game, **asked).reached


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"die": "d4"}, "too few for the 6 rows"),
        ({"die": "d6"}, "--die d100"),
        ({"keep": "Sing"}, "Did you mean 'Sign'"),
        ({"keep": ROWS[1:]}, "two rows of events free"),
    ],
)
def test_options_that_leave_nothing_to_tune_are_refused(options, says, write):
    with pytest.raises(simcore.InputError, match=says):
        simcore.tune(events(), retune="events", target="mean(encounters) = 3", **options)


def test_an_experiment_takes_the_options(write):
    study = f'''command = "tune"
system = "{events()}"
retune = "events"
target = "mean(encounters) = 3"
die = "d24"
keep = ["Sign"]'''
    stored = simcore.experiment(write("s.toml", study))
    assert list(stored.summary().chance[:2]) == pytest.approx([2 / 24, 4 / 24])
    assert "--die d24 --keep Sign" in stored.manifest["command_line"]


def test_a_row_that_rolls_again_is_never_probed_with_more_chance(write):
    table = scenario(events(loss="roll events; roll events")).rulebook.tables["events"]
    probes = tunable(table, False, None, ()).probes(0.15)
    assert probes[0].chances()[0] > 1 / 6
    assert max(probe.chances()[3] for probe in probes) < 1 / 6


def test_a_setting_is_tuned_past_values_that_make_the_journey_endless(write):
    rule = "while 1d6 + bonus < 4: encounters += 1"
    game = events(rule=rule, top="[settings]\nbonus = 0")
    result = simcore.tune(game, retune="bonus", target="mean(encounters) = 5", n=5_000)
    assert result.settings == {"bonus": -2}


def test_a_row_that_the_chosen_die_cannot_keep_is_named(write):
    asked = {"retune": "events", "target": "mean(encounters) = 3.6", "keep": "Sign"}
    turn = simcore.tune(events(), die="d10", **asked).turn()
    assert turn == "On 1d10, Sign cannot keep its 16.7%. The nearest is 20.0%."
    assert simcore.tune(events(), **asked).turn() == ""


def test_readings_that_were_checked_are_not_said_to_be_unplayed():
    result = simcore.tune("journeys", retune="events", target="mean(mishaps) = 0.8", n=5_000)
    details = " ".join(result.details())
    assert result.reached
    assert "Other readings checked" in details and "not played here" not in details


def test_the_parts_of_a_target_are_not_named_as_side_effects():
    asked = {"retune": "exploration", "target": "mean(encounters) = 2", "n": 2000, "workers": 1}
    assert "faction" not in str(simcore.tune("hexcrawl", **asked))
