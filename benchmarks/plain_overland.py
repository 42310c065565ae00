"""The four overland games as plain loops, one die at a time, at their usual readings and policies.

Each plays one journey, and gives its headline figures. `days` is None if the party never arrives.
"""

from dataclasses import dataclass
from random import randint

MAX_DAYS = 365


@dataclass
class Traveller:
    """Whichever of these a game uses."""

    wear: int = 0
    days_unfed: int = 0
    days_dry: int = 0
    hunger: int = 0
    thirst: int = 0


def _worst_off_first(party):
    return sorted(party, key=lambda traveller: -traveller.wear)


_TOP_PACE = {"plains": 3, "forest": 2, "hills": 2, "mountains": 1, "swamp": 1, "desert": 2}


def srd5(miles=72, terrain="forest", road=False, party=4, food_days=7, extra_hours=0):
    """`wear` is Exhaustion."""
    living, food, water = [Traveller() for _ in range(party)], food_days * party, 7 * party
    days = levels = hungry_days = 0

    def pace_limit():
        return 1 if max(own.wear for own in living) >= 3 else _TOP_PACE[terrain] + road

    while miles > 0 and living and days < MAX_DAYS:
        days += 1
        pace = min(3, pace_limit())
        miles -= 12 + 6 * pace
        for hour in range(1, extra_hours + 1):
            if miles <= 0 or not living:
                break
            pace = min(pace, pace_limit())
            miles -= 1 + pace
            for own in living:
                if randint(1, 20) + 2 - 2 * own.wear < 10 + hour:
                    own.wear, levels = own.wear + 1, levels + 1
            living = [own for own in living if own.wear < 6]
        for own in _worst_off_first(living):
            if food:
                food, own.hunger, own.days_unfed = food - 1, 0, 0
                continue
            hungry_days, own.days_unfed = hungry_days + 1, own.days_unfed + 1
            if own.days_unfed >= 5:
                own.hunger, own.wear, levels = own.hunger + 1, min(6, own.wear + 1), levels + 1
        for own in _worst_off_first(living) if terrain == "desert" else ():
            if water:
                water, own.thirst = water - 1, 0
            else:
                own.thirst, own.wear, levels = own.thirst + 1, min(6, own.wear + 1), levels + 1
        living = [own for own in living if own.wear < 6]
        for own in living:
            own.wear -= own.wear > own.hunger + own.thirst
    return days if living and miles <= 0 else None, levels, hungry_days, party - len(living)


_MPH = {"plains": 3, "forest": 2, "hills": 1.5, "mountains": 0.5, "swamp": 1, "desert": 2}


def wwn(miles=72, terrain="forest", road=False, party=4, food_days=7, foul_weather=0):
    """`wear` is System Strain."""
    going, food, water = [Traveller() for _ in range(party)], food_days * party, 7 * party
    days = encounters = hungry_days = deaths = 0
    speed = min(2 * _MPH[terrain], 3) if road else _MPH[terrain]
    while miles > 0 and going and days < MAX_DAYS:
        days += 1
        is_foul = foul_weather and randint(1, 6) <= foul_weather
        miles -= speed * (5 if is_foul else 10)
        encounters += randint(1, 8) == 1
        for own in _worst_off_first(going):
            own.days_unfed, food = (0, food - 1) if food else (own.days_unfed + 1, 0)
            hungry_days += own.days_unfed > 0
            strain = int(own.days_unfed > 1)
            if terrain == "desert":
                own.days_dry, water = (0, water - 1) if water else (own.days_dry + 1, 0)
                strain += min(own.days_dry + 1, 3) if own.days_dry else 0
            if miles > 0 and not own.days_unfed and not own.days_dry:
                own.wear = max(0, own.wear - 1)
            own.wear += strain
            if own.wear > 10:
                deaths += randint(1, 20) < 15
        going = [own for own in going if own.wear <= 10]
        if going and miles > 0:
            encounters += randint(1, 8) == 1
    return days if going and miles <= 0 else None, encounters, hungry_days, deaths


_DIFFICULTY = {"plains": 0, "forest": 1, "hills": 1, "mountains": 2, "swamp": 2, "desert": 1}
_FINE, _UNPLEASANT, _INCLEMENT, _EXTREME, _CATASTROPHIC = range(5)
_CAIRN_SKIES = {
    "spring": [0, 0, 0, 1, 2, 3],
    "summer": [0, 0, 0, 1, 2, 3],
    "autumn": [0, 0, 1, 2, 2, 3],
    "winter": [0, 1, 2, 2, 3, 3],
}


