"""Dice in headings and text are wholly understood, or never used."""

import pytest

import simcore
from simcore import InputError
from simcore.dice.distribution import parse_dice
from tests.tables.reading import table

OPEN_ENDED = "\n|-|-|\n|5 or less|low|\n|6+|high|"
TWO_TO_TWELVE = "\n|-|-|\n|2-6|low|\n|7-12|high|"


@pytest.mark.parametrize(
    ("words", "dice"),
    [
        *[(w, "4d6dl1") for w in ("4d6 drop lowest", "4d6, drop the lowest", "4d6 minus lowest")],
        *[(w, "4d6kh3") for w in ("4d6 (keep 3 highest)", "4d6, take the best three")],
        *[
            (words, "2d20kh1")
            for words in (
                "d20 with advantage",
                "d20 twice, keep the higher",
            )
        ],
        *[(w, "2d20kl1") for w in ("d20 (disadvantage)", "2d20 take lower")],
        *[(w, "1d6!") for w in ("d6!", "d6 exploding")],
        *[
            (words, "2d6")
            for words in (
                "`dice: 2d6`",
                "Roll (**2D6**)",
                "2 d6",
                "2к6",
                "２Ｄ６",
                "2K6",
                "2T6",
                "2d6 + Wits",
            )
        ],
        ("d20+2 with advantage", "2d20kh1+2"),
        ("d6!!", "1d6!!"),
        ("2d6ro<=2", "2d6ro<=2"),
        ("d{1,1,6,6}", "1d{1,1,6,6}"),
        ("3d6−H", "3d6dh1"),
        ("d8 plus d12", "1d8+1d12"),
        ("d6 × d6", "1d6*1d6"),
        ("max(d6, d8)", "max(1d6,1d8)"),
        ("D100 (01-00)", "1d100"),
    ],
)
@pytest.mark.parametrize("form", ["|{}|Luck|", "## Luck: {}\n\n|Roll|Luck|", "{}\n|Roll|Luck|"])
def test_words_become_notation(words, dice, form):
    assert str(table("t.md", form.format(words) + OPEN_ENDED).dice) == dice


@pytest.mark.parametrize(
    "words",
    [
        "2d6 with advantage",
        "3d6 middle",
        "d6 exploding on 5+",
        "2d6 reroll 1s",
        "2 x d6",
        "d6/d8",
        "d6 or d8",
        "d6, d6",
        "1W20 mit Vorteil",
        "2d6/2",
        "d6 + d8 keep highest",
        "3d6 drop highest and lowest",
        "d6+1 per day",
        "2d6 + 2 × level",
        "2d6 (d8 at night)",
        "2z6",
        "2 dice",
        "Roll with advantage",
    ],
)
@pytest.mark.parametrize("rows", [OPEN_ENDED, TWO_TO_TWELVE])
def test_words_that_are_not_understood_are_refused(words, rows):
    with pytest.raises(InputError, match=r"not understood|cannot come up|no row"):
        table("t.md", f"|{words}|Luck|{rows}")


@pytest.mark.parametrize(
    "words",
    [
        "2W20 höchster",
        "3d6-niedrigster",
        "2d20 pick one",
        "d20 (Lucky)",
        "k20 z przewagą",
        "best 3 of 4d6",
        "highest of 2d20",
        "d20, best of two",
    ],
)
def test_unknown_words_over_the_rolls_may_change_the_dice(words):
    with pytest.raises(InputError, match="not understood"):
        table("t.md", f"|{words}|Luck|{OPEN_ENDED}")


@pytest.mark.parametrize(
    ("text", "dice"),
    [
        ("|2d6 Weather|Sky|", "2d6"),
        ("## 2d6 Lower Keep Rumours\n|Roll|Sky|", "2d6"),
        ("## Table 3 - 2d6\n|Roll|Sky|", "2d6"),
        ("## K2 and the pass\n|Roll|Sky|", "2d6"),
        ("Roll 1d4 + 1d8 on this table.\n\n|Roll|Sky|", "1d4+1d8"),
        ("Roll 3d6 and drop the lowest.\n\n|2d6|Sky|", "3d6dl1"),
        ("## Sky (d4+d8)\nRoll 3d6 and drop the lowest.\n\n|Roll|Sky|", "3d6dl1"),
        ("Angriff: W20, Schaden 2W8.\n\n|2W6|Himmel|", "2d6"),
        ("Lancez 2d6 chaque matin.\n\n|Jet|Ciel|", "2d6"),
        ("Roll 3d6. Drop the lowest die.\n\n|Roll|Sky|", "3d6dl1"),
        ("A storm deals 1d4 damage to anyone who is out in the open.\n\n|Roll|Sky|", "2d6"),
        ("# Tables for d4+d8\n## Sky\n|Roll|Sky|", "1d4+1d8"),
        ("---\ndice: 1d4+1d8\n---\n|Roll|Sky|", "1d4+1d8"),
        ("|2D|Sky|", "2d6"),
        ("Roll twice on this table.\n\n|2d6 (by day)|Sky|", "2d6"),
        ("|Roll|Sky (d4+d8)|", "1d4+1d8"),
        ("Twice a day (or once in each hex), roll 2d6:\n\n|Roll|Sky|", "2d6"),
        ("*On a 6, roll 1d4 wolves.*\n\n|Roll|Sky|", "2d6"),
        ("## T6 Weather\n|Roll|Sky|", "2d6"),
    ],
)
def test_the_dice_are_found_among_other_words(text, dice):
    assert str(table("t.md", text + TWO_TO_TWELVE).dice) == dice


