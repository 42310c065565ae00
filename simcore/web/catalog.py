"""The games that a page offers. Their files are read once, when the page is served or built."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property

from simcore.compiler.loading import built_in
from simcore.errors import InputError, canonical
from simcore.files import read_bytes
from simcore.model.rulebook import Rulebook
from simcore.model.system import System
from simcore.questions.request import Rules, Tables, laid_over
from simcore.results.exported import changed_tables, house_rules_text
from simcore.systems import (
    BUILT_IN,
    EXAMPLES,
    SystemName,
    is_file,
    is_python_file,
    load_system,
    shipped_text,
)
from simcore.tables import writers
from simcore.tables.house import HouseRules, house_rules_from_text
from simcore.version import __version__
from simcore.web import rule_file

CATALOG_FILE = "catalog.json"


@dataclass(frozen=True)
class Game:
    name: str
    #: What a command line calls it. Blank for a game that exists only as text.
    named: str = ""
    #: The text that a visitor starts from: house rules, or with `is_whole` the game itself.
    text: str = ""
    is_whole: bool = False
    #: A digest of its rules. A link with another digest was made under other rules.
    edition: str = ""
    #: The names of its settings, which tell them from whatever else an address has picked up.
    settings: tuple[str, ...] = ()
    #: The system, or in a site the path of its file.
    system: System | str | None = field(default=None, repr=False)

    @property
    def file_name(self) -> str:
        """The name under which a visitor's edits are downloaded."""
        name = re.sub(r"\W+", "-", self.name).removeprefix("my-")[:40]
        return f"my-{name if self.is_whole else 'rules'}.toml"

    @cached_property
    def written(self) -> Rulebook:
        """The rules as their author has them."""
        if self.is_whole:
            return self.rulebook_of(self.text)
        return built_in(load_system(self.system or self.named))

    def rulebook_of(self, text: str) -> Rulebook:
        house = house_rules_from_text(text, self.file_name)
        if self.is_whole:
            return built_in(load_system(house))
        return laid_over(self.written, [house], None) if rule_file.entries(text) else self.written

    @property
    def heading(self) -> str:
        """The first lines of a new file of house rules for it."""
        credit = self.written.system.credit
        comments = [f"House rules for {credit}.", *filter(None, [credit.notice])]
        return writers.house_rules_text(self.name, [], comments=comments)


Catalog = Mapping[str, Game]


def catalog_of(systems: Sequence[SystemName], rules: Rules, tables: Tables) -> Catalog:
    """These systems and then the shipped ones. The house rules go over the first."""
    catalog: dict[str, Game] = {}
    for place, given in enumerate([*systems, *BUILT_IN, *EXAMPLES]):
        game = _game(given)
        if not catalog and (book := laid_over(game.written, rules, tables)) is not game.written:
            text = house_rules_text(book, changed_tables(book))
            text = rule_file.stacked(game.text, text) if game.is_whole else text
            game = replace(game, text=text, named="" if game.is_whole else game.named)
        if game.name not in catalog:
            catalog[game.name] = game = replace(game, edition=_edition(game))
            if is_file(given):
                _ = game.written  # now, before the file can change
        elif place < len(systems):
            raise InputError(f"two of these systems are called {game.name}. Rename one.")
    return catalog


def _game(given: SystemName) -> Game:
    system = load_system(given)
    is_shipped = not (is_file(given) or isinstance(given, System | HouseRules))
    named = str(given) if is_file(given) else canonical(str(given)) * is_shipped
    game = Game(system.name, named, settings=tuple(setting.name for setting in system.settings))
    if isinstance(system.tables, HouseRules) and not (is_shipped and system.name in BUILT_IN):
        text = system.tables.text
        # A game with no name of its own has its file's, which the page does not keep.
        return replace(game, text=rule_file.with_name(text, system.name), is_whole=True)
    return replace(game, named=named or system.name, system=system)


def _edition(game: Game) -> str:
    source = shipped_text(game.name) if game.name in BUILT_IN else ""
    if is_python_file(game.named):
        sheets = [rule_file.sheet_of(table) for table in game.written.tables.values()]
        source = f"{read_bytes(game.named)!r}{sheets}"
    return hashlib.sha256(f"{__version__}{source}{game.text}".encode()).hexdigest()[:6]


def packed(catalog: Catalog) -> str:
    return json.dumps([asdict(game) for game in catalog.values()])


def unpacked(text: str) -> Catalog:
    games = (Game(**game | {"settings": tuple(game["settings"])}) for game in json.loads(text))
    return {game.name: game for game in games}