class _CairnJourney:
    """`wear` is Fatigue."""

    def __init__(self, miles, terrain, road, party, food_days, season):
        self.miles, self.terrain, self.road, self.sky = miles, terrain, road, _CAIRN_SKIES[season]
        self.party, self.food = [Traveller() for _ in range(party)], food_days * party
        self.days = self.encounters = self.watches_lost = self.hungry_days = self.watches = 0
        self.weather = _FINE

    def play(self):
        while self.miles > 0 and self.days < MAX_DAYS:
            self.days += 1
            if not self.watches:
                self.start_path()
            self.roll_weather()
            for _ in range(2):
                if self.miles > 0:
                    self.day_watch()
            for own in _worst_off_first(self.party):
                own.hunger, self.food = not self.food, max(0, self.food - 1)
                self.hungry_days += own.hunger
            if self.miles > 0:
                self.camp()
        days = self.days if self.miles <= 0 else None
        return days, self.encounters, self.watches_lost, self.hungry_days

    def start_path(self):
        self.difficulty = _DIFFICULTY[self.terrain]
        length = 1 if self.miles <= 12 else 2 if self.miles <= 24 else 3
        self.watches += length + (0 if self.road else 2) + self.difficulty
        self.is_slowed, self.may_get_lost = False, not self.road

    def roll_weather(self):
        rolled = self.sky[randint(1, 6) - 1]
        self.weather = _CATASTROPHIC if rolled == _EXTREME <= self.weather else rolled
        if self.weather in (_UNPLEASANT, _INCLEMENT):
            self.fatigue_or_watch()
        elif self.weather == _EXTREME:
            self.add_fatigue()
            self.lose_watch()

    def day_watch(self):
        if self.weather != _CATASTROPHIC and self.food < len(self.party):
            self.food += 3 * randint(1, min(2 + 2 * len(self.party), 12))
        elif self.weather != _CATASTROPHIC:
            self.travel()
        self.roll_event()
        self.end_watch()

    def travel(self):
        if self.weather >= _INCLEMENT and not self.is_slowed:
            self.is_slowed = True
            if self.difficulty < 2:
                self.lose_watch()
        self.watches -= 1
        if self.may_get_lost and randint(1, 6) <= 3:
            self.lose_watch()
        self.may_get_lost = False

    def camp(self):
        self.roll_event()
        for own in self.party:
            own.days_unfed = own.days_unfed + 1 if own.hunger else 0
            own.wear = min(10, own.wear + (own.days_unfed > 1)) if own.days_unfed else 0
        self.end_watch()

    def roll_event(self):
        event = randint(1, 6)
        self.encounters += event == 1
        if event == 5:
            self.fatigue_or_watch()

    def end_watch(self):
        if not self.watches:
            self.miles -= 36
            if self.miles > 0:
                self.start_path()

    def fatigue_or_watch(self):
        if max(own.wear for own in self.party) < 4:
            self.add_fatigue()
        else:
            self.lose_watch()

    def add_fatigue(self):
        for own in self.party:
            own.wear = min(10, own.wear + 1)

    def lose_watch(self):
        self.watches += 1
        self.watches_lost += 1


def cairn(miles=72, terrain="forest", road=False, party=4, food_days=7, season="spring"):
    return _CairnJourney(miles, terrain, road, party, food_days, season).play()


#: The highest roll of 2d6 that gives poor weather.
_POOR_UP_TO = {"spring": 2, "summer": 5, "autumn": 5, "winter": 8}


def mausritter(miles=72, terrain="forest", party=4, food_days=7, season="spring"):
    """`wear` counts Exhausted, and `hunger` Hungry."""
    mice, food = [Traveller() for _ in range(party)], food_days * party
    days = encounters = exhaustions = hungry_days = 0
    step = 0.5 if terrain in ("hills", "mountains", "swamp") else 1
    while miles > 0 and days < MAX_DAYS:
        days += 1
        is_poor, has_rested = randint(1, 6) + randint(1, 6) <= _POOR_UP_TO[season], False
        for watch in range(1, 5):
            if miles <= 0:
                break
            if watch in (1, 3):
                encounters += randint(1, 6) == 1
            if watch == 4:
                has_rested = True
            elif food < party:
                food += sum(randint(1, 3) for _ in mice)
            else:
                miles -= step
                for mouse in mice if is_poor else ():
                    die = randint(1, 20)
                    if mouse.wear + mouse.hunger > 2:
                        die = max(die, randint(1, 20))
                    if die > 8:
                        mouse.wear, exhaustions = mouse.wear + 1, exhaustions + 1
        for mouse in sorted(mice, key=lambda own: -own.wear - own.hunger):
            if food:
                food, mouse.hunger = food - 1, 0
                mouse.wear *= not has_rested
            else:
                mouse.hunger, hungry_days = mouse.hunger + 1, hungry_days + 1
    return days if miles <= 0 else None, encounters, exhaustions, hungry_days


#: Each game's loop, with its defaults and with a trip on which more goes wrong.
TRIPS = [
    (srd5, {}),
    (srd5, {"miles": 200, "extra_hours": 3, "terrain": "desert", "food_days": 3}),
    (wwn, {}),
    (wwn, {"miles": 160, "terrain": "desert", "foul_weather": 2, "food_days": 5}),
    (cairn, {}),
    (cairn, {"miles": 100, "season": "winter", "food_days": 3, "party": 3}),
    (mausritter, {}),
    (mausritter, {"miles": 20, "terrain": "hills", "season": "winter", "food_days": 2}),
]
