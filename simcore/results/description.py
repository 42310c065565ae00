"""What can I set and measure? Which tables and readings are in force?"""

from simcore.model.settings import written
from simcore.model.system import ARRIVED, Computed, State
from simcore.render.blocks import Block, Heading, Listing
from simcore.render.words import is_journey
from simcore.results.result import Columns, Study, as_columns
from simcore.tables.table import NO_DICE


class Description(Study):
    def sections(self) -> dict[str, Listing]:
        rulebook, chosen = self.request.rulebook, self.request.scenario.chosen
        groups: dict[str, list[list[str]]] = {}
        for name, setting in rulebook.settings.items():
            row = [name, written(chosen[name]), f"{setting.help} ({setting.allowed})"]
            groups.setdefault(f"Settings: {setting.group}", []).append(row)
        state = [
            [f.name, "yes" if isinstance(f, State) and not f.fixed else "no", f.help]
            for f in rulebook.fields.values()
            if f.help and isinstance(f, State | Computed)
        ]
        tables = [
            [name, str(t.dice or NO_DICE), f"{len(t.rows)} rows, {origin}"]
            for name, t in rulebook.tables.items()
            for origin in [f"from {t.source}" if t.source in rulebook.sources else "built in"]
        ]
        actions = [
            [name, " ".join((act.__doc__ or "").split())]
            for name, act in rulebook.system.actions.items()
        ]
        actions += [[rule.heading, rule.help] for rule in rulebook.system.rules.values()]
        sections = {
            group: Listing(["setting", "value", "meaning"], rows, 3)
            for group, rows in groups.items()
        }
        metrics = [m for m in rulebook.metrics.items() if m[0] != ARRIVED or is_journey(rulebook)]
        sections["Metrics"] = Listing(["metric", "meaning"], metrics, 2)
        sections["Tables"] = Listing(["table", "dice", "in force"], tables, 3)
        sections["State and formulas"] = Listing(["state", "can change", "meaning"], state, 3)
        sections["Rules, which effects can play as actions"] = Listing(
            ["action", "meaning"], actions, 2
        )
        return {title: listing for title, listing in sections.items() if listing.rows}

    def verdict(self) -> str:
        credit = self.request.rulebook.system.credit
        return f"{credit}. {credit.url}"

    def body(self) -> list[Block]:
        return [
            block for title, rows in self.sections().items() for block in (Heading(title), rows)
        ]

    def columns(self) -> Columns:
        rows = [
            [listing.header[0], row[0], row[1] if len(row) > 2 else "", row[-1]]
            for listing in self.sections().values()
            for row in listing.rows
        ]
        return as_columns(["kind", "name", "value", "help"], rows)
