"""A command's declaration, which Python, the command line, experiments and the page all read."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from inspect import Parameter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from simcore.commands import MODULES, NAMES
from simcore.errors import pick
from simcore.questions.options import SETTINGS, Option

if TYPE_CHECKING:
    from simcore.questions.request import Given

R = TypeVar("R")


@dataclass(frozen=True)
class Document(Generic[R]):
    """A result that is a file's whole text, and has no other format."""

    text: Callable[[R], str]
    #: If it is not for reading on a screen, the refusal to print it there.
    not_on_screen: str = ""


@dataclass(frozen=True)
class Command(Generic[R]):
    options: Sequence[Option[Any]]
    #: The options by which the command line prints, saves and charts the result.
    output: Sequence[Option[Any]]
    work: "Callable[[Given], R]"
    #: For a command that writes its own `out`: what the command line prints if there is none.
    document: Document[R] | None = None

    @property
    def name(self) -> str:
        return self.work.__name__

    @property
    def question(self) -> str:
        """The question that it answers, which is the first line of its docstring."""
        return str(self.work.__doc__).splitlines()[0]

    def ask(
        self,
        options: Mapping[str, object],
        settings: Mapping[str, object],
        ambiguous: Collection[str] = (),
    ) -> R:
        """Its result. A keyword in `ambiguous` is a setting, if the game has one of that name."""
        from simcore.questions.request import Given

        given = Given(self.name, options, settings, [o.name for o in (*self.options, *self.output)])
        return self.work(given.settings_first(ambiguous) if ambiguous else given)

    def as_function(self) -> Callable[..., R]:
        named = sorted((o for o in self.options if o != SETTINGS), key=lambda o: not o.is_argument)
        rest = [Parameter("settings", Parameter.VAR_KEYWORD)] if SETTINGS in self.options else []
        signature = inspect.Signature([*map(_parameter, named), *rest])

        def function(*arguments: object, **keywords: object) -> R:
            # `seed_` is the option, for a system that has a setting called `seed`.
            escaped = {
                o.name: keywords.pop(f"{o.name}_") for o in named if f"{o.name}_" in keywords
            }
            # A keyword that repeats an argument, as `system` can, is a setting.
            again = {o.name for o in named[: len(arguments)] if rest} & keywords.keys()
            settings = {name: keywords.pop(name) for name in again}
            options = signature.bind(*arguments, **keywords).arguments
            settings |= options.pop("settings", {})
            settings |= {name: options.pop(name) for name in escaped if name in options}
            ambiguous = keywords.keys() - escaped.keys() - {"system"} if rest else ()
            return self.ask(options | escaped, settings, ambiguous)

        helps = "\n".join(f"{option.name}: {option.help}" for option in self.options)
        function.__doc__ = f"{inspect.getdoc(self.work)}\n\n{helps}"
        function.__name__ = function.__qualname__ = self.name
        function.__module__ = self.work.__module__
        vars(function)["__signature__"] = signature
        return function


def _parameter(option: Option[Any]) -> Parameter:
    kind = Parameter.POSITIONAL_OR_KEYWORD if option.is_argument else Parameter.KEYWORD_ONLY
    return Parameter(
        option.name, kind, default=Parameter.empty if option.is_required else option.default
    )


_DECLARED: dict[str, Command[Any]] = {}


def command(
    *options: Option[Any], output: Sequence[Option[Any]] = (), document: Document[Any] | None = None
) -> "Callable[[Callable[[Given], R]], Callable[..., R]]":
    """Declare a command. The function becomes the one that users call, with these options."""

    def declare(work: "Callable[[Given], R]") -> Callable[..., R]:
        _DECLARED[work.__name__] = made = Command(options, output, work, document)
        return made.as_function()

    return declare


def declared(name: str) -> Command[Any]:
    name = pick("command", name, NAMES)
    import_module(f"simcore.commands.{MODULES[name]}")
    return _DECLARED[name]
