"""The page from `simcore app` or from a built site, and a browser. The tests use these too."""

import shutil
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager

from simcore.web.site import static_host

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NPM = shutil.which("npm")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(*words, port=None):
    port = port or free_port()
    command = [sys.executable, "-m", "simcore", "app", *words, "--no-browser", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = server.stderr.readline()
            assert f":{port}/" in said, said + server.stderr.read()
            threading.Thread(target=sys.stderr.writelines, args=[server.stderr]).start()
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()
            server.wait()


def build_site(folder, *words):
    command = [sys.executable, "-m", "simcore", "site", *words, "--out", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@contextmanager
def hosting(folder):
    """A plain static host, on which the folder is not at the root."""
    with static_host(folder.parent) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{host.server_port}/{folder.name}/"
        finally:
            host.shutdown()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
