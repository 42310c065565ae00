"""The games that a page offers. They are read once, so a file that is saved later changes none."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

from simcore.answers.exported import changed_tables, exported, house_rules_text
from simcore.engine.loading import built_in
from simcore.engine.rulebook import Rulebook
from simcore.engine.system import System
from simcore.files import PathLike, read_bytes
from simcore.questions.house_rules import Rules, Tables, laid_over
from simcore.systems import BUILT_IN, is_python_file, load_system
from simcore.version import __version__

SHELF_FILE = "shelf.json"


@dataclass(frozen=True)
class Game:
    name: str
    group: str
    #: How a command line names it.
    named: str
    #: The text that a visitor starts from: house rules, or with `is_whole` the game itself.
    text: str = ""
    is_whole: bool = False
    #: A digest of its rules, which tells a link that was made under others.
    edition: str = ""
    system: System | None = field(default=None, repr=False)

    @cached_property
    def written(self) -> Rulebook:
        """The rules as their author has them."""
        return built_in(self.system or load_system(self.named))


Shelf = Mapping[str, Game]


def shelf_of(systems: Sequence[System | PathLike], rules: Rules, tables: Tables) -> Shelf:
    """These systems, the first with the house rules, and then those that we ship."""
    shelf: dict[str, Game] = {}
    for given in [*systems, *BUILT_IN]:
        system = load_system(given)
        if system.name not in shelf:
            game = Game(system.name, "Games", system.name, system=system)
            if is_python_file(given):
                game = replace(game, named=str(given))
            book = game.written if shelf else laid_over(game.written, rules, tables)
            if book is not game.written:
                game = replace(game, text=house_rules_text(book, changed_tables(book)))
            shelf[game.name] = replace(game, edition=_edition(game))
            _ = shelf[game.name].written
    return shelf


def _edition(game: Game) -> str:
    code = read_bytes(game.named) if is_python_file(game.named) else b""
    text = __version__ + game.text + exported(game.written, None, "toml")
    return hashlib.sha256(code + text.encode()).hexdigest()[:6]


def packed(shelf: Shelf) -> str:
    names = [f.name for f in fields(Game) if f.name != "system"]
    return json.dumps([{name: getattr(game, name) for name in names} for game in shelf.values()])


def unpacked(text: str) -> Shelf:
    return {game["name"]: Game(**game) for game in json.loads(text)}
