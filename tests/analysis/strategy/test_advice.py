"""Games of one's own, solved and by search alone, and all that the command says and writes."""

import tomllib
from functools import cache

import pytest

import simcore
from simcore import progress
from simcore.analysis.strategy import advice, search
from simcore.solvers.exact.weighted import TooBigError
from tests.analysis.strategy.games import CAMP, CLIFF, DEEP_TREASURE, FORD, MINE, PASS, PIG, game
from tests.helpers import csv_rows, shell


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(search, "_BATCH", 200_000)
    monkeypatch.setattr(search, "_GENERATIONS", 3)


@pytest.fixture(params=["solved", "searched"])
def is_solved(request, monkeypatch):
    def refuse(*_):
        raise TooBigError

    if request.param == "searched":
        monkeypatch.setattr(advice, "best_play", refuse)
    return request.param == "solved"


def strategy(text, **options):
    return simcore.strategy(game(text), **{"n": 20_000, **options})


def exactly(text, found, figure):
    trip = simcore.run(game(text), metric=["arrived", figure], exact=True, **found.policies)
    return trip.summary()["mean"].to_dict()


@cache
def pig(hold_at, needed=None, pot=0):
    """The mean of the pot, or its chance of reaching `needed`."""
    if pot >= hold_at:
        return pot if needed is None else pot >= needed
    return sum(pig(hold_at, needed, pot + die) for die in range(2, 7)) / 6


def test_pig_holds_at_twenty(is_solved):
    found = strategy(PIG, maximize="banked")
    assert exactly(PIG, found, "banked")["banked"] == pytest.approx(pig(20), abs=0.02)
    assert len(found.lines) == 1
    assert found.lines[0].startswith("Roll again ") and "pot is" in found.lines[0]
    assert ("best" in found.plays) == is_solved


def test_a_goal_that_no_one_decision_can_reach_is_found(is_solved):
    found = strategy(PIG, maximize="chance(banked >= 30)")
    assert found.plays["as_set"].figure.value == 0
    assert exactly(PIG, found, "banked >= 30")["banked >= 30"] == pytest.approx(pig(30, 30))


def test_a_mean_is_never_bought_by_failing_to_arrive(is_solved):
    found = strategy(CLIFF, minimize="days")
    played = exactly(CLIFF, found, "days")
    assert played["arrived"] == pytest.approx(1)
    assert played["days"] < 5.2 < 6.8 < found.plays["as_set"].figure.value


def test_a_chance_is_never_bought_by_failing_to_arrive(is_solved):
    found = strategy(CLIFF, minimize="chance(wounds > 0)")
    assert "give_up" not in found.policies
    assert exactly(CLIFF, found, "wounds > 0") == pytest.approx({"arrived": 1, "wounds > 0": 0})
    as_set = simcore.run(game(CLIFF), exact=True).chance("wounds > 0")
    assert found.plays["as_set"].figure.value == pytest.approx(
        as_set, abs=0.01 - 0.0099 * is_solved
    )


def test_arriving_comes_before_a_flattering_mean(is_solved):
    found = strategy(CLIFF, minimize="days", climb=True)
    assert found.plays["as_set"].arrival < 0.1 < 0.999 < found.plays["advised"].arrival
    assert found.plays["advised"].figure.value > found.plays["as_set"].figure.value
    assert found.verdict().startswith("This card puts arriving first")


def test_a_goal_that_names_arriving_is_taken_at_its_word(is_solved):
    assert strategy(CLIFF, minimize="chance(arrived)").plays["advised"].arrival == 0


def test_it_says_when_nothing_beats_the_policy_in_force(is_solved):
    found = strategy(FORD, minimize="days", wade=True)
    assert found.lines == []
    assert found.plays["advised"] == found.plays["as_set"]
    assert "beats your present choices" in found.verdict()
    assert found.turn() == "If the ford is deep, a card does better than your present choices."
    assert tomllib.loads(found.house_rules)["choices"] == {"wade": "true"}


def test_a_play_that_never_ends_is_not_advised():
    found = strategy(MINE, maximize="gold", n=100)
    assert "There is no best play" in found.verdict()
    assert 0 < found.plays["advised"].figure.value < 10_000


