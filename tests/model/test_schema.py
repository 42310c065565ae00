"""Declarations are read as the manual says, and the advice for a mistake in one works."""

import pytest

from simcore import InputError
from simcore.systems import load_system
from tests.compiler.games import file, game, loaded, played, scenario_for

SKY = (
    "[settings]\nseason = { default = 'dry', options = { dry = { rain = 0 }, wet = { rain = 3 } } }"
)
PACE = "[choices]\npace = { options = ['slow', 'fast'], staged = true }"


def system(more, journey=""):
    return load_system(file(game(journey, more)))


def test_state_that_starts_from_a_setting_has_its_options():
    (now,) = [
        field for field in system(f"{SKY}\n[state]\nnow = 'season'").fields if field.name == "now"
    ]
    assert (now.options.words, now.options.values["wet"]) == (("dry", "wet"), {"rain": 3})


@pytest.mark.parametrize(
    ("typed", "value"),
    [("FAST", "fast"), ("'slow'", "slow"), ("slow/fast", ("slow", "fast"))],
)
def test_what_can_be_typed_for_a_choice(typed, value):
    book = loaded(game("let gait = choose pace", PACE))
    assert book.default_values["pace"] == "slow"
    assert book.parse_settings({"pace": typed})["pace"] == value


def test_a_test_for_each_stage_is_never_read_as_a_division():
    text = game("x += choose go", "[choices]\ngo = { staged = true }")
    with pytest.raises(InputError, match=r"For stages, write \(y < 1\)/\(y < 2\)"):
        scenario_for(loaded(text), go="y < 1/y < 2")
    assert played(text, go="(y < 1)/(y < 2)") == [2]
    assert played(text, go="(y < 2/(y + 1) and y < 2)") == [1]


@pytest.mark.parametrize(
    ("options", "typed"), [("", "false/true"), ("options = ['a', 'b']", "a/b")]
)
def test_a_list_of_answers_needs_stages(options, typed):
    book = loaded(game("let answer = choose go", f"[choices]\ngo = {{ {options} }}"))
    with pytest.raises(InputError, match="staged = true"):
        scenario_for(book, go=typed)


def test_limits_that_a_game_did_not_give_are_named_only_when_passed():
    book = loaded(game("x = far + few", "[settings]\nfar = 3\nfew = { default = 1, min = 0 }"))
    assert book.settings["far"].allowed == "a whole number"
    assert book.settings["few"].allowed == "a whole number of 0 or more"
    with pytest.raises(InputError, match="The limit is 1,000,000,000"):
        book.parse_settings({"far": "2e9"})


def test_a_slash_in_a_policy_divides():
    book = loaded(game("x += choose go", "[choices]\ngo = { staged = true }"))
    assert len(scenario_for(book, go="y / 2 < 1").stages) == 1
    assert len(scenario_for(book, go="1/0").stages) == 2


def test_only_a_game_that_removes_travellers_can_be_wiped_out():
    journeys = ["# remove traveller", "for each traveller: remove traveller"]
    fates = [list(system("[settings]\nparty = 2", journey).fates) for journey in journeys]
    assert fates == [[], ["wiped_out"]]


@pytest.mark.parametrize("key", ["licence", "license"])
def test_a_credit_shows_its_licence(key):
    credit = system(f"[credit]\nwork = 'Trek'\nauthor = 'Us'\n{key} = 'CC0'").credit
    assert str(credit) == "Trek, by Us (CC0)"


#: A mistake, what its message says, and the same text with that advice followed.
MISTAKES = [
    (
        "[state]\nsky = { options = ['Fair'], start = 'Fiar' }",
        "Did you mean 'Fair'",
        ("Fiar", "Fair"),
    ),
    (
        "[state]\nsky = { options = ['Fair'], min = 0 }",
        "min means nothing. Leave it out",
        (", min = 0", ""),
    ),
    (
        f"{SKY}\n[state]\nsky = {{ options = ['dry'], start = 'season' }}",
        "can be 'wet'. Add that",
        ("['dry']", "['dry', 'wet']"),
    ),
    (
        "[choices]\npace = { options = ['slow'], default = 'slwo' }",
        "Did you mean 'slow'",
        ("slwo", "slow"),
    ),
    (
        "[choices]\npace = { options = [1, 2] }",
        "options.two = { hours = 2 }",
        ("options = [1, 2]", "options.two = { hours = 2 }"),
    ),
    (
        "[choices]\npace.options = { a = { miles = 1 }, b = {} }",
        "'b' needs a number for miles",
        ("{}", "{ miles = 2 }"),
    ),
    (
        "[choices]\npace.options = { a = { miles = 1 }, b = { miles = '2' } }",
        "leave numbers unquoted",
        ("'2'", "2"),
    ),
    ("[choices]\npace.options.a = { miles = '2' }", "A number goes without quotes", ("'2'", "2")),
    (
        "[settings]\nparty = { default = 2, staged = true }",
        "Leave out staged",
        (", staged = true", ""),
    ),
    (
        "[settings]\nparty = 2\n[state]\nparty = 'party'",
        "Delete this state",
        ("party = 'party'", ""),
    ),
]


@pytest.mark.parametrize(("more", "says", "mend"), MISTAKES)
def test_the_advice_for_a_mistake_works(more, says, mend):
    with pytest.raises(InputError) as refusal:
        loaded(game("x = 1", more))
    assert says in str(refusal.value)
    assert played(game("x = 1", more.replace(*mend))) == [1]
