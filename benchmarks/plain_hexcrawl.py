"""The hexcrawl rules as a plain Python loop: one trip, and one die, at a time.

It shares no code with simcore, so the tests use it as a second opinion too. An option that is
decided each morning is given as a function of the trip.
"""

from collections import Counter
from types import SimpleNamespace

from benchmarks import plain_summary

DEFAULTS = {
    "hexes": 12, "party": 4, "forage_bonus": 2, "save_bonus": 2, "rations": 3, "water": 0,
    "slots": 10, "free_slots": 5, "mounted": False, "ranger": False, "lame": False, "road": False,
    "terrible": False, "desert": False, "familiarity": "new", "route": None, "barren_hexes": 0,
    "comfortable_camp": True, "companionship": False, "rush": False, "soldier_on": False,
    "scout": False, "hunt": False, "drain": "leader", "follow_traces": True, "drain_choice": "mud",
    "give_up": "weapons", "forage_crit": "rations", "exploration": "per_day", "max_bonus": 1,
    "moderate_save": 15, "hard_save": 20, "rain_is_terrible": False, "lame_days": 3,
    "max_days": 100, "base_speed": 2, "forage_dc": 15,
}  # fmt: skip
MET = ("recurring", "faction_a", "faction_a_plus", "faction_b", "solo", "boss")
PRIVATIONS = ("hunger", "thirst", "exposure", "homesickness")
INJURIES = ("stress", "leg_injuries", "arm_injuries", "diseases")


class Traveller:
    def __init__(self, forage_bonus, save_bonus, water):
        self.forage_bonus, self.save_bonus, self.water = forage_bonus, save_bonus, water
        self.fatigue = self.mud = self.hunger = self.thirst = self.exposure = self.homesickness = 0
        self.jinxed = False
        self.lame_until = 0

    def burden(self):
        return (
            self.fatigue + self.mud + self.hunger + self.thirst + self.exposure + self.homesickness
        )

    def gain(self, condition, amount):
        setattr(self, condition, getattr(self, condition) + amount)