@pytest.mark.long
def test_nor_is_one_that_walks_into_an_endless_loop(is_solved):
    assert strategy(CAMP, minimize="days").lines == ["Always choose hurry"]


def test_it_names_the_price_and_then_a_reading_that_turns_it():
    found = strategy(FORD, minimize="days")
    assert found.lines == ["Always choose wade"]
    assert found.kept == 1
    assert found.worths[0].value == -1
    assert found.verdict() == (
        "This card lowers the mean days from 3.50 to 2.50. It also raises soakings from 0 to 1. "
        "No play does noticeably better."
    )
    assert found.turn().startswith("If the ford is deep, the card instead raises days from 3.5")
    assert strategy(FORD, maximize="soakings").turn() == ""


def test_a_line_that_leaves_the_policy_in_force_nothing_says_only():
    found = strategy(PIG, maximize="banked", go_on="pot < 10")
    assert (found.lines, found.otherwise) == (["Roll again only when pot is 19 or less"], "")


def test_a_chance_that_counts_the_fallen_is_given_without_them_too():
    found = strategy(CLIFF, minimize="chance(wounds > 0)", climb=True)
    assert "% with never arriving as the bad outcome" in found.verdict()
    assert "bad outcome" not in strategy(CLIFF, minimize="chance(wounds > 0)").verdict()


def test_too_few_journeys_confirm_nothing_unless_it_is_solved(is_solved):
    found = strategy(PIG, maximize="banked", n=2)
    assert ("too close to call" in found.verdict()) != is_solved


def test_where_it_is_solved_all_three_plays_and_each_line_are_exact():
    found = strategy(CLIFF, minimize="days", n=100)
    advised, best = (found.plays[play].figure for play in ("advised", "best"))
    assert advised.low == advised.high == pytest.approx(exactly(CLIFF, found, "days")["days"])
    assert best.value <= advised.value
    assert found.small_print() == "Solved exactly."
    assert strategy(CLIFF, minimize="days", n=100, **found.policies).lines == []


def test_a_prize_too_rare_to_sample_is_still_advised():
    found = strategy(DEEP_TREASURE, maximize="gold", n=1_000)
    assert found.columns()["value"] == pytest.approx([5, 10, 10])
    assert found.worths[0].value == pytest.approx(5)


def test_a_choice_among_options_is_made_and_saved(is_solved, tmp_path):
    goal, out = "days + 4 * deaths", tmp_path / "play.toml"
    found = strategy(PASS, minimize=f"mean({goal})", out=out)
    solved = simcore.run(game(PASS), rules=out, metric=[goal], exact=True).mean(goal)
    assert solved == pytest.approx(
        found.plays["advised"].figure.value, abs=0.06 * (not is_solved) + 1e-9
    )
    assert solved < 5.65 < 6 < found.plays["as_set"].figure.value
    assert all(line.lower().count("set the pace: ") for line in found.lines)


def test_under_way_it_leads_with_what_to_do_now(is_solved):
    goal = {"minimize": "days", "fight": False}
    fresh = strategy(CLIFF, from_="miles_left=6 grip=6", **goal)
    spent = strategy(CLIFF, from_="miles_left=6 grip=1", **goal)
    assert fresh.verdict().startswith(
        "What to do now: choose climb, and don't choose give up. From"
    )
    assert spent.now == "don't choose give up or choose climb"
    assert "now" not in strategy(CLIFF, **goal).verdict()


def test_under_way_a_choice_made_before_setting_out_is_not_advised():
    trip = {"skill": 17, "peril": 2, "minimize": "mean(delay)", "n": 5_000}
    found = simcore.strategy("journeys", from_="legs=1 legs_left=1 peril=2", **trip)
    assert "faster" not in found.text()
    assert found.verdict().startswith("What to do now: carry on, and follow this card")
    assert found.kept > 0.9


def test_the_chart_shows_the_figures_and_the_card():
    found = strategy(FORD, minimize="days")
    plays, card = found.chart().panels
    assert plays.sets[""].value.tolist() == found.columns()["value"]
    assert card.lines == ["1. Always choose wade"]


