"""The journeys rules as a plain Python loop: one journey, and one die, at a time.

It shares no code with simcore, so the tests use it as a second opinion too.
"""

from collections import Counter
from types import SimpleNamespace

from benchmarks import plain_summary

DEFAULTS = {
    "skill": 14, "navigation": None, "survival": None, "research_skill": None,
    "area_knowledge": None, "travel_skill": None, "peril": 3, "distance": "far", "party": 4,
    "base_time": None, "equipped": True, "supply_penalty": 0, "research": 0, "researchers": 1,
    "passage": False, "bargain": None, "move_faster": False, "cover": 0, "new_region": False,
    "botched_region_research": False, "reroll_at": -1, "risky": "weigh", "detour": False,
    "leg_count": "fixed", "max_legs": 100, "nearby_rounding": "up", "min_peril": 1,
    "critical_adds_failure": False,
}  # fmt: skip
UNIT_HOURS = {"here": 4, "nearby": 12, "far": 24, "very_far": 168}
CRITICAL_SUCCESS, SUCCESS, FAILURE, CRITICAL_FAILURE = range(4)

# Worths, by the face of the die.
BOONS = (None, 1, 1, 3, 2, 1, 2)
LOST = (None, -2, -1, -2, -4, -2, -4)
PREY = (None, -2, -2, -3, -1, -2, -4)
OPPORTUNITIES = (None, 3, 3, 2, 2, 2, 3, 1, 1, 3, 1, 2, 1)
MISHAPS = (None, -1, -1, -1, -2, -2, -4, -1, -2, -2, -4, -3, -2)
GAINS = {
    1: ("standard_hoards", 1), 2: ("standard_hoards", 1), 3: ("small_hoards", 1), 4: ("delay", -2),
    5: ("allies", 1), 6: ("allies", 1), 7: ("foresight", 2), 8: ("foresight", 3),
    10: ("plot_points", 1), 11: ("social_points", 2), 12: ("good_deeds", 1),
}  # fmt: skip
LOSSES = {
    2: ("obstacles", 1), 3: ("obstacles", 1), 4: ("hazards", 1), 5: ("delay", 2),
    8: ("encounters", 1), 9: ("encounters", 1), 10: ("encounters", 1), 11: ("social_points", -5),
    12: ("cruelties", 1),
}  # fmt: skip
THREATS = (None, "obstacles", "obstacles", "hazards", "hazards", "wards", "traps")
SCENES = ("encounters", "obstacles", "hazards", "wards", "traps", "dungeons")


def grade(roll, skill):
    if roll <= 4 or (roll == 5 and skill >= 15) or (roll == 6 and skill >= 16):
        return CRITICAL_SUCCESS
    if roll == 18 or (roll == 17 and skill <= 15) or roll >= skill + 10:
        return CRITICAL_FAILURE
    return SUCCESS if roll <= skill and roll <= 16 else FAILURE


def event_worth(total):
    return 2 if total <= 5 else 1 if total <= 8 else 0 if total <= 12 else -2


def peril_shift(total):
    return -2 if total <= 5 else -1 if total <= 8 else 0 if total <= 12 else 1 if total <= 15 else 2