class Trip:
    def __init__(self, rng, s):
        self.randint, self.s, self.m = rng.randint, s, Counter()
        bonuses = zip(s.forage_bonus, s.save_bonus, strict=True)
        self.travellers = [Traveller(forage, save, s.water) for forage, save in bonuses]
        self.rations = s.rations * s.party
        self.hex = self.parts = self.day = 0
        self.raining = self.lost = self.weather_rolled = self.rush = self.scout = False
        self.terrain = set()

    def burden(self):
        return max(traveller.burden() for traveller in self.travellers)

    def weather(self):
        self.raining = self.randint(1, 12 if self.raining else 20) < 7
        self.weather_rolled = True

    def encounter(self, surprise=None):
        self.m["encounters"] += 1
        self.m[MET[self.randint(1, 6) - 1] + "_encounters"] += 1
        if surprise or self.rush != self.scout:
            self.m[surprise or ("surprised" if self.rush else "surprising")] += 1

    def feature(self):
        self.m["features"] += 1
        self.lost = False

    def traces(self):
        self.m["traces"] += 1
        if not self.s.follow_traces:
            return
        face = self.randint(1, 6)
        if face <= 2:
            self.encounter("surprised" if face == 1 else "surprising")
        elif face <= 4:
            self.m["hazards"] += 1
            if face == 4:
                self.feature()
        else:
            self.m["treasures"] += 1
            if face == 5:
                self.encounter()

    def explore(self):
        self.m["exploration_rolls"] += 1
        face = self.randint(1, 6)
        if face == 1:
            self.encounter()
        elif face == 2:
            self.traces()
        elif face == 3:
            self.weather()
            if self.s.ranger:
                self.traces()
        elif face == 4:
            self.drain()
        elif face == 5:
            self.m["hazards"] += 1
            if self.scout:
                self.feature()
        elif not self.rush:
            self.feature()
        elif self.terrain & {"familiar", "very_familiar"}:
            self.drain()
        else:
            self.m["hazards"] += 1

    def drain(self):
        s = self.s
        self.m["drains"] += 1
        if s.drain == "loser":
            self.hit(max(self.travellers, key=Traveller.burden))
            return
        needed = s.hard_save if s.drain == "leader" else s.moderate_save
        for traveller in self.travellers[:1] if s.drain == "leader" else self.travellers:
            jinxed, traveller.jinxed = traveller.jinxed, False
            if jinxed or self.randint(1, 20) + traveller.save_bonus < needed:
                self.hit(traveller)

    def hit(self, traveller):
        m = self.m
        m["drain_hits"] += 1
        d8 = self.randint(1, 8)
        d4 = self.randint(1, 4) if d8 > 1 else 1
        if d8 <= 2:
            traveller.fatigue += (d4 + 1) // 2
        elif d8 <= 4:
            traveller.gain("mud" if d8 == 3 else self.s.drain_choice, d4)
        elif d8 == 5:
            traveller.gain(PRIVATIONS[d4 - 1], 1)
        elif d8 == 6 and d4 == 4:
            self.lost = True
        elif d8 == 6:
            loss = ("items_lost", "hp_lost", "morale_lost")[d4 - 1]
            m[loss] += self.randint(1, 6) if d4 == 2 else 1
        elif d8 == 7:
            m[INJURIES[d4 - 1]] += 1
            if d4 == 2:
                traveller.lame_until = self.day + self.s.lame_days
        elif d4 == 1:
            traveller.jinxed = True
        elif d4 <= 3:
            m["omens" if d4 == 2 else "curses"] += 1
        elif self.s.give_up == "weapons":
            m["weapons_lost"] += 1
        else:
            m["rations_lost"] += self.rations // self.s.party
            self.rations -= self.rations // self.s.party

    def bonuses(self, terrain):
        return self.s.mounted + ("road" in terrain) + ("very_familiar" in terrain)

    def speed(self, pace):
        s, terrain = self.s, self.s.land[self.hex]
        is_terrible = "terrible" in terrain or (s.rain_is_terrible and self.raining)
        return max(0, pace + min(self.bonuses(terrain), s.max_bonus) - is_terrible)

    def march(self, pace):
        """Move, and say how many exploration rolls follow."""
        s, m, start = self.s, self.m, self.hex
        encumbered = any(t.burden() + t.water > s.free_slots for t in self.travellers)
        lame = s.lame or any(t.lame_until >= self.day for t in self.travellers)
        pace -= self.lost + (not s.mounted and (encumbered or lame))
        speed = self.speed(pace)
        parts = 60 * speed + self.parts
        while parts >= 60 and self.hex < len(s.land):
            parts -= 60
            self.hex += 1
            if self.hex < len(s.land) and s.land[self.hex] is not s.land[self.hex - 1]:
                before, speed = speed, self.speed(pace)
                parts = parts * speed // before
        self.parts, moved, bonuses = parts, self.hex - start, self.bonuses(self.terrain)
        m["rainy_days"] += self.raining
        m["lost_days"] += self.lost
        m["encumbered_days"] += encumbered
        rolls = 2 if s.exploration == "per_day" else max(1, moved)
        return rolls - max(0, bonuses - s.max_bonus)

    def forage(self, dc):
        """Forage, and say whether water was found."""
        found, anyone = 0, False
        for traveller in self.travellers:
            roll = self.randint(1, 20)
            if roll == 20 or roll + traveller.forage_bonus >= dc:
                found, anyone = found + 1, True
            if roll == 20 and self.s.forage_crit == "herb":
                self.m["herbs"] += 1
            elif roll == 20:
                found += self.randint(1, 4)
        if self.hex > self.s.barren_hexes:
            self.rations += found
            self.m["rations_found"] += found
        return anyone and "desert" not in self.terrain

    def make_camp(self, water):
        for traveller in sorted(self.travellers, key=lambda t: -t.hunger):
            if self.rations:
                self.rations -= 1
                traveller.hunger = 0
            else:
                traveller.hunger += 1
                self.m["hungry_days"] += 1
            if water:
                traveller.thirst = traveller.mud = 0
                traveller.water = self.s.water
            elif traveller.water:
                traveller.water -= 1
            else:
                traveller.thirst += 1
                self.m["thirsty_days"] += 1
            if self.s.comfortable_camp:
                traveller.fatigue = max(0, traveller.fatigue - 1)
                traveller.exposure = 0
            if self.s.companionship:
                traveller.homesickness = 0

    def play_day(self):
        s = self.s
        self.day += 1
        self.terrain = s.land[self.hex]
        if self.weather_rolled:
            self.weather_rolled = False
        else:
            self.weather()
        self.rush, soldier_on, self.scout, hunt = (
            option(self) if callable(option) else option
            for option in (s.rush, s.soldier_on, s.scout, s.hunt)
        )
        rolls = self.march(s.base_speed + self.rush + soldier_on - self.scout - hunt)
        if soldier_on:
            self.drain()
        for _ in range(rolls):
            self.explore()
        self.make_camp(self.forage(s.forage_dc + 5 * self.rush - 5 * self.scout - 10 * hunt))


def play(rng, s):
    trip = Trip(rng, s)
    m = trip.m
    while True:
        trip.play_day()
        burden = trip.burden()
        m["peak_burden"] = max(m["peak_burden"], burden)
        if trip.hex == len(s.land):
            m["arrived"], m["days"], m["rations_left"] = 1, trip.day, trip.rations
            return m
        if burden > s.slots or trip.day == s.max_days:
            return {"arrived": 0}


def simulate(n, seed=0, **settings):
    s = SimpleNamespace(**DEFAULTS | settings)
    s.forage_bonus = plain_summary.for_each(s.forage_bonus, s.party)
    s.save_bonus = plain_summary.for_each(s.save_bonus, s.party)
    plain = {kind for kind in ("road", "terrible", "desert") if getattr(s, kind)} | {s.familiarity}
    s.land = [] if s.route else [plain] * s.hexes
    for stretch in s.route.split("/") if s.route else []:
        hexes, _, kinds = stretch.partition(":")
        s.land += [set(kinds.split("+"))] * int(hexes)
    return plain_summary.simulate(play, s, n, seed)
