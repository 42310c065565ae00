"""Rule text in the page: house rules, new games, mistakes, and work that would not end."""

import re

import pytest

from tests.web.visitor import expect, printed_chance

COINS = """
name = "coins"
tallies = ["heads"]
[settings]
tosses = { default = 4, min = 1, max = 9 }
[rules]
journey = "repeat tosses: heads += 1d2 - 1"
"""
ENDLESS = COINS.replace(
    "repeat tosses: heads += 1d2 - 1",
    r"repeat 300:\n  repeat 300:\n    heads = (heads * 1d6 + 1d20 * 1d8) % 1000",
)


def test_a_rule_is_copied_changed_and_marked_at_its_line(you, write):
    you.press("Rules")
    you.page.get_by_text("The rules as written", exact=True).click()
    you.page.locator("#written summary").get_by_text("navigate", exact=True).click()
    you.press("Change this rule")
    text = you.box("Rule text")
    expect(text).to_have_value(re.compile("next_navigation = 0"))
    lines = text.input_value().replace("next_navigation = 0", "dealy += 1").split("\n")
    text.fill("\n".join(lines))
    you.sees("Did you mean 'delay'")
    you.sees(f"Go to line {lines.index('dealy += 1') + 1}")
    expect(you.page.locator("#lines .wrong")).to_have_text("dealy += 1")
    text.fill("\n".join(lines).replace("dealy", "delay"))
    you.has_chance(printed_chance("journeys", "--rules", you.saved_rules(write)))
    you.sees("next_navigation = 0", "#changes del")


@pytest.mark.on("app")
def test_a_new_game_starts_from_an_example(you, write):
    you.press("Rules")
    you.type("Its name", "Torch")
    you.press("Lantern")
    expect(you.page.get_by_label("Game")).to_have_value("Torch")
    text = you.box("Rule text")
    expect(text).to_have_value(re.compile(r"burn\(2\)"))
    text.fill(text.input_value().replace("burn(2)", "burn(3)"))
    you.sees("Turns", "#changes .moved")
    game = write("mine.toml", you.download("Download the rules"))
    you.press("Plan")
    you.type("Target", "9")
    you.choose("Looking for", "least")
    you.has_chance(printed_chance(game, condition="turns >= 9"))


@pytest.mark.on("app")
def test_an_uploaded_game_opens_as_itself_and_goes_in_the_link(you):
    you.press("Rules")
    you.upload("Upload rules", "coins.toml", COINS)
    expect(you.page.get_by_label("Game")).to_have_value("coins")
    you.press("Plan")
    you.type("Tosses", "3")
    you.type("Target", "1")
    link = you.link()
    you.begin()
    you.page.goto(link)
    you.has_chance(re.compile(r"^(49\.[5-9]|50\.[0-5])%"))
    you.sees("Chance of at most 1 head", "#answer")


def test_a_link_that_would_hang_can_be_stopped_and_mended(you):
    you.begin(system="coins", game=ENDLESS)
    you.press("Stop")
    you.sees("Stopped.")
    you.press("Rules")
    you.type("Rule text", COINS)
    expect(you.page.locator("#problems")).to_be_empty()
    you.has_chance(re.compile("^6[89]"))


@pytest.mark.on("app")
def test_a_blank_game_plays_and_a_game_written_over_an_example_takes_its_own_name(you):
    you.press("Rules")
    you.press("A blank game")
    expect(you.page.get_by_label("Game")).to_have_value(re.compile("^my game"))
    you.has_chance(re.compile(r"^(89\.9|90\.\d)%"))  # 5 or more fair days in 7: 90.4%
    you.choose("Game", "cards")
    expect(you.box("Rule text")).to_have_value(re.compile('name = "cards"'))
    you.type("Rule text", COINS.replace("coins", "pennies"))
    you.press("Plan")
    expect(you.page.get_by_label("Game")).to_have_value("pennies")
    you.choose("Game", "cards")
    you.press("Rules")
    expect(you.box("Rule text")).to_have_value(re.compile('name = "cards"'))
    you.page.reload()
    you.choose("Game", "pennies")
    expect(you.box("Rule text")).to_have_value(re.compile("heads"))
