"""From a file of rules to declarations. A whole game is such a file, laid over an empty game."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import PurePath
from typing import Any, TypeVar

from simcore.errors import InputError, canonical, located, pick, quoted, unknown
from simcore.model.entries import MAX_NAMES, Entry, entries, new_name
from simcore.model.settings import (
    WIDEST,
    Choice,
    Condition,
    Flag,
    Number,
    Options,
    PerTraveller,
    RouteSetting,
    Setting,
    written,
)
from simcore.model.system import (
    ARRIVED,
    JOURNEY,
    MAX_PARTY,
    PARTY,
    WIPED_OUT,
    Cascade,
    Computed,
    ConditionalMessage,
    Credit,
    Derived,
    Field,
    Ladder,
    Max,
    Policies,
    Reading,
    Rule,
    Stages,
    State,
    Sum,
    System,
    Telling,
)
from simcore.syntax.ast import Formula
from simcore.syntax.source import Text
from simcore.tables.house import HouseRules, section
from simcore.tables.table import Draft

MAX_TALLIES = 200
#: The most characters in all the rules together.
MAX_TEXT = 200_000
#: Metrics with these names are times, unless the file has a `times` line.
_TIMES = ("time", "days", "hours", "weeks")
_USUAL_HEADLINES = 4
_LISTS = ("headline", "times", "more_is_better", "prep")
_STATE_KEYS = ("start", "min", "max", "each", "after", "decimals", "options", "help")

F = TypeVar("F", bound=Field)


def system_of(house: HouseRules) -> System:
    """The game that a file defines."""
    name = str(house.sections.get("name") or PurePath(house.source).stem)
    house = replace(house, sections={**house.sections, "name": name})
    nothing = System(name=name, credit=Credit(name, ""), settings=(), fields=(), headline=())
    with located(house.source):
        system, _ = amended(nothing, house)
        # An export has every rule of its game, and none of the counts and state that they use.
        if JOURNEY not in system.rules or (house.system and not system.fields):
            raise InputError(
                f"this file is house rules, not a whole game. Name {house.system}, and add "
                f"--rules {house.source}."
                if house.system
                else f"a game starts with a rule called {JOURNEY}, under [rules]: "
                f"this has {', '.join(system.rules) or 'no rules'}. Call the first to be played "
                f"{JOURNEY}. For house rules, use --rules."
            )
    tallies = [f.name for f in system.fields if isinstance(f, Sum | Max | Derived)]
    headline = system.headline or (
        tallies or [f.name for f in system.fields if isinstance(f, State) and not f.options]
    )
    headline = system.headline or headline[:_USUAL_HEADLINES] or [ARRIVED]
    has_times = "times" in house.sections
    return replace(
        system,
        fields=_with_headline(system.fields, headline),
        headline=headline,
        times=system.times if has_times else [name for name in _TIMES if name in tallies],
        are_times_guessed=not has_times,
        tables=house,
        original=None,
    )


def amended(system: System, house: HouseRules) -> tuple[System, dict[str, object]]:
    """The system with the file's declarations, and the new defaults of settings that it had."""
    settings = {setting.name: setting for setting in system.settings}
    defaults = declare_settings(settings, house)
    fields = _FieldMerger(system, house, settings)
    rules, seen = dict(system.rules), set()
    for entry in entries(house, "rules", ("text",)):
        with entry.reading():
            name, takes = entry.heading()
            if name in seen:
                raise InputError(f"there are two rules called {name}. Keep one.")
            seen.add(name)
            rule = Rule(name, takes, entry.text(entry.get("text", str, "")))
            rules[name] = rules[name] if rules.get(name) == rule else rule
    if sum(len(rule.text.words) for rule in rules.values()) > MAX_TEXT:
        raise InputError(f"the rules are too long. The limit is {MAX_TEXT:,} characters in all.")
    fates = dict(system.fates)
    for entry in entries(house, "fates", ("words",)):
        with entry.reading():
            fates[new_name(entry.key)] = entry.get("words", str, "") or entry.key
    rule_texts = [rule.text.words for rule in rules.values()]
    fates = with_wipe_out(fates, [*rule_texts, *effects_in(house.tables)])
    if len(settings) + len(fields.listed) + len(rules) + len(fates) > MAX_NAMES:
        raise InputError(f"there are too many names. The limit is {MAX_NAMES:,}.")
    names = [*(f.name for f in fields.listed if f.help), *settings, *rules]
    declare_choices(settings, house, names)
    top = Entry(house, "", "", {k: house.sections.get(k, []) for k in _LISTS}, _LISTS)
    headline = top.names("headline") or system.headline
    changed = replace(
        system,
        settings=tuple(settings.values()),
        fields=_with_headline(fields.listed, headline),
        rules=rules,
        fates=fates,
        headline=headline,
        times=(*system.times, *top.names("times")),
        prep=top.names("prep") if "prep" in house.sections else system.prep,
        more_is_better=(*system.more_is_better, *top.names("more_is_better")),
        original=system.original or system,
    )
    is_same = not (house.sections or house.tallies) and len(defaults) == len(house.settings)
    is_same &= fates == system.fates
    _check_lists(changed)
    return (system if is_same else _with_sections(changed, house)), defaults