def test_the_same_command_gives_the_same_answer_and_reports_progress(is_solved):
    heard = []
    with progress.listening(lambda what, *_: heard.append(what)):
        first = strategy(PIG, maximize="banked", workers=1).text()
    assert first == strategy(PIG, maximize="banked", workers=2).text()
    assert ("Finding the best play" if is_solved else "Searching for a good play") in heard


def test_the_written_play_carries_the_house_rules_in_force(write, tmp_path):
    house = write(
        "house.toml",
        """
        settings.oil = 10
        choices."pray(luck)" = { default = "luck > 5", label = "Say a prayer" }
        rules."burn(risk)" = '''
if choose pray(1d6): stumbles += 1
elif 1d(die) <= risk: die -= 2
'''
        tables.mishaps.rows = [{ roll = "1-6", result = "A fall", effect = "stumbles += 2" }]
        """,
    )
    goal, out = "turns - 3 * stumbles", tmp_path / "play.toml"
    words = ["lantern", "--rules", house, "--maximize", f"mean({goal})", "-n", 5_000]
    _, advised, _ = csv_rows("strategy", *words, "--out", out)
    (again,) = csv_rows("run", "lantern", "--rules", out, "--metric", goal, "--exact")
    assert float(again["mean"]) == pytest.approx(float(advised["value"]))
    assert "say a prayer" in out.read_text("utf-8").lower()
    assert "A fall" in out.read_text("utf-8")
    assert shell("strategy", *words, "--out", out).exit_code == 0
    out.write_text(out.read_text("utf-8") + "# mine\n", "utf-8")
    assert [shell("strategy", *words, "--out", own).exit_code for own in (out, house)] == [2, 2]


def test_a_trip_in_stages_gets_one_card():
    found = simcore.strategy(
        "journeys", distance="nearby", peril="1/2", minimize="scenes", n=20_000
    )
    assert found.kept >= 0.85


def test_an_experiment_stores_the_play(write, tmp_path):
    text = 'command = "strategy"\nsystem = "lantern"\nmaximize = "turns"\nn = 1000\n'
    simcore.experiment(write("study.toml", text), out=tmp_path / "stored")
    assert "dim" in tomllib.loads((tmp_path / "stored" / "play.toml").read_text("utf-8"))["choices"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("lantern", "give one goal"),
        ("lantern --maximize turns --minimize stumbles", "give one goal"),
        ("lantern --maximize p95(turns)", "is not one mean(...)"),
        ("lantern --maximize mean(turns)-mean(stumbles)", "inside the brackets"),
        ("lantern --maximize mean(turns,oil=4)", "is not one mean(...)"),
        ("lantern --maximize mean(trns)", "turns"),
        ("lantern oil=4,6 --maximize turns", "takes one value"),
        ("lantern --maximize turns --out play.csv", "must end in .toml"),
        ("usage_die --maximize uses", "nothing to choose"),
    ],
)
def test_bad_input_gets_a_message(words, message):
    result = shell("strategy", *words.split())
    assert result.exit_code == 2
    assert message in " ".join(result.stderr.split())


WALK = """
name = "walk"
headline = ["days", "blisters"]
times = ["days"]
tallies = ["days", "blisters"]
choices.hurry = false
state.miles_left = 100
rules.journey = '''
each day while miles_left > 0:
    days += 1
    let is_hurried = choose hurry
    miles_left -= 1 + is_hurried
    blisters += is_hurried and days > 30
'''
"""


def test_a_long_trip_that_never_meets_the_goal_as_set_gets_a_card(monkeypatch):
    def too_big(*_):
        raise TooBigError("too many states")

    monkeypatch.setattr(advice, "best_play", too_big)
    monkeypatch.setattr(search, "_BATCH", 50_000)
    found = simcore.strategy(game(WALK), maximize="chance(days <= 75 and blisters <= 5)", n=100)
    assert (found.plays["as_set"].score, found.plays["advised"].score) == (0, 1)


def test_a_goal_that_is_certain_or_out_of_reach_says_what_to_try():
    certain, hopeless = (
        simcore.strategy(game(WALK), maximize=f"chance(days <= {days})", n=100).verdict()
        for days in (100, 10)
    )
    assert "already 100%" in certain and hopeless.endswith("Try an easier goal.")