class Journey:
    def __init__(self, rng, settings):
        self.randint, self.s, self.m = rng.randint, settings, Counter()
        self.peril = self.peak = self.start = settings.peril
        self.next = {"navigation": 0, "survival": 0, "event": 0}
        self.waived = set()
        self.rerolls = self.event_rerolls = self.streak = 0
        self.botched = False

    def three_d6(self):
        return self.randint(1, 6) + self.randint(1, 6) + self.randint(1, 6)

    def spends(self, worth):
        if self.rerolls and worth <= self.s.reroll_at:
            self.rerolls -= 1
            self.m["rerolls_spent"] += 1
            return True
        return False

    def row(self, worths):
        face = self.randint(1, len(worths) - 1)
        return self.randint(1, len(worths) - 1) if self.spends(worths[face]) else face

    def shift(self, by):
        self.peril = max(self.s.min_peril, self.peril + by)
        self.peak = max(self.peak, self.peril)

    def legs_at(self, peril):
        if self.s.distance == "nearby":
            return (peril + (self.s.nearby_rounding == "up")) // 2
        return peril * {"here": 0, "far": 1, "very_far": 2}[self.s.distance]

    def research(self):
        s = self.s
        for _ in range(s.researchers):
            skills = [k for k in (s.research_skill, s.area_knowledge) if k is not None]
            for _ in range(s.research):
                best = skills.index(max(skills))
                skill, roll = skills[best] - s.peril, self.three_d6()
                skills[best] -= 1
                result = grade(roll, skill)
                self.botched |= result == CRITICAL_FAILURE
                if result <= SUCCESS:
                    self.rerolls += max(0, skill - roll) // 2
        self.m["rerolls_earned"] = self.rerolls

    def book_passage(self):
        s = self.s
        price = self.randint(1, 6) + self.randint(1, 6)
        if s.bargain is not None:
            ours = s.bargain - self.three_d6()
            theirs = 9 + s.peril + self.randint(1, 6) - self.three_d6()
            price = max(1, price - (ours - theirs))
        planned = self.legs_at(s.peril) if s.base_time is None else s.base_time
        long = planned * UNIT_HOURS[s.distance] > 168
        self.m["passage_cost"] = price * s.party * s.peril * (2 if long else 1)

    def move_faster(self):
        rollers = sorted(self.s.travel_skill)[self.s.cover :]
        for _ in range(self.s.cover):
            rollers.sort()
            rollers[-1] -= 2
        results = [grade(self.three_d6(), skill - self.start) for skill in rollers]
        if CRITICAL_FAILURE in results:
            self.m["delay"] += 2
        elif results.count(CRITICAL_SUCCESS) >= 2:
            self.m["delay"] -= 2
        elif CRITICAL_SUCCESS in results or FAILURE not in results:
            self.m["delay"] -= 1

    def check(self, name, skill):
        m = self.m
        skill += self.next[name]
        self.next[name] = 0
        penalties = (name not in self.waived) + (not self.s.equipped)
        roll = self.three_d6()
        result = grade(roll, skill - penalties * self.peril)
        if result >= FAILURE and self.spends(-1 if result == FAILURE else -3):
            roll = self.three_d6()
            result = grade(roll, skill - penalties * self.peril)
        self.streak = self.streak + 1 if result == CRITICAL_FAILURE else 0
        if result >= FAILURE:
            m[name + "_failures"] += 1
        if result == CRITICAL_SUCCESS:
            m["critical_successes"] += 1
        elif result == CRITICAL_FAILURE:
            m["critical_failures"] += 1
            m["critical_streak"] = max(m["critical_streak"], self.streak)
            m["knock_on_criticals"] += grade(roll, skill - penalties * self.start) != result
        costs = result == FAILURE or (result == CRITICAL_FAILURE and self.s.critical_adds_failure)
        return result, costs

    def boon(self, name, other):
        face = self.row(BOONS)
        if face == 1:
            self.next[name] += 4
        elif face == 2:
            self.next[other] += 2
        elif face == 3:
            self.waived.add(name)
        elif face == 4:
            self.shift(-1)
        elif face == 5:
            self.event_rerolls += 1
        else:
            self.event(-4)

    def navigate(self):
        result, costs = self.check("navigation", self.s.navigation)
        if costs:
            self.m["delay"] += 1
        if result == CRITICAL_SUCCESS:
            self.m["delay"] -= 1
            self.boon("navigation", "survival")
        elif result == CRITICAL_FAILURE:
            face = self.row(LOST)
            if face == 1:
                self.m["delay"] += 2
            elif face <= 3 and self.s.detour:
                self.m["delay"] += face - 1
            elif face <= 4:
                self.m["obstacles" if face <= 3 else "dungeons"] += 1
            else:
                self.shift(face - 4)

    def survive(self):
        result, costs = self.check("survival", self.s.survival - self.s.supply_penalty)
        if costs:
            self.next["event"] += 2
        if result == CRITICAL_SUCCESS:
            self.next["event"] -= 2
            self.boon("survival", "navigation")
        elif result == CRITICAL_FAILURE:
            face = self.row(PREY)
            if face <= 2:
                self.m["hazards"] += 1
            elif face == 3:
                self.m.update(("encounters", "ambushes"))
            elif face == 4:
                self.next["event"] += 5
            else:
                self.shift(face - 4)

    def event(self, modifier):
        total = self.three_d6() + modifier
        if total >= 13 and self.event_rerolls:
            self.event_rerolls -= 1
            total = self.three_d6() + modifier
        elif self.spends(event_worth(total)):
            total = self.three_d6() + modifier
        if total <= 5:
            self.gain(self.row(OPPORTUNITIES))
        elif total <= 8:
            mishap, opportunity = self.randint(1, 12), self.randint(1, 12)
            worth = MISHAPS[mishap] + OPPORTUNITIES[opportunity]
            if self.s.risky == "always" or (self.s.risky == "weigh" and worth > 0):
                self.suffer(mishap)
                self.gain(opportunity)
        elif total == 9:
            self.m["side_adventures"] += 1
        elif total >= 13:
            kept = max(self.randint(1, 12), self.randint(1, 12), key=MISHAPS.__getitem__)
            if self.spends(MISHAPS[kept]):
                kept = max(kept, self.randint(1, 12), key=MISHAPS.__getitem__)
            self.suffer(kept)

    def gain(self, face):
        self.m["opportunities"] += 1
        if face == 9:
            self.shift(-2)
        else:
            self.m[GAINS[face][0]] += GAINS[face][1]

    def suffer(self, face):
        self.m["mishaps"] += 1
        if face == 1:
            self.m[THREATS[self.randint(1, 6)]] += 1
        elif face == 6:
            self.shift(2)
        elif face == 7:
            self.m["supplies_lost"] += 10 * self.randint(1, 6) * self.s.party * self.peril
        else:
            self.m[LOSSES[face][0]] += LOSSES[face][1]
            if face == 10:
                self.m["deadly_encounters"] += 1

    def enter_region(self):
        total = self.three_d6() + 4 * self.botched + 4 * self.s.botched_region_research
        if total <= 4:
            self.m["region_insight"] += 1
        elif total >= 14:
            self.m["region_false" if total >= 18 else "region_details_off"] += 1


