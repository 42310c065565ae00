"""The rules in force, as the text of a file to edit."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from simcore.compiler.loading import built_in
from simcore.errors import InputError, canonical, pick
from simcore.model.rulebook import Rulebook
from simcore.model.settings import plain
from simcore.tables import writers
from simcore.tables.table import Table

#: The key for which an entry's short form stands.
SHORT_FOR = {
    "settings": "default", "choices": "default", "state": "start", "formulas": "value",
    "metrics": "value", "tallies": "help",
}  # fmt: skip


def exported(rulebook: Rulebook, name: str | None, kind: str) -> str:
    """A house-rule file, or one table as toml, csv or markdown."""
    if not name and kind != "toml":
        raise InputError(
            f"a {kind} file holds one table. Name one of: {', '.join(rulebook.tables)}. "
            "For all of them, export to .xlsx or .toml."
        )
    if not name:
        return house_rules_text(rulebook, rulebook.tables.values(), every_rule=True)
    one = rulebook.tables[pick("table", name, rulebook.tables)]
    if kind == "toml":
        return house_rules_text(rulebook, [one])
    old = built_in(rulebook.system).tables.get(one.name)
    return writers.table_csv(one, old) if kind == "csv" else writers.table_markdown(one, old)


def exported_workbook(rulebook: Rulebook, name: str | None) -> bytes:
    """Every table, or the one named, with the rest of the house rules in force."""
    names = [pick("table", name, rulebook.tables)] if name else rulebook.tables
    tables = [rulebook.tables[name] for name in names]
    rest = house_rules_text(rulebook, [])
    return writers.workbook_bytes(rest, tables, built_in(rulebook.system).tables)


def changed_tables(rulebook: Rulebook) -> list[Table]:
    shipped = built_in(rulebook.system).tables
    return [table for name, table in rulebook.tables.items() if table != shipped.get(name)]


def house_rules_text(
    rulebook: Rulebook,
    tables: Iterable[Table],
    comments: Sequence[str] = (),
    every_rule: bool = False,
    choices: Mapping[str, str] | None = None,
) -> str:
    """With all that house rules have declared or changed, and new policies for `choices`."""
    system, shipped = rulebook.system, built_in(rulebook.system)
    declared = _declared(rulebook)
    tallies = list(rulebook.tallies)
    if described := declared.pop("tallies", None):
        declared["tallies"] = dict.fromkeys(tallies, "a tally") | described
    declared["settings"] |= {
        name: declared["settings"].get(name, {}) | {"default": plain(value)}
        if declared["settings"].get(name, {}).keys() - {"default"}
        else plain(value)
        for name, value in rulebook.defaults.items()
    }
    for name, policy in (choices or {}).items():
        declared_choices = declared.setdefault("choices", {})
        key = next(
            (key for key in declared_choices if canonical(key.partition("(")[0]) == name), name
        )
        more = {
            part: value
            for part, value in declared_choices.get(key, {}).items()
            if part != "default"
        }
        declared_choices[key] = more | {"default": policy} if more else policy
        declared["settings"].pop(name, None)
    rules = {
        rule.heading: rule.text.words
        for name, rule in system.rules.items()
        if every_rule or rule != shipped.system.rules.get(name)
    }
    return writers.house_rules_text(
        system.name,
        tables,
        {"tallies": tallies, **declared},
        rules,
        [*comments, f"After {system.credit}.", *filter(None, [system.credit.notice])],
        shipped.tables,
    )


def _declared(rulebook: Rulebook) -> dict[str, Any]:
    """The sections of the house rules as one file, in which a later entry amends an earlier."""
    merged: dict[str, Any] = {"settings": {}}
    for house in rulebook.layers:
        for part, body in {**house.sections, "settings": house.settings}.items():
            if part in SHORT_FOR and isinstance(body, dict):
                section = merged.setdefault(part, {})
                for key, entry in body.items():
                    name = canonical(key) if "(" not in key else key
                    entry = entry if isinstance(entry, dict) else {SHORT_FOR[part]: entry}
                    rivals = [k for k in section if k.partition("(")[0] == name.partition("(")[0]]
                    name = max([name, *rivals], key=len)
                    section[name] = {
                        k: v for rival in rivals for k, v in section.pop(rival).items()
                    } | entry
            elif part not in ("rules", "name"):
                is_listing = part in ("readings", "refusals", "assumptions", "fates")
                merged[part] = merged.get(part, {}) | body if is_listing else body
    return merged
