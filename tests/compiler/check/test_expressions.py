"""Words in state, choices among options, options' values, columns and fractions."""

from fractions import Fraction
from pathlib import Path

import pytest

import simcore
from simcore import InputError
from simcore.analysis.narration import told
from tests.compiler.games import (
    check,
    check_odds,
    file,
    game,
    loaded,
    mean_of,
    played,
    scenario_for,
    solved,
)

SEASONS = Path(__file__).parents[1] / "sketches" / "seasons.toml"
WORLD = """
[settings]
party = 3
season = { default = "winter", staged = true, options.summer = { sky = "calm" }, options.winter = { sky = "wild" } }
river = { default = "fast", options.slow = { miles = 100 }, options.fast = { miles = 200 } }
role = { default = "cook/scout/cook", each = true, options.cook = { meals = 2 }, options.scout = { meals = 0 } }
[choices]
pace = { default = "'slow' if last == 'Snow' else 'fast'", options.slow = { miles = 2 }, options.fast = { miles = 5 }, options.halt = { miles = 0 } }
"dress(today)" = { default = "'furs' if today.speed < 1 else 'linen'", options = ["linen", "furs"] }
[state]
last = { options = ["Fair", "Snow", "Heavy rain"], start = "Fair" }
now = "season"
job = { start = "role", each = true }
mood = { options = ["calm", "grim"], start = "calm", each = true, after = "sulk" }
far = { decimals = true }
[formulas]
outlook = "'Snow' if now == 'winter' else 'Fair'"
[stages]
carried = ["last", "far"]
[tables.calm]
dice = "1d1"
columns = ["speed"]
rows = [{ roll = 1, result = "Fair", speed = 1 }]
[tables.wild]
dice = "1d1"
columns = ["speed"]
rows = [{ roll = 1, result = "snow", speed = 0.5, effect = "y += 7" }, { roll = "2+", result = "Heavy Rain", speed = 0.25 }]
[tables.beasts]
dice = "1d1"
rows = [{ roll = 1, result = "Wolf" }]
"""  # noqa: E501
RULES = """
"sulk(was)" = "y += was == 'calm' and mood == 'grim'"
worsen = "roll wild + 1"
"length(gait)" = "return gait.miles"
"worse(sky)" = "return 'Heavy rain' if sky == 'Fair' else sky"
"note(result)" = '''
if result in beasts: return
last = result
far += result.speed
'''
"""


def in_world(text):
    return game(text, WORLD, RULES)


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("last = 'snow'; x = last == 'Snow'", 1),
        ("last = draw(wild); x = (last == 'Snow') + 2 * (last != 'Fair')", 3),
        ("last = draw(wild, 1); x = last == 'heavy_rain'", 1),
        ("last = outlook; x = last == draw(season.sky)", 1),
        ("last = worse(last); x = last == 'Heavy rain'", 1),
        ("last = worse(draw(wild)); x = 4 * last.speed", 2),
        ("now = 'summer'; x = (now == season) + 2 * (draw(now.sky) == 'Fair')", 2),
        ("if 1d1: now = 'summer'\nroll now.sky\nx = y + 1", 1),
        ("roll season.sky; x = y", 7),
        ("take season.sky[1]; x = y + (draw(wild) in season.sky)", 8),
        ("let gait = choose pace; x = gait.miles", 5),
        ("last = 'Snow'; x = (choose pace).miles + 10 * (choose pace == 'slow')", 12),
        ("x = length(choose pace) + length(river)", 205),
        ("let gait = choose pace\nif 1d1: gait = 'halt'\nx = gait.miles + (gait != river)", 1),
        ("x = (choose dress(draw(wild)) == 'furs') + 2 * (choose dress(draw(calm)) == 'furs')", 1),
        ("let own = 'Fair'\nif 1d1: own = draw(wild)\nlast = own; x = last == 'Snow'", 1),
        ("let r = draw(beasts); r = draw(wild); x = 4 * r.speed", 2),
        ("note(draw(beasts)); note(draw(wild)); x = 10 * far + (last == 'Snow')", 6),
        ("let r = draw(wild if 1d1 else beasts); x = r in wild and r.speed < 1", 1),
        ("x = total(job.meals) + 10 * total(role == 'scout')", 14),
        ("for first traveller if job == 'scout': job = 'cook'\nx = total(job.meals)", 6),
        (
            "for first traveller: mood = 'grim'\nmood = 'grim'; x = y + 10 * total(mood == 'grim')",
            33,
        ),
        ("x = 8 * wild['Heavy rain' if 1d1 else 'Snow'].speed", 2),
        ("repeat 3: far += 1 / 3\nx = far", 1),
        ("far = 1d1\nwhile far > 0:\n    far -= 1 / 11\n    x += 1", 11),
        ("far = 30 * 1d1\nwhile far > 0:\n    far -= 1 / 13\n    x += 1", 390),
        ("far = 100 * 1d1\nwhile far > 0:\n    far -= 0.1\n    x += 1", 1_000),
        ("repeat 17: far += 1d1 / 17\nx = far // 1 + 10 * (far == 1)", 11),
    ],
)
def test_a_sure_thing(text, x):
    check(in_world(text), x)


