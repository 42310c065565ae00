"""What can I set and measure? Which tables and readings are in force?"""

from simcore.commands.house_rules import Rules, Tables
from simcore.commands.request import SystemName, request
from simcore.commands.result import Columns, Study, as_columns
from simcore.engine.fields import Computed, State
from simcore.engine.settings import written
from simcore.tables.draft import NO_DICE
from simcore.views.blocks import Block, Heading, Listing, Words


def describe(
    system: SystemName, *, rules: Rules = None, table: Tables = None, **settings: object
) -> "Description":
    """List a system's settings, metrics and tables, and what effects can name."""
    return Description(request("describe", system, settings, rules, table))


class Description(Study):
    def sections(self) -> dict[str, Listing]:
        rulebook, given = self.request.rulebook, self.request.scenario.given
        groups: dict[str, list[list[str]]] = {}
        for name, setting in rulebook.settings.items():
            value = given.get(name, rulebook.usual[name])
            row = [name, written(value), f"{setting.help} ({setting.allowed})"]
            groups.setdefault(f"Settings: {setting.group}", []).append(row)
        state = [
            [f.name, "yes" if f.name in rulebook.words.state else "no", f.help]
            for f in rulebook.fields.values()
            if f.help and isinstance(f, State | Computed)
        ]
        tables = [
            [
                name,
                str(t.dice or NO_DICE),
                f"{len(t.rows)} rows, "
                + (f"from {t.source}" if t.source in rulebook.sources else "built in"),
            ]
            for name, t in rulebook.tables.items()
        ]
        actions = [
            [name, " ".join((act.__doc__ or "").split())]
            for name, act in rulebook.system.actions.items()
        ]
        sections = {
            group: Listing(["setting", "value", "meaning"], rows, 3)
            for group, rows in groups.items()
        }
        sections["Metrics"] = Listing(["metric", "meaning"], list(rulebook.metrics.items()), 2)
        sections["Tables"] = Listing(["table", "dice", "in force"], tables, 3)
        sections["State that effects can read"] = Listing(
            ["state", "can change", "meaning"], state, 3
        )
        sections["Actions that effects can name"] = Listing(["action", "meaning"], actions, 2)
        return {title: listing for title, listing in sections.items() if listing.rows}

    def blocks(self) -> list[Block]:
        credit = self.request.rulebook.system.credit
        blocks: list[Block] = [Heading(self.request.subject), Words(f"{credit}. {credit.url}")]
        for title, listing in self.sections().items():
            blocks += [Heading(title), listing]
        return blocks

    def columns(self) -> Columns:
        rows = [
            [listing.header[0], row[0], row[1] if len(row) > 2 else "", row[-1]]
            for listing in self.sections().values()
            for row in listing.rows
        ]
        return as_columns(["kind", "name", "value", "help"], rows)
