"""The [settings] and [choices] of a file of rules."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from simcore.errors import InputError, canonical, pick, quoted, unknown
from simcore.model.entries import Entry, entries, new_name
from simcore.model.route import RouteSetting
from simcore.model.settings import Choice, Condition, Flag, Number, PerTraveller, Setting
from simcore.model.system import MAX_PARTY, PARTY
from simcore.syntax.parser import parse_formula
from simcore.tables.house import HouseRules, section

_LOOKS = ("help", "group", "main", "label", "unit")
_KEYS = (
    "default", "min", "max", "options", "each", "decimals", "slider", "staged", "length",
    "terrain", *_LOOKS,
)  # fmt: skip
_WIDEST = 10**9


def declare_settings(settings: dict[str, Setting], house: HouseRules) -> dict[str, object]:
    """Add to `settings`. What comes back is the new defaults of those that were there."""
    defaults: dict[str, object] = {}
    listed = list(entries(house, "settings", _KEYS))
    known = {*settings, *(canonical(entry.key) for entry in listed)}
    following = []
    for entry in sorted(listed, key=lambda entry: "terrain" in entry.given):
        with entry.reading():
            name = canonical(entry.key)
            old, default = settings.get(name), entry.given.get("default")
            follows = isinstance(default, str) and canonical(default) in known - {name}
            is_word = isinstance(old, Choice | Condition | RouteSetting)
            if old and entry.given.keys() == {"default"} and (is_word or not follows):
                defaults[name] = default
                continue
            settings[name] = _setting(
                old.name if old else new_name(name), entry, old, settings, known
            )
            following += [entry] if settings[name].stand_in else []
    for entry in following:
        with entry.reading():
            _follow(settings, canonical(entry.key), entry)
    order = [canonical(entry.key) for entry in listed if canonical(entry.key) not in defaults]
    for name in order if house.sections.get("name") else ():
        settings[name] = settings.pop(name)
    return defaults


def declare_choices(settings: dict[str, Setting], house: HouseRules, names: list[str]) -> None:
    """`names` are those that a condition can use."""
    for entry in entries(house, "choices", ("default", *_LOOKS)):
        with entry.reading():
            name, takes = entry.heading()
            old = settings.get(name)
            if old and not isinstance(old, Condition):
                raise InputError(f"{name} is a setting already. Give the choice another name.")
            looks = _looks(entry, old, "Players' policy")
            takes = takes or (old.takes if isinstance(old, Condition) else ())
            choice = Condition(
                name, old.default if old else False, names=names, takes=takes, **looks
            )
            text = entry.formula("default")
        if text:
            default = choice.read(text.words) if text.words.strip().isalnum() else None
            if not isinstance(default, bool):
                default = parse_formula(text, {*names, *takes})
            choice = replace(choice, default=default)
        settings[name] = choice
    for name, setting in settings.items():
        if isinstance(setting, Condition) and house.sections:
            settings[name] = replace(setting, names=names)


def _looks(entry: Entry, old: Setting | None, group: str) -> dict[str, Any]:
    like = old or Setting("", None, "", group=group)
    return {key: entry.get(key, type(getattr(like, key)), getattr(like, key)) for key in _LOOKS}


def _setting(
    name: str, entry: Entry, old: Setting | None, others: Mapping[str, Setting], known: set[str]
) -> Setting:
    given = entry.given
    common: dict[str, Any] = _looks(entry, old, "Trip") | {
        "staged": entry.get("staged", bool, bool(old and old.staged))
    }
    default = given.get("default", old and (old.stand_in or old.default))
    each = entry.get("each", bool, isinstance(old, PerTraveller))
    if each and isinstance(default, list):
        default = "/".join(map(str, default))
    if each and common["staged"]:
        raise InputError("/ cannot part both travellers and stages. Leave out each or staged.")
    if "terrain" in given:
        return _route(name, entry, others, common)
    made: Setting
    if "options" in given:
        words, numbers = _options(given["options"])
        made = Choice(name, None, choices=words, numbers=numbers, per_traveller=each, **common)
    elif old and not isinstance(old, Number | Flag):
        made = replace(old, **common)
    elif isinstance(default, bool) and not each:
        made = Flag(name, None, **common)
    else:
        made = _number(name, entry, old, default, each, common)
    is_option = isinstance(made, Choice) and canonical(str(default)) in map(canonical, made.choices)
    if isinstance(default, str) and not is_option:
        if canonical(default) in known:
            return replace(made, default=None, stand_in=canonical(default))
        if isinstance(made, Number) and default[:1].isalpha():
            raise InputError(
                f"{unknown('setting', default, known)} A default is a number, true, false or "
                f'another setting. For words, list them: options = ["{default[:30]}", ...].'
            )
    return replace(made, default=None if default is None else made.parse(default), stand_in="")


def _number(
    name: str,
    entry: Entry,
    old: Setting | None,
    default: object,
    each: bool,
    common: dict[str, Any],
) -> Number:
    low, high = (1, MAX_PARTY) if name == PARTY else (-_WIDEST, _WIDEST)
    like = old if isinstance(old, Number) else Number(name, None, "", low=low, high=high)
    like = replace(like, low=0, high=1) if isinstance(default, bool) else like
    least, most = entry.get("min", float, like.low), entry.get("max", float, like.high)
    if name == PARTY:
        least, most = max(least, 1), min(most, MAX_PARTY)
    if not -(10**15) <= least <= most <= 10**15:
        raise InputError(f"min must be no more than max, and both within {10**15:,} of 0.")
    is_bare = not old and not entry.given.keys() & {"default", "min", "max"}
    has_decimals = float in map(type, (default, least, most)) or is_bare or not like.whole
    slider: list[Any] = entry.get("slider", list, list(like.usual or ()))
    if not slider and most - least > 100:
        centre = (
            int(default) if isinstance(default, int | float) and least <= default <= most else 0
        )
        slider = [int(max(least, min(0, 2 * centre))), int(min(most, max(10, 2 * centre)))]
    if slider and list(map(type, slider)) != [int, int]:
        raise InputError("slider must be two whole numbers, like slider = [1, 10].")
    return (PerTraveller if each else Number)(
        name,
        None,
        low=least,
        high=most,
        whole=name == PARTY or not entry.get("decimals", bool, has_decimals),
        usual=(slider[0], slider[1]) if slider else None,
        **common,
    )


def _options(listed: object) -> tuple[list[str], dict[str, dict[str, float]]]:
    if isinstance(listed, list) and listed and all(isinstance(word, str) for word in listed):
        section(dict.fromkeys(listed), "options", "")
        return list(dict.fromkeys(listed)), {}
    example = 'options = ["slow", "fast"], or options.slow = { speed = 1 }'
    numbers: dict[str, dict[str, Any]] = {
        word: {canonical(key): number for key, number in section(body, word, example).items()}
        for word, body in section(listed or None, "options", example).items()
    }
    parts = {part for own in numbers.values() for part in own}
    for word, own in numbers.items():
        for part in sorted(parts):
            if not isinstance(own.get(part), int | float) or not abs(own[part]) <= 10**15:
                raise InputError(f"the option {quoted(word)} needs a number for {part}.")
    return list(numbers), numbers


def _route(
    name: str, entry: Entry, others: Mapping[str, Setting], common: dict[str, Any]
) -> RouteSetting:
    numbers = [other for other, setting in others.items() if type(setting) is Number]
    kinds = [other for other, setting in others.items() if isinstance(setting, Flag | Choice)]
    words: dict[str, tuple[str, object]] = {}
    for terrain in (others[pick("terrain setting", n, kinds)] for n in entry.names("terrain")):
        if isinstance(terrain, Choice):
            words |= {canonical(word): (terrain.name, word) for word in terrain.choices}
        else:
            words[terrain.name] = (terrain.name, True)
    length = pick("length setting", entry.get("length", str, ""), numbers)
    common["staged"] = False
    return RouteSetting(name, None, length=length, words=words, **common)


def _follow(settings: dict[str, Setting], name: str, entry: Entry) -> None:
    """A setting takes the kind of the one that its default names."""
    own = lead = settings[name]
    for _ in settings:
        lead = settings[lead.stand_in] if lead.stand_in else lead
    if lead.stand_in:
        raise InputError("these defaults name each other in a circle. Give one a value.")
    if isinstance(own, Number) and isinstance(lead, Number):
        kind = PerTraveller if isinstance(lead, PerTraveller) else type(own)
        whole = own.whole and (lead.whole or "decimals" in entry.given)
        settings[name] = replace(kind(**vars(own)), whole=whole)
    elif type(own) is Number and isinstance(lead, Flag | Choice):
        looks = {key: getattr(own, key) for key in (*_LOOKS, "name", "stand_in", "staged")}
        settings[name] = replace(lead, default=None, **looks)
    elif not (
        isinstance(own, Choice) and isinstance(lead, Choice) and {*lead.choices} <= {*own.choices}
    ):
        raise InputError(f"{lead.name} is another kind of setting, so it cannot be the default.")