def test_words_go_from_stage_to_stage_and_can_be_asked_about():
    text = in_world("x += (choose pace).miles; last = draw(season.sky); far += last.speed")
    check(text, 7, season="winter/summer")
    check(text, 1, "last == 'Fair' and far == 1.5 and now == 'summer'", season="winter/summer")
    check(text, 3, "total(mood == 'calm')", season="winter/summer")


@pytest.mark.parametrize(
    ("policy", "x"), [("halt", 0), ("'slow'", 2), ("river", 5), ("'halt' if y else 'slow'", 2)]
)
def test_what_is_typed_for_a_choice(policy, x):
    check(in_world("x = length(choose pace)"), x, pace=policy)


def test_each_cell_of_a_sweep_has_its_own_policy_and_table():
    swept = simcore.sweep(SEASONS, pace=["slow", "fast"], season="summer,winter", exact=True)
    for cell in swept.summary().query("metric == 'days'").itertuples():
        own = solved(SEASONS.read_text(), "days", pace=cell.pace, season=cell.season)
        assert cell.mean == pytest.approx(mean_of(own))


def test_two_days_of_the_seasons():
    # Fifteen miles take one fair day. After snow, 7.5 are left: a slow day, or two in snow.
    check_odds(
        SEASONS.read_text(), {1: 2 / 3, 2: 2 / 9, 3: 1 / 9}, "days", season="winter", miles=15
    )


def test_cards_with_other_values_are_told_apart():
    deck = "[tables.road]\ndeck = true\ncolumns = ['miles']\n"
    deck += "rows = [{ miles = 1 }, { miles = 2 }, { miles = 4 }]"
    check_odds(game("repeat 2: x += draw(road).miles", deck), dict.fromkeys([3, 5, 6], 1 / 3))


def test_fractions_that_are_equal_are_one_value():
    tallies = "[tallies]\nx = { decimals = true }\ntop = { decimals = true, highest = true }"
    text = f"[rules]\njourney = '''repeat 4: x += 1d3 / 11\ntop = x'''\n{tallies}"
    ways = dict(zip(range(4, 13), [1, 4, 10, 16, 19, 16, 10, 4, 1], strict=True))
    odds = {round(float(Fraction(total, 11)), 7): n / 81 for total, n in ways.items()}
    check_odds(text, odds)
    check_odds(text, odds, "top")
    assert len(set(played(text, n=2_000))) == len(odds)


@pytest.mark.parametrize("parts", [7, 11, 27, 97])
def test_rounding_never_builds_up(parts):
    text = f"far = 3 + 1d4\nlet all = far\nwhile far > 0:\n    far -= 1 / {parts}\n    y += 1\n"
    assert played(in_world(text + f"x = y == all * {parts} and far == 0"), n=12) == [1] * 12


def test_a_told_journey_has_the_words():
    text = in_world(
        "let gait = choose pace\nlast = draw(wild)\nfar += 1 / 4\nsay '{gait} in {last}'"
    )
    lines = "\n".join(told(scenario_for(loaded(text)), 0, 0).stages[0][1])
    for words in ("Pace: fast", "last now Snow", "now 0.25", "Fast in Snow"):
        assert words in lines


