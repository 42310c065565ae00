"""Blocks as Markdown, to paste into a post."""

from collections.abc import Iterable

from simcore.render.blocks import Bars, Block, Heading, Lines, Listing, Words
from simcore.tables.escaping import for_markdown
from simcore.tables.writers import markdown_table


def markdown_text(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_written, blocks))


def _written(block: Block) -> str:
    match block:
        case Heading(text):
            return f"**{for_markdown(text)}**\n"
        case Words(text, quiet):
            return f"*{for_markdown(text)}*\n" if quiet else f"{for_markdown(text)}\n"
        case Lines(title, lines):
            items = "".join(f"- {for_markdown(line)}\n" for line in lines)
            return f"**{for_markdown(title)}**\n\n{items}"
        case Bars(title, bars):
            return markdown_table([title, "chance"], [(bar[0], bar[2]) for bar in bars], 0)
        case Listing(header, rows, left):
            return markdown_table(header, rows, left)