def _check_lists(system: System) -> None:
    metrics = [f.name for f in system.fields if not isinstance(f, Computed)]
    for key in ("more_is_better", "prep"):
        for name in getattr(system, key) or ():
            pick(f"metric in {key}", name, metrics)


def effects_in(drafts: Iterable[Draft]) -> list[str]:
    return [text for d in drafts for text in (d.effect or "", *(row.effect for row in d.rows))]


def with_wipe_out(fates: Mapping[str, str], rule_texts: Iterable[str]) -> dict[str, str]:
    """A game whose rules remove travellers has a fate for losing them all."""
    can_remove = any(
        re.search(r"(?im)^[^#\n]*\bremove\s+travell?er\b", text) for text in rule_texts
    )
    return {**fates, WIPED_OUT: fates.get(WIPED_OUT, "were wiped out")} if can_remove else {**fates}


def _with_headline(fields: Sequence[Field], headline: Sequence[str]) -> list[Field]:
    """State in the headline is a metric."""
    for field in fields:
        if isinstance(field, State) and field.options and field.name in headline:
            raise InputError(
                f"{field.name} holds a word, so it cannot be in the headline. Put a metric there, "
                f"such as one whose value is \"{field.name} == '{field.options.words[0]}'\"."
            )
    return [
        replace(f, metric=True) if isinstance(f, State) and f.name in headline else f
        for f in fields
    ]


