"""Small games as plain loops, one die at a time. Each gives its headline figures for one run."""

from random import randint

#: Games that the engine was never tuned to, in rule text.
UNTUNED = {
    "clock": """
tallies = ["rolls", "harm"]
state = { clock = 0, danger = 0 }
rules.journey = '''
while clock < 8 and danger < 6:
    rolls += 1
    let best = 3d6kh1
    if best == 6: clock += 3
    elif best >= 4:
        clock += 2
        danger += 1
    else:
        danger += 2
        harm += 1d4
'''
""",
    "forced march": """
tallies = ["failed_saves"]
settings = { party = 4, hours = 4 }
state.exhaustion = { each = true }
metrics.worst = "exhaustion"
rules.journey = '''
let hour = 0
repeat hours:
    hour += 1
    for each traveller:
        let die = 2d20kl1 if exhaustion >= 3 else 1d20
        if die + 2 < 10 + hour:
            exhaustion += 1
            failed_saves += 1
'''
""",
    "pushed pools": """
tallies = ["successes", "damage"]
rules.journey = '''
repeat 5:
    let sixes = count(8d6 == 6)
    if sixes == 0:
        let ones = count(8d5 == 1)
        sixes = count((8 - ones)d6 == 6)
        damage += ones
    successes += sixes
'''
""",
}


def lantern():
    die, turns, stumbles = 8, 0, 0
    while die >= 4:
        turns += 1
        risk = 2
        if die <= 4:
            risk = 1
            if randint(1, 6) == 1:
                if randint(1, 6) <= 4:
                    stumbles += 1
                else:
                    die -= 2
        if randint(1, die) <= risk:
            die -= 2
    return turns, stumbles


def usage_die():
    die, uses = 20, 0
    while die >= 4:
        uses += 1
        if randint(1, die) <= 2:
            die = 12 if die == 20 else die - 2
    return (uses,)


_WINDS = [(1, 1)] * 2 + [(1, -1)] * 2 + [(0, -2)] * 2 + [(-1, -1)] + [(-1, 1)] * 2 + [(0, 2)] * 2


def hex_flower():
    east = north = wet = stormy = spell = longest = 0
    for _ in range(30):
        across, up = _WINDS[randint(1, 6) + randint(1, 6) - 2]
        columns = abs(east + across)
        if columns <= 2 and columns + abs(north + up) <= 4:
            east, north = east + across, north + up
        spell = spell + 1 if north >= 1 else 0
        wet += north >= 1
        stormy += north >= 3
        longest = max(longest, spell)
    return wet, stormy, longest


def cards():
    deck = list(range(1, 53))
    left, food, days, ambushes, hungry = 12, 5, 0, 0, 0
    while left > 0:
        days += 1
        card = deck.pop(randint(0, len(deck) - 1))
        left -= 3 if card <= 13 else 2 if card <= 26 else 1 if card <= 39 else 0
        ambushes += card >= 49
        hungry += food == 0
        food = max(0, food - 1)
    return days, ambushes, hungry


def _beaten(score):
    return (score > randint(1, 10)) + (score > randint(1, 10))


def ironsworn():
    progress, supply, legs, misses, fights = 0, 5, 0, 0, 0
    while progress < 10:
        legs += 1
        beaten = _beaten(min(randint(1, 6) + 2, 10))
        if beaten:
            progress += 2
            supply = max(0, supply - (beaten == 1))
        else:
            misses += 1
            fights += randint(1, 6) >= 5
    _beaten(progress)
    return legs, misses, fights, 5 - supply


def clock():
    filled = danger = rolls = harm = 0
    while filled < 8 and danger < 6:
        rolls += 1
        best = max(randint(1, 6), randint(1, 6), randint(1, 6))
        if best == 6:
            filled += 3
        elif best >= 4:
            filled, danger = filled + 2, danger + 1
        else:
            danger += 2
            harm += randint(1, 4)
    return rolls, harm


def forced_march():
    exhaustion = [0] * 4
    for hour in range(1, 5):
        for who in range(4):
            die = randint(1, 20) if exhaustion[who] < 3 else min(randint(1, 20), randint(1, 20))
            exhaustion[who] += die + 2 < 10 + hour
    return max(exhaustion), sum(exhaustion)


def pushed_pools():
    successes = damage = 0
    for _ in range(5):
        dice = [randint(1, 6) for _ in range(8)]
        if 6 not in dice:
            damage += dice.count(1)
            dice = [randint(1, 6) for die in dice if die != 1]
        successes += dice.count(6)
    return successes, damage


LOOPS = {
    "lantern": lantern,
    "usage_die": usage_die,
    "hex_flower": hex_flower,
    "cards": cards,
    "ironsworn": ironsworn,
    "clock": clock,
    "forced march": forced_march,
    "pushed pools": pushed_pools,
}
