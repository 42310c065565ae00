"""Blocks as HTML: a fragment for a notebook or the app, or a whole page."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import jinja2

from simcore.render.blocks import DocumentBlock
from simcore.tables.escaping import printable


@dataclass(frozen=True)
class Picture:
    svg: bytes
    description: str

    @property
    def address(self) -> str:
        return f"data:image/svg+xml;base64,{base64.b64encode(self.svg).decode()}"


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[DocumentBlock] = ()
    pictures: Sequence[Picture] = ()
    #: Shut until it is clicked, and left out in print.
    folded: bool = False


@cache
def templates_in(package: str) -> jinja2.Environment:
    """They escape whatever they are given."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(package),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda block: type(block).__name__
    return templates


def html_fragment(blocks: Sequence[DocumentBlock]) -> str:
    return printable(
        templates_in("simcore.render").get_template("fragment.html").render(blocks=blocks)
    )


def html_page(title: str, sections: Sequence[Section], command: str, footer: str) -> str:
    page = templates_in("simcore.render").get_template("page.html")
    return printable(page.render(title=title, sections=sections, command=command, footer=footer))