@pytest.mark.parametrize(
    ("text", "advice", "follow"),
    [
        ("last = 'Snw'", "Did you mean 'Snow'", ("'Snw'", "'Snow'")),
        ("last = Snow", 'goes in quotes: "Snow"', ("= Snow", '= "Snow"')),
        ("last = 'Fair' if y else 'Snwo'", "Did you mean 'Snow'", ("Snwo", "Snow")),
        ("x = meals", "Write role.meals", ("x = meals", "x = total(role.meals)")),
        (
            "far = speed",
            "let row = draw(TABLE), and then read row.speed",
            ("far = speed", "let row = draw(wild); far = row.speed"),
        ),
        (
            "roll (season.sky)",
            "let events = FORMULA",
            ("roll (season.sky)", "let events = (season.sky); roll events"),
        ),
        ("last = draw(beasts)", 'Add "Wolf" to its options', ('["Fair",', '["Fair", "Wolf",')),
        ("last += 1", 'as in last = "Heavy rain"', ("last += 1", 'last = "Heavy rain"')),
        ("last = 1d2", '"Fair" if TEST else', ("= 1d2", '= "Fair" if 1d2 == 1 else "Snow"')),
        ("far = 'Snow'", 'far = { options = ["Snow"] }', None),
        ("x = last", 'as in last == "Fair"', ("x = last", 'x = last == "Fair"')),
        ("if choose pace: x += 1", "(choose pace).miles", ("choose pace:", "(choose pace).miles:")),
        (
            "if mood == 'grim': x += 1",
            'total(mood == "calm")',
            ("if mood == 'grim'", "if total(mood == 'grim')"),
        ),
        ("take wild[last]", "unknown row of wild 'Fair'", None),
        (
            "x = pace.miles",
            "let answer = choose pace",
            ("x = pace.miles", "let answer = choose pace; x = answer.miles"),
        ),
        ("x = floor(far)", "x // 1", ("floor(far)", "far // 1")),
        ("x = ceil(far)", "-(-x // 1)", ("ceil(far)", "-(-far // 1)")),
        ("x = count(mood == 'calm')", "total(", ("count(", "total(")),
        ("far = 2 * draw(wild)", "Read its .speed", ("draw(wild)\n", "draw(wild).speed\n")),
        ("while far < 1: let far = 1", "write far = ...", ("let far", "far")),
        ("roll season", "write season.sky", ("roll season", "roll season.sky")),
        ("x = river.mils", "Did you mean 'miles'", (".mils", ".miles")),
        ("far = draw(wild).sped", "Did you mean 'speed'", (".sped", ".speed")),
        (
            "far = draw(beasts).speed",
            'give the table beasts columns = ["speed"]',
            (
                'rows = [{ roll = 1, result = "Wolf"',
                'columns = ["speed"]\nrows = [{ speed = 1, roll = 1, result = "Wolf"',
            ),
        ),
        ("x = last.cold", "options.Fair = { cold = 1 }", None),
        ("let w = 'slow'; x = w.miles", "Rename one miles", None),
        (
            "x += y / 2",
            "x = { decimals = true }",
            ("tallies = ['x', 'y']", "[tallies]\ny = {}\nx = { decimals = true }"),
        ),
        (
            "pace = 'slow'",
            "let answer = choose pace",
            ("pace = 'slow'", "let answer = choose pace"),
        ),
    ],
)
def test_a_mistake_has_advice_that_works(text, advice, follow):
    with pytest.raises(InputError) as refused:
        loaded(in_world(text))
    assert advice in str(refused.value)
    if follow:
        assert played(in_world(text).replace(*follow, 1))


def test_a_word_in_a_policy_is_put_in_quotes_that_a_shell_keeps():
    with pytest.raises(InputError, match="goes in quotes: 'fast'"):
        scenario_for(loaded(in_world("x = length(choose pace)")), pace="fast if y else slow")


def test_a_column_that_a_word_cannot_settle_is_read_from_the_row():
    tables = "[state]\nw = { options = ['Snow'] }\n" + "".join(
        f"[tables.t{n}]\ncolumns = ['cold']\nrows = [{{ result = 'Snow', cold = {n} }}]\n"
        for n in (1, 2)
    )
    with pytest.raises(InputError, match=r"let row = draw\(TABLE\), and then row.cold"):
        loaded(game("w = draw(t1); x = w.cold", tables))
    text = game("roll t1; let row = draw(t2); x = row.cold", tables)
    check(text, 2)
    assert not any("inferred" in note for note in loaded(text).notes)


def test_those_who_are_left_are_a_metric():
    path = file(game("for first traveller: remove traveller", "[settings]\nparty = 3"))
    assert list(simcore.run(path, metric="travellers", exact=True).summary()["mean"])[-1] == 2


def test_a_bad_policy_is_refused_and_spoils_nothing():
    text = in_world("x = length(choose pace)")
    book = loaded(text)
    for policy, advice in [("'run'", "unknown option"), ("y > 1", "if TEST"), ("worse(3)", "word")]:
        with pytest.raises(InputError, match=advice):
            scenario_for(book, pace=policy)
    assert told(scenario_for(book, pace="slow"), 0, 0).totals["x"] == 2


def test_state_that_is_given_a_word_is_told_to_list_its_options():
    text = game("mood = 'grim'; x = mood == 'grim'", "[state]\nmood = 0")
    with pytest.raises(InputError, match=r'write mood = { options = \["grim"\] }'):
        loaded(text)
    check(text.replace("mood = 0", 'mood = { options = ["grim"] }'), 1)
    with pytest.raises(InputError, match="list them all"):
        loaded(in_world("x = 1").replace('now = "season"', 'now = "Snow"'))


def test_state_can_keep_the_answer_to_a_choice_of_its_own_name():
    more = "[choices.pace]\ndefault = 'fast'\noptions.slow.miles = 1\noptions.fast.miles = 3\n"
    check(
        game(
            "pace = choose pace; x = pace.miles", more + "[state.pace]\noptions = ['slow', 'fast']"
        ),
        3,
    )


def test_state_follows_a_house_rule_that_changes_its_setting_s_options(tmp_path):
    setting = "[settings]\npace = { default = 'slow', options.slow.miles = 1 }\n"
    (own := tmp_path / "game.toml").write_text(
        game("x = now.miles", setting + "[state]\nnow = 'pace'")
    )
    (house := tmp_path / "house.toml").write_text(setting.replace("1", "7, options.run.miles = 9"))
    for pace, x in [("slow", 7), ("run", 9)]:
        assert simcore.run(own, rules=house, pace=pace, n=9).chance(f"x == {x}") == 1
