"""House rules that were written for the journeys of 0.2.0 keep their meaning.

0.3.0 made the outcomes of a check words, `legs_left` state and `move_faster` a choice. A file that
relies on the old forms is laid over the old rules, which journeys-0.2.toml keeps.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from simcore.errors import InputError, canonical
from simcore.model.schema import amended, effects_in
from simcore.model.system import System
from simcore.tables.house import HouseRules, house_rules_from_text, section

_RETIRED_NAMES = (
    "success", "failure", "critical_success", "critical_failure", "legs_on_setting_out",
    "grade", "grade_in_words",
)  # fmt: skip
_NEW_RULES = ("success_roll", "fails", "second_chance")
_DECLARING = ("tallies", "state", "formulas", "metrics", "fates")


def migrate_journeys(system: System, house: HouseRules) -> tuple[System, HouseRules]:
    """The game to lay this file over, and the file without any rule that it only copied."""
    if "grade" in system.rules and "success_roll" not in system.rules:
        return system, house
    rules, old_rules = _section(house, "rules"), _section(_old_parts(), "rules")
    edited = {key: text for key, text in rules.items() if old_rules.get(key) != text}
    if len(edited) < len(rules):
        trimmed = replace(house, sections={**house.sections, "rules": edited})
    else:
        trimmed = house
    return (_as_in_0_2(system), house) if _uses_old_forms(trimmed) else (system, trimmed)


def _uses_old_forms(house: HouseRules) -> bool:
    headings = [canonical(key) for key in _section(house, "rules")]
    text = "\n".join(_formulas_in(house)).lower()
    text = re.sub(r"""#.*|"[^"\n]*"|'[^'\n]*'""", "", text)

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, text))

    declared = {
        *map(canonical, (*house.tallies, *house.settings)),
        *re.findall(r"\blet +(\w+)", text),
    }
    declared |= {canonical(key) for part in _DECLARING for key in _section(house, part)}
    if "legs_left" in {*map(canonical, (*house.tallies, *_section(house, "tallies")))}:
        return True
    if says(r"\bsuccess_roll\(|\blegs_left *[-+]?=(?!=)|\bchoose +move_faster"):
        return False
    declared |= {draft.name for draft in house.tables} | {key for key in headings if "(" not in key}
    return (
        any(says(rf"\b{name.replace('_', '[ _-]')}\b") for name in {*_RETIRED_NAMES} - declared)
        or any(re.fullmatch(r"(grade|check)\(.+,.+|grade_in_words\(.+", key) for key in headings)
        or says(r"\bmove[ _-]faster\b|\bcheck\(.*\) *[<>=!]+ *\d")
        # The legs that were left followed from the legs that were made.
        or says(r"(?m)(^|[:;]) *legs *[-+]?=(?!=)")
    )


def _formulas_in(house: HouseRules) -> Iterator[str]:
    yield from effects_in(house.tables)
    for part in ("rules", "choices", "state", "formulas", "metrics"):
        for entry in _section(house, part).values():
            keyed = entry if isinstance(entry, dict) else {"value": entry}
            yield from (str(v) for key, v in keyed.items() if key not in ("help", "label", "note"))
    yield from (value for value in house.settings.values() if isinstance(value, str))


def _as_in_0_2(system: System) -> System:
    shipped = system.original or system
    old = _old_parts()
    rewritten = {*_NEW_RULES, *(key.partition("(")[0] for key in _section(old, "rules"))}
    for name in sorted(rewritten):
        if system.rules.get(name) != shipped.rules.get(name):
            raise InputError(
                f"this is written for the rules of simcore 0.2.0, and an earlier file changes the "
                f"present rule {name}. Export the rules afresh, and make both changes there."
            )
    bare = replace(
        system,
        settings=[setting for setting in system.settings if setting.name != "move_faster"],
        fields=[field for field in system.fields if field.name != "legs_left"],
        rules={name: rule for name, rule in system.rules.items() if name not in _NEW_RULES},
        original=shipped,
    )
    return amended(bare, old)[0]


def _section(house: HouseRules, part: str) -> dict[str, object]:
    return section(house.sections.get(part, {}), part, f"[{part}]")


@cache
def _old_parts() -> HouseRules:
    text = Path(__file__).with_name("journeys-0.2.toml").read_text("utf-8")
    return house_rules_from_text(text, "journeys")
