"""The parts of the page that show results. Whatever a user wrote is escaped."""

from functools import cache

import jinja2

from simcore.prose import spaced, titled
from simcore.render.html import templates_in
from simcore.tables.escaping import printable


@cache
def _templates() -> jinja2.Environment:
    templates = templates_in("simcore.web")
    templates.undefined = jinja2.StrictUndefined
    templates.filters["label"] = lambda name: titled(spaced(name))
    return templates


def template(name: str) -> jinja2.Template:
    return _templates().get_template(f"{name}.html")


def rendered(name: str, /, **values: object) -> str:
    return printable(template(name).render(values)).strip()
