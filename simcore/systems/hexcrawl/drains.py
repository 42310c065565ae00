"""Resource Drains: who takes one, and their save."""

import numpy as np

from simcore.engine import Roll, Rows

_SAVE = Roll(
    "1d20",
    lambda roll, needed: roll >= needed,
    lambda roll, needed, saved: f"{roll} needing {needed}, {'saved' if saved else 'failed'}",
)


def soldier_on(trip: Rows) -> None:
    if pressing := trip.where(trip.has("soldier_on")):
        pressing.say("Soldiering on brings a Resource Drain")
        drain(pressing)


def drain(trip: Rows) -> None:
    """a Resource Drain, taken as the drain setting says"""
    party = trip.party()
    party.add("drains")
    if led := party.where(party.chose("drain", "leader")):
        _save(led.traveller(0), "hard_save")
    if losing := party.where(party.chose("drain", "loser")):
        _hit_loser(losing)
    if sharing := party.where(party.chose("drain", "everyone")):
        for traveller in sharing.travellers():
            _save(traveller, "moderate_save")


def _hit_loser(trip: Rows) -> None:
    burdens = [traveller["burden"] for traveller in trip.travellers()]
    loser = np.argmax(np.broadcast_arrays(*burdens), axis=0)
    for who, traveller in enumerate(trip.travellers()):
        _hit(traveller.where(loser == who))


def _save(traveller: Rows, difficulty: str) -> None:
    jinxed = traveller.has("jinxed")
    saved = traveller.draw(_SAVE, traveller[difficulty] - traveller["save_bonus"], "save")
    if unlucky := traveller.where(jinxed):
        unlucky.say("The jinx spoils the save")
        unlucky.set("jinxed", 0)
    _hit(traveller.where(jinxed | (saved == 0)))


def _hit(traveller: Rows) -> None:
    if traveller:
        traveller.add("drain_hits")
        traveller.roll_on("resource_drain")