class _FieldMerger:
    """The system's fields, with those of the file added or in their place."""

    def __init__(self, system: System, house: HouseRules, settings: Mapping[str, Setting]) -> None:
        self.listed, self._settings = list(system.fields), settings
        self._declared: dict[str, Field] = {}
        for entry in entries(house, "metrics", ("value", "help")):
            with entry.reading():
                old = self._old(entry, Derived(entry.key, "a metric", formula=""))
                self._put(replace(old, formula=entry.needs("value")), entry)
        if len(house.tallies) > MAX_NAMES:
            raise InputError(f"too many tallies. The limit is {MAX_TALLIES}.")
        for spelling in house.tallies:
            self._tally(Entry(house, "tallies", spelling, {}, ()))
        for entry in entries(house, "tallies", ("help", "highest", "decimals")):
            self._tally(entry)
        if sum(isinstance(f, Sum | Max) for f in self._declared.values()) > MAX_TALLIES:
            raise InputError(f"too many tallies. The limit is {MAX_TALLIES}.")
        for place, field in enumerate(self.listed):  # the file may have changed a setting's options
            if isinstance(field, State) and isinstance(
                lead := self._settings.get(field.options_from), Choice
            ):
                self.listed[place] = replace(field, options=lead.options)
        for entry in entries(house, "state", _STATE_KEYS):
            with entry.reading():
                self._state(entry)
        for entry in entries(house, "formulas", ("value", "each", "help")):
            with entry.reading():
                formula = self._old(entry, Computed(entry.key, "a formula", value=entry.text("")))
                each = entry.get("each", bool, formula.per_traveller)
                self._put(replace(formula, value=entry.needs("value"), per_traveller=each), entry)

    def _old(self, entry: Entry, blank: F) -> F:
        """The field that the entry amends, or else `blank`. Omitted keys keep their values."""
        name = new_name(entry.key)
        alike = (f for f in self.listed if f.name == name and isinstance(f, type(blank)))
        return next(alike, replace(blank, name=name))

    def _tally(self, entry: Entry) -> None:
        with entry.reading():
            name = new_name(entry.key)
            rival = next((f for f in self.listed if f.name == name), None)
            if isinstance(rival, Sum | Max) and rival.help and not entry.given:
                return
            is_highest = entry.get("highest", bool, isinstance(rival, Max))
            # A later release may take a name that stored house rules use for a tally.
            if rival and name not in self._declared and not isinstance(rival, Derived):
                is_new = not rival.help or isinstance(rival, Computed | Sum | Max)
                self.listed = [f for f in self.listed if f is not rival or not is_new]
            decimals = entry.get("decimals", bool, getattr(rival, "decimals", False))
            self._put((Max if is_highest else Sum)(name, "a tally", decimals=decimals), entry)

    def _state(self, entry: Entry) -> None:
        old = self._old(entry, State(entry.key, "state"))
        if old.name == PARTY and PARTY in self._settings:
            raise InputError(
                "party is the number who set out, and cannot change. Delete this state. To lose "
                "someone, write for random traveller: remove traveller, and read travellers for "
                "the number left."
            )
        start, floor, ceiling = map(entry.formula, ("start", "min", "max"))
        state = replace(
            old,
            start=start or old.start,
            floor=floor or old.floor,
            ceiling=ceiling or old.ceiling,
            per_traveller=entry.get("each", bool, old.per_traveller),
            after=entry.formula("after") or old.after,
            decimals=entry.get("decimals", bool, old.decimals),
        )
        lead = self._settings.get(canonical(str(state.start)))
        inherited = lead.options if isinstance(lead, Choice) else None
        declared = _options(entry.given["options"]) if "options" in entry.given else old.options
        if options := declared or inherited:
            state = self._holding_words(state, options, entry)
        if lead and inherited and not declared:
            state = replace(state, options_from=lead.name)
        elif "options" in entry.given:
            state = replace(state, options_from="")
        self._put(state, entry)

    def _holding_words(self, state: State, options: Options, entry: Entry) -> State:
        if keys := [key for key in ("min", "max", "decimals") if key in entry.given]:
            raise InputError(f"it holds a word, so {keys[0]} means nothing. Leave it out.")
        start = state.start if isinstance(state.start, Text) else entry.text(options.words[0])
        lead = self._settings.get(canonical(start.words))
        if word := options.find(start.words):
            start = entry.text(f'"{word}"' if "'" in word else f"'{word}'")
        elif isinstance(lead, Choice):
            if missing := [word for word in lead.choices if not options.find(word)]:
                raise InputError(
                    f"it starts as {lead.name}, which can be {quoted(missing[0])}. Add that to "
                    "its options."
                )
        elif re.fullmatch(r"""['"]?[\w ]+['"]?""", start.words) and " if " not in start.words:
            raise InputError(unknown("option", start.words.strip("'\""), options.words))
        return replace(state, start=start, options=options)

    def _put(self, field: Field, entry: Entry) -> None:
        field = replace(field, help=entry.get("help", str, field.help))
        self._declared[field.name] = field
        for place, other in enumerate(self.listed):
            if other.name != field.name:
                continue
            if type(other) is type(field):
                self.listed[place] = field
                return
            # A metric can report the state or formula of its own name.
            kinds = {type(other), type(field)}
            if not (Derived in kinds and kinds & {State, Computed}):
                raise InputError(
                    f"{quoted(canonical(field.name))} means something already. Rename it."
                )
        self.listed.append(field)


