"""Small games whose best play can be worked out by hand."""

from simcore.tables.house import house_rules_from_text

#: Another roll risks the pot on a 1, and adds 4 on average otherwise: it pays below 20.
PIG = """
name = "pig"
headline = ["banked"]
choices.go_on = { default = false, label = "Roll again" }
state.pot = 0
metrics.banked = "pot"
rules.journey = '''
let going = true
while going:
    let die = 1d6
    pot = 0 if die == 1 else pot + die
    going = die > 1 and choose go_on
'''
"""

#: Going home is quickest, and the cliff is next, but neither always arrives.
CLIFF = """
name = "cliff"
headline = ["days", "wounds"]
times = ["days"]
tallies = ["days", "wounds"]
choices = { give_up = false, climb = false, "fight(foe, size)" = true }
state = { miles_left = 10, grip = 6 }
fates = { fell = "fell", quit = "went home" }
rules.journey = '''
each day while miles_left > 0:
    days += 1
    if choose give_up: stop quit
    if choose climb:
        miles_left -= 3
        grip -= 1d3
    else: miles_left -= 1d2
    if 1d4 == 1:
        let foe = "wolf" if 1d2 == 1 else "bear"
        if not choose fight(foe, 1d3): days += 1
        elif foe == "bear": wounds += 1
    if grip <= 0: stop fell
'''
"""

#: The ford saves a day, unless the other reading makes it cost one.
FORD = """
name = "ford"
headline = ["days", "soakings"]
tallies = ["days", "soakings"]
settings.deep = false
choices.wade = false
readings."the ford is deep" = { deep = true }
rules.journey = '''
days += 1d4
if choose wade:
    soakings += 1
    days += 2 * deep
else: days += 1
'''
"""

#: Each dig gains gold, and nothing ends the digging.
MINE = """
name = "mine"
headline = ["gold"]
tallies = ["gold"]
choices.dig = false
rules.journey = "while choose dig: gold += 1d2"
"""

#: Those who make camp never leave it, and are not asked again.
CAMP = """
name = "camp"
headline = ["days"]
tallies = ["days"]
choices = { settle = false, hurry = false }
state.miles_left = 6
rules.journey = '''
let pace = 0 if choose settle else 1 + choose hurry
while miles_left > 0:
    days += pace > 0
    miles_left -= pace
'''
"""

#: A choice among three paces, with a word and a fraction in the state, and travellers who die.
PASS = """
name = "pass"
headline = ["days", "deaths"]
tallies = ["days", "deaths"]
settings = { miles = 30, party = 3 }
[choices.pace]
label = "Set the pace"
default = "'slow' if yesterday == 'Snow' else 'fast'"
options.slow = { miles = 5, strain = 0 }
options.steady = { miles = 7.5, strain = 1 }
options.fast = { miles = 15, strain = 3 }
[state]
to_go = { start = "miles", min = 0, decimals = true }
yesterday = { options = ["Fair", "Snow"], start = "Fair" }
fatigue = { start = 0, each = true }
[rules]
journey = '''
each day while to_go > 0:
    days += 1
    let gait = choose pace
    let today = draw(snowy if yesterday == "Snow" else clear)
    to_go -= gait.miles * today.speed
    yesterday = today
    for random traveller: fatigue += gait.strain * 1d2
    for each traveller if fatigue >= 6:
        deaths += 1
        remove traveller
'''
[tables.clear]
dice = "1d6"
columns = ["speed"]
rows = [{ roll = "1-5", result = "Fair", speed = 1 }, { roll = "6", result = "Snow", speed = 0.5 }]
[tables.snowy]
dice = "1d6"
columns = ["speed"]
rows = [{ roll = "1", result = "Fair", speed = 1 }, { roll = "2-6", result = "Snow", speed = 0.5 }]
"""

#: Digging is worth 10, all of it from one journey in a million million.
DEEP_TREASURE = """
name = "deep"
tallies = ["gold"]
choices.dig = false
state.depth = 0
rules.journey = '''
if choose dig:
    while depth < 12 and 1d10 == 1: depth += 1
    repeat 40: gold += 1d2 - 1d2
    if depth == 12: gold += 1000000 * 1000000 * 10
else: gold = 5
'''
"""


def game(text):
    return house_rules_from_text(text, "game.toml")
