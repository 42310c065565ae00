"""Putting the page's questions to the engine, with no browser."""

import base64
import json

from simcore.web.replies import reply


def work_on(system="journeys", **parts):
    return {"system": system, "settings": {}, "tables": {}} | parts


def asked(catalog, ask, work=(), **options):
    question = {"ask": ask, "work": work_on(**dict(work)), **options}
    return reply(catalog, json.dumps(question), lambda _: None)


def uploaded(catalog, text, **work):
    data = base64.b64encode(text.encode()).decode()
    return asked(catalog, "upload", work, name="a.toml", data=data)