# Settings and choices

_DISPLAY_KEYS = ("help", "group", "main", "label", "unit", "note")
_KEYS = (
    "default", "min", "max", "options", "each", "decimals", "slider", "staged", "length",
    "terrain", *_DISPLAY_KEYS,
)  # fmt: skip


def declare_settings(settings: dict[str, Setting], house: HouseRules) -> dict[str, object]:
    """Add the file's settings to `settings`. Returns its new defaults for existing ones."""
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
            _inherit_kind(settings, canonical(entry.key), entry)
    order = [canonical(entry.key) for entry in listed if canonical(entry.key) not in defaults]
    for name in order if house.sections.get("name") else ():
        settings[name] = settings.pop(name)
    return defaults


def declare_choices(settings: dict[str, Setting], house: HouseRules, names: list[str]) -> None:
    """Add the file's choices to `settings`. Their policies can use `names`."""
    for entry in entries(house, "choices", ("default", "options", "staged", *_DISPLAY_KEYS)):
        with entry.reading():
            name, takes = entry.heading()
            old = settings.get(name)
            if old and not isinstance(old, Condition):
                raise InputError(f"{name} is a setting already. Give the choice another name.")
            display = _display(entry, old, "Players' policy")
            like = old if isinstance(old, Condition) else Condition(name, False, "", names=names)
            options = _options(entry.given["options"]) if "options" in entry.given else like.options
            choice = replace(
                like,
                names=names,
                takes=takes or like.takes,
                options=options,
                staged=entry.get("staged", bool, like.staged),
                **display,
            )
            text = entry.formula("default")
            if options and not text and not isinstance(like.default, Formula):
                text = entry.text(options.find(str(like.default)) or options.words[0])
            is_one_word = text and re.fullmatch(r"""['"]?\w+['"]?""", text.words.strip())
        if text:
            # The parser names the place of a mistake in a formula, but not in a lone word.
            with entry.reading() if is_one_word else nullcontext():
                is_staged = choice.staged and choice.lists_stages(text.words)
                choice = replace(choice, default=(choice.parse if is_staged else choice.read)(text))
        settings[name] = choice
    for name, setting in settings.items():
        if isinstance(setting, Condition) and house.sections:
            settings[name] = replace(setting, names=names)


def _display(entry: Entry, old: Setting | None, group: str) -> dict[str, Any]:
    like = old or Setting("", None, "", group=group)
    return {
        key: entry.get(key, type(getattr(like, key)), getattr(like, key)) for key in _DISPLAY_KEYS
    }


def _setting(
    name: str, entry: Entry, old: Setting | None, others: Mapping[str, Setting], known: set[str]
) -> Setting:
    given = entry.given
    common: dict[str, Any] = _display(entry, old, "Trip") | {
        "staged": entry.get("staged", bool, bool(old and old.staged))
    }
    default = given.get("default", old and (old.stand_in or old.default))
    each = entry.get("each", bool, isinstance(old, PerTraveller))
    if each and isinstance(default, list):
        default = "/".join(map(str, default))
    if each and common["staged"]:
        raise InputError("/ cannot part both travellers and stages. Leave out each or staged.")
    if name == PARTY and common["staged"]:
        raise InputError(
            "the same party goes through every stage. Leave out staged. For those who leave on "
            "the way, write remove traveller in a rule."
        )
    if "terrain" in given:
        return _route(name, entry, others, common)
    made: Setting
    if "options" in given:
        options = _options(given["options"])
        made = Choice(
            name,
            None,
            choices=list(options.words),
            numbers=options.values,
            per_traveller=each,
            **common,
        )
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
    low, high = (1, MAX_PARTY) if name == PARTY else (-WIDEST, WIDEST)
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


