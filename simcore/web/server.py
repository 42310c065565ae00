"""The page on this computer. It answers its own page only, and opens no file that a page names."""

import asyncio
import ctypes
import json
import logging
import socket
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from simcore.errors import InputError
from simcore.files import MAX_FILE_BYTES
from simcore.web.catalog import Catalog
from simcore.web.replies import PAGE, opening, reply

#: Room for the largest upload in base64, beside the largest work.
MAX_QUESTION_BYTES = 3 * MAX_FILE_BYTES
USUAL_PORTS = range(8501, 8601)
_HOST = "127.0.0.1"
#: Work whose page has hung up gets this many seconds to stop by itself, and is then interrupted.
_GRACE = 1.0


class _UnwantedError(BaseException):
    """Ends work whose page has hung up. Like Ctrl-C, no `except Exception` holds it."""


def serve(catalog: Catalog, port: int | None, opens_browser: bool) -> None:
    with _listening(port) as listener, suppress(KeyboardInterrupt):
        address = f"http://localhost:{listener.getsockname()[1]}/"
        print(f"The page is at {address} until you press Ctrl-C.", file=sys.stderr)
        if opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(
            application(catalog), log_level="error", timeout_graceful_shutdown=1
        )
        uvicorn.Server(config).run([listener])


def _listening(port: int | None) -> socket.socket:
    for each in [port] if port else USUAL_PORTS:
        try:
            listener = socket.create_server((_HOST, each))
        except OSError as error:
            why = str(error.strerror).partition(" (")[0]
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
    raise InputError(f"cannot listen on port {each}: {why}. Choose another with --port.")


def application(catalog: Catalog) -> Starlette:
    first = opening(catalog, "server")

    async def ask(request: Request) -> Response:
        size = request.headers.get("content-length", "")
        if not size.isdigit() or int(size) > MAX_QUESTION_BYTES:
            limit = f"The limit is {MAX_QUESTION_BYTES // 10**6} MB."
            return PlainTextResponse(f"That is too much to send. {limit}", 413)
        if request.headers.get("content-type") != "application/json":
            return PlainTextResponse("A question is JSON.", 415)
        question = (await request.body()).decode(errors="replace")
        return StreamingResponse(_lines(catalog, question), media_type="application/x-ndjson")

    routes = [
        Route("/ask", ask, methods=["POST"]),
        Route("/opening.json", lambda _: JSONResponse(first)),
        Mount("/", StaticFiles(directory=PAGE, html=True)),
    ]
    guards = [
        Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"]),
        Middleware(BaseHTTPMiddleware, dispatch=_own_page_only),
    ]
    return Starlette(routes=routes, middleware=guards)


async def _own_page_only(
    request: Request, respond: Callable[[Request], Awaitable[Response]]
) -> Response:
    origin = f"http://{request.headers['host']}"
    if request.headers.get("origin", origin) != origin:
        return PlainTextResponse("simcore app answers its own page only.", 403)
    response = await respond(request)
    response.headers["Cache-Control"] = "no-cache"
    if request.url.path.endswith(".js"):  # Windows can have another type on record.
        response.headers["Content-Type"] = "text/javascript"
    return response


async def _lines(catalog: Catalog, question: str) -> AsyncIterator[str]:
    """Lines of progress and then the reply, from a thread that is ended if the page hangs up."""
    loop, is_wanted = asyncio.get_running_loop(), True
    said: asyncio.Queue[dict[str, object]] = asyncio.Queue()

    def say(**line: object) -> None:
        if not is_wanted:
            raise _UnwantedError
        loop.call_soon_threadsafe(said.put_nowait, line)

    def work() -> None:
        with suppress(_UnwantedError):
            try:
                say(reply=reply(catalog, question, lambda share: say(progress=share)))
            except Exception as error:
                logging.getLogger(__name__).exception("the page's question failed")
                say(failure=f"{type(error).__name__}: {error}")

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    try:
        while "progress" in (line := await said.get()):
            yield json.dumps(line) + "\n"
        yield json.dumps(line) + "\n"
    finally:
        is_wanted = False
        loop.call_later(_GRACE, _interrupt, thread)


def _interrupt(thread: threading.Thread) -> None:
    if thread.is_alive() and thread.ident:
        raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
        raise_in(ctypes.c_ulong(thread.ident), ctypes.py_object(_UnwantedError))