def test_dice_below_the_table_or_in_the_files_name_beat_inferring():
    below = table("t.md", f"|Roll|Sky|{TWO_TO_TWELVE}\n\nRoll 1d4+1d8 on this table.")
    assert below.dice == table("sky_d4+d8.csv", "2-6,low\n7-12,high").dice == parse_dice("d4+d8")


@pytest.mark.parametrize("above", ["## Luck (with advantage)", "Roll twice and keep the higher."])
def test_the_text_above_can_give_advantage_to_the_die_in_the_header(above):
    assert str(table("t.md", f"{above}\n|d20|Luck|{OPEN_ENDED}").dice) == "2d20kh1"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("## Sky (d4+d8)\n|2d6|Sky|", "fit both 2d6 and 1d4.1d8"),
        ("Roll 2d6 and re-roll any doubles.\n\n|Roll|Sky|", "not understood"),
        ("Roll a d20.\n\n|Roll|Sky|", "1 has no row"),
        ("Each morning, the GM rolls 1d4 + 1d8 and reads the row.\n\n|Roll|Sky|", "1d4.1d8"),
        ("Roll a d4 and add\na d8, as you do for the weather.\n\n|Roll|Sky|", "1d4.1d8"),
        ("# Sky\nWhen you travel, roll d4+d8.\n## Spring\n|Roll|Sky|", "not understood"),
        ("Lancez 3d6 et gardez les deux meilleurs.\n\n|2d6|Ciel|", "both 2d6 and 3d6"),
        ("Rzuć 4k6 i odrzuć dwie najniższe\n\n|2k6|Niebo|", "both 2d6 and 4d6"),
        ("Бросьте 3к6 и уберите худший.\n\n|Бросок|Небо|", "both 2d6 and 3d6"),
        ("3D6を振り、高い二つを足す。\n\n|2D6|空|", "both 2d6 and 3d6"),
        ("Tira d6 + Peligro cada mañana.\n\n|Tirada|Cielo|", "a number added"),
        ("# Sky (2d6, reroll 1s)\n## Spring\n|Roll|Sky|", "not understood"),
        ("If you have a guide, roll 3d6 and drop the lowest.\n\n|Roll|Sky|", "fit both"),
        ("Roll 2d6 by day, but by night use 1d4+1d8.\n\n|Roll|Sky|", "fit both"),
        ("|Ace|Sky|", "may be a row with no roll"),
        ("| |Sky|", "may be a row with no roll"),
    ],
)
def test_dice_are_not_inferred_against_the_text(text, says):
    with pytest.raises(InputError, match=says):
        table("t.md", text + TWO_TO_TWELVE)


def test_naming_the_dice_settles_a_doubt_but_the_old_tables_dice_do_not(write):
    write("t.md", "|d6 reroll 1s|result|effect|worth|\n|-|-|-|-|\n|1-5|a||0|\n|6|b||0|")
    odds = simcore.odds("t.md", dice="2d6 keep highest")
    assert list(odds.summary().chance) == pytest.approx([25 / 36, 11 / 36])
    with pytest.raises(InputError, match="not understood"):
        simcore.describe("journeys", table="getting_lost=t.md")


@pytest.mark.parametrize("order", ["Roll with advantage.", "Roll twice and keep the higher."])
def test_an_order_to_change_the_roll_is_never_ignored(order, write):
    rows = f"|d20|Luck|{OPEN_ENDED}"
    assert str(table("t.md", f"{order}\n\n{rows}").dice) == "2d20kh1"
    with pytest.raises(InputError, match="may change its dice"):
        table("t.md", f"{rows}\n\n{order}")
    first, second = simcore.odds(write("t.md", f"{rows}\n\n{order}\n\n{rows}")).tables
    assert (str(first.dice), str(second.dice)) == ("1d20", "2d20kh1")


@pytest.mark.parametrize(
    "aside",
    [
        "Rangers roll with advantage.",
        "In a forest, roll with disadvantage.",
        "Roll with advantage in a forest.",
        "Roll with advantage for a Ranger.",
        "Roll with advantage if you have a map.",
        "Roll twice.",
        "Re-roll duplicates.",
    ],
)
def test_a_change_for_some_rolls_leaves_the_die_in_the_header(aside):
    rows = f"|d20|Luck|{OPEN_ENDED}"
    for text in (f"{aside}\n\n{rows}", f"{rows}\n\n{aside}"):
        assert str(table("t.md", text).dice) == "1d20"


def test_a_change_that_is_not_a_whole_order_is_named_in_a_note(write):
    text = f"Roll with advantage for the Ranger.\n\n|d20|Sky|{OPEN_ENDED}"
    odds = simcore.odds(write("t.md", text))
    assert str(odds.tables[0].dice) == "1d20"
    assert "for the Ranger.' is not applied" in odds.notes[0]


def test_open_ended_rows_take_the_dice_of_a_sentence_only_if_it_can_mean_nothing_else():
    rows = "\n\n|Roll|Sky|\n|-|-|\n|2-6|low|\n|7+|high|"
    assert str(table("t.md", f"Each day, roll 2d6 for the sky.{rows}").dice) == "2d6"
    for text in ("Ein Sturm macht 2W8 Schaden.", "## 1W20 mit Vorteil"):
        with pytest.raises(InputError, match="not understood"):
            table(
                "t.md",
                f"{text}\n\n|Roll|Sky|{OPEN_ENDED}".replace("5 or less|low|\n|6+", "8-|a|\n|9+"),
            )


def test_a_re_roll_beside_a_table_is_not_ignored():
    with pytest.raises(InputError, match="not understood"):
        table("t.md", f"Re-roll any ones.\n\n|d20|Luck|{OPEN_ENDED}")
    with pytest.raises(InputError, match=r"'Re-roll 1s.', below it"):
        table("t.md", f"|d20|Luck|{OPEN_ENDED}\n\nRe-roll 1s.")