def _options(listed: object) -> Options:
    if isinstance(listed, list) and listed and all(isinstance(word, str) for word in listed):
        section(dict.fromkeys(listed), "options", "")
        return Options(tuple(dict.fromkeys(listed)))
    example = 'options = ["slow", "fast"], or options.slow = { speed = 1 }'
    if isinstance(listed, list) and listed:
        raise InputError(
            f"options are words in quotes, as in {example}. For numbers, give each word its own, "
            "as in options.two = { hours = 2 }."
        )
    values: dict[str, dict[str, Any]] = {
        word: {canonical(key): value for key, value in section(body, word, example).items()}
        for word, body in section(listed or None, "options", example).items()
    }
    for part in sorted({part for parts in values.values() for part in parts}):
        names_table = any(isinstance(by_part.get(part), str) for by_part in values.values())
        for word, of_word in values.items():
            value = of_word.get(part)
            if names_table and isinstance(value, str):
                of_word[part] = canonical(value)
            elif names_table:
                raise InputError(
                    f"{part} is text in another option, and text names a table. Give "
                    f"{quoted(word)} a table's name for {part} too, or leave numbers unquoted."
                )
            elif not isinstance(value, int | float) or not abs(value) <= 10**15:
                raise InputError(f"the option {quoted(word)} needs a number for {part}.")
    return Options(tuple(values), values)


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


def _inherit_kind(settings: dict[str, Setting], name: str, entry: Entry) -> None:
    """A setting takes the kind of the one that its default names."""
    setting = lead = settings[name]
    for _ in settings:
        lead = settings[lead.stand_in] if lead.stand_in else lead
    if lead.stand_in:
        raise InputError("these defaults name each other in a circle. Give one a value.")
    if isinstance(setting, Number) and isinstance(lead, Number):
        kind = PerTraveller if isinstance(lead, PerTraveller) else type(setting)
        whole = setting.whole and (lead.whole or "decimals" in entry.given)
        settings[name] = replace(kind(**vars(setting)), whole=whole)
    elif type(setting) is Number and isinstance(lead, Flag | Choice):
        display = {
            key: getattr(setting, key) for key in (*_DISPLAY_KEYS, "name", "stand_in", "staged")
        }
        settings[name] = replace(lead, default=None, **display)
    elif not (
        isinstance(setting, Choice)
        and isinstance(lead, Choice)
        and {*lead.choices} <= {*setting.choices}
    ):
        raise InputError(f"{lead.name} is another kind of setting, so it cannot be the default.")


# The optional sections: credit, stages, telling, readings and the analyses

_JOINS = ("highest", "first", "last")


def _with_sections(system: System, house: HouseRules) -> System:
    changes: dict[str, Any] = {}
    for part, (keys, read) in _SECTIONS.items():
        if part in house.sections:
            entry = Entry(house, part, "", section(house.sections[part], part, f"[{part}]"), keys)
            with entry.reading():
                changes[part] = read(entry)
    for part in ("refusals", "assumptions"):
        messages = []
        for entry in entries(house, part, ("when", "say")):
            with entry.reading():
                messages.append(ConditionalMessage(entry.needs("when"), entry.needs("say").words))
        if messages:
            old = getattr(system, part)
            changes[part] = tuple(dict.fromkeys([*(() if callable(old) else old), *messages]))
    readings = {reading.words: reading for reading in system.readings}
    for words, body in section(
        house.sections.get("readings", {}), "readings", "[readings]"
    ).items():
        readings[words] = Reading(words, _named(section(body, words, "{ setting = value }")))
    return replace(system, readings=tuple(readings.values()), **changes)


def _named(listed: dict[str, Any]) -> dict[str, Any]:
    return {canonical(name): value for name, value in listed.items()}


def _formulas(entry: Entry, key: str) -> dict[str, str]:
    listed: dict[str, object] = entry.get(key, dict, {})
    if not listed:
        raise InputError(f'it needs {key}, as in {key} = {{ "days lost" = "delay" }}.')
    return {heading: str(formula) for heading, formula in listed.items()}