def play(rng, s):
    trip = Journey(rng, s)
    m = trip.m
    if s.research:
        trip.research()
    if s.passage:
        trip.book_passage()
    shift = peril_shift(trip.three_d6())
    if trip.spends((3, 2, 0, -2, -3)[shift + 2]):
        shift = peril_shift(trip.three_d6())
    trip.shift(shift)
    trip.start = trip.peak = trip.peril
    if s.move_faster:
        trip.move_faster()
    legs, planned, live = 0, trip.legs_at(trip.start), s.leg_count == "live"
    while legs < (trip.legs_at(trip.peril) if live else planned):
        if live and legs == s.max_legs:
            return {"arrived": 0}
        trip.navigate()
        trip.survive()
        modifier, trip.next["event"] = trip.next["event"], 0
        trip.event(modifier)
        legs += 1
    if s.new_region:
        trip.enter_region()
    m["time"] = s.research + max(1, (legs if s.base_time is None else s.base_time) + m["delay"])
    m["days"] = m["time"] * UNIT_HOURS[s.distance] / 24
    m["scenes"] = sum(m[name] for name in SCENES)
    m["arrived"], m["legs"] = 1, legs
    m["start_peril"], m["peak_peril"], m["final_peril"] = trip.start, trip.peak, trip.peril
    return m


def simulate(n, seed=0, **settings):
    s = SimpleNamespace(**DEFAULTS | settings)
    for name in ("navigation", "survival", "research_skill", "travel_skill"):
        if getattr(s, name) is None:
            setattr(s, name, s.skill)
    s.travel_skill = plain_summary.for_each(s.travel_skill, s.party)
    return plain_summary.simulate(play, s, n, seed)
