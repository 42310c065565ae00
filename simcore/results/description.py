"""What can I set and measure? Which tables and readings are in force?"""

from simcore.model.rulebook import Rulebook
from simcore.model.settings import written
from simcore.model.system import ARRIVED, Computed, State
from simcore.prose import listed
from simcore.render.blocks import DocumentBlock, Heading, Listing, sentences, when
from simcore.render.words import amount, is_journey
from simcore.results.result import Columns, Study, as_columns
from simcore.tables.table import NO_DICE


class Description(Study):
    def sections(self) -> dict[str, Listing]:
        rulebook, chosen = self.request.rulebook, self.request.scenario.chosen
        groups: dict[str, list[list[str]]] = {}
        for name, setting in rulebook.settings.items():
            row = [
                name,
                written(chosen[name]),
                f"{setting.help} ({setting.allowed})" if setting.help else setting.allowed,
            ]
            groups.setdefault(f"Settings: {setting.group}", []).append(row)
        state = [
            [f.name, "yes" if isinstance(f, State) and not f.fixed else "no", _meaning(f)]
            for f in rulebook.fields.values()
            if f.help and isinstance(f, State | Computed)
        ]
        tables = [
            [name, str(t.dice or NO_DICE), f"{amount(len(t.rows), 'rows')}{columns}, {origin}"]
            for name, t in rulebook.tables.items()
            for origin in [_origin(rulebook, t.source)]
            for columns in [f" with {listed(t.columns)}" * bool(t.columns)]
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
        fates = [[name, f"they {words}"] for name, words in rulebook.system.fates.items()]
        sections["Fates: the ways never to arrive"] = Listing(["fate", "meaning"], fates, 2)
        sections["What each option gives"] = Listing(["option", "gives"], _option_rows(rulebook), 2)
        sections["Tables"] = Listing(["table", "dice", "in force"], tables, 3)
        sections["State and formulas"] = Listing(["state", "can change", "meaning"], state, 3)
        sections["Rules, which effects can play as actions"] = Listing(
            ["action", "meaning"], actions, 2
        )
        return {title: listing for title, listing in sections.items() if listing.rows}

    def verdict(self) -> str:
        credit = self.request.rulebook.system.credit
        return sentences(
            f"{credit}.", credit.url * (credit.url not in credit.notice), credit.notice
        )

    def body(self) -> list[DocumentBlock]:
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


def _meaning(field: State | Computed) -> str:
    """With what it holds, if that is not one whole number."""
    holds = when(field.per_traveller, "one for each traveller")
    if isinstance(field, State):
        holds += [listed(field.options.words, "or")] if field.options else []
        holds += when(field.decimals, "may have decimals")
    return f"{field.help} ({'; '.join(holds)})" if holds else field.help


def _option_rows(rulebook: Rulebook) -> list[list[str]]:
    return [
        [f"{name}={word}", ", ".join(f"{part} {written(value)}" for part, value in values.items())]
        for name, options in rulebook.options.items()
        for word, values in options.values.items()
        if values
    ]


def _origin(rulebook: Rulebook, source: str) -> str:
    if rulebook.system.is_tested and source not in rulebook.sources:
        return "built in"
    return f"from {source}" if source else "the game's own"