def _lists(entry: Entry, key: str, kinds: tuple[type, ...]) -> dict[str, list[Any]]:
    return _checked_lists(entry.get(key, dict, {}), key, kinds)


def _checked_lists(
    listed: dict[str, Any], key: str, kinds: tuple[type, ...]
) -> dict[str, list[Any]]:
    for name, values in listed.items():
        if not (isinstance(values, list) and values and all(type(v) in kinds for v in values)):
            raise InputError(f"{key}.{name} must be a list of values, in square brackets.")
    return listed


def _credit(entry: Entry) -> Credit:
    author, url, notice = (entry.get(key, str, "") for key in ("author", "url", "notice"))
    licence = entry.get("licence", str, "") or entry.get("license", str, "")
    return Credit(entry.needs("work").words, author, url, licence, " ".join(notice.split()))


def _stages(entry: Entry) -> Stages:
    joined = {name: how for how in _JOINS for name in entry.names(how)}
    return Stages(entry.names("first_only"), entry.names("carried"), joined)


def _telling(entry: Entry) -> Telling:
    rewordings: dict[str, object] = entry.get("while", dict, {})
    return Telling(
        _named(_lists(entry, "faces", (str,))),
        [
            (entry.text(when), {k: str(v) for k, v in section(words, when, "{ a = 'b' }").items()})
            for when, words in rewordings.items()
        ],
    )


def _trouble(entry: Entry) -> tuple[str, str]:
    return canonical(entry.needs("count").words), canonical(entry.needs("per").words)


def _cascade(entry: Entry) -> Cascade:
    if not (entry.names("trials") and entry.names("pressure") and entry.names("costs")):
        raise InputError("it needs trials, pressure and costs, each a list of names.")
    return Cascade(
        setback=canonical(entry.needs("setback").words),
        trials=tuple(entry.names("trials")),
        trial=entry.needs("trial").words,
        pressure=entry.names("pressure"),
        cut=_named(entry.get("cut", dict, {})),
        cut_means=entry.needs("cut_means").words,
        costs=entry.names("costs"),
        chain_tables=entry.names("chain_tables"),
        alike_in=canonical(entry.get("alike_in", str, "")) or None,
        runaway=_named(entry.get("runaway", dict, {})),
        runaway_defaults=_named(entry.get("runaway_defaults", dict, {})),
    )


def _advice(entry: Entry) -> Ladder | Policies:
    given: dict[str, object] = entry.get("candidates", dict, {})
    named = {canonical(k): some for k, some in given.items() if isinstance(some, dict)}
    names = {(k, written(v)): name for k, some in named.items() for name, v in some.items()}
    lists = {k: [*some.values()] if isinstance(some, dict) else some for k, some in given.items()}
    candidates = _named(_checked_lists(lists, "candidates", (str, int, float, bool)))
    if not candidates:
        raise InputError("it needs candidates, as in candidates.pace = [1, 2, 3].")
    if "rungs" not in entry.given:
        plain = entry.get("plain", str, Policies.plain)
        return Policies(
            candidates=candidates, costs=_formulas(entry, "costs"), plain=plain, names=names
        )
    (setting, values), *others = candidates.items()
    figures, rungs = _formulas(entry, "costs"), _lists(entry, "rungs", (int, float))
    if others or not rungs or any(len(most) != len(figures) for most in rungs.values()):
        raise InputError("a ladder has one setting, and each rung a number for each cost.")
    return Ladder(setting=setting, values=values, figures=figures, rungs=rungs)


_SECTIONS: dict[str, tuple[tuple[str, ...], Callable[[Entry], object]]] = {
    "credit": (("work", "author", "url", "licence", "license", "notice"), _credit),
    "stages": (("first_only", "carried", *_JOINS), _stages),
    "telling": (("faces", "while"), _telling),
    "trouble": (("count", "per"), _trouble),
    "cascade": (tuple(Cascade.__dataclass_fields__), _cascade),
    "advice": (("candidates", "costs", "rungs", "plain"), _advice),
}
