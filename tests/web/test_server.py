"""The local server answers its own page only, and reads nothing that a page names."""

import base64
import http.client
import json
import socket

import pytest

from benchmarks import browser
from simcore.web.server import MAX_QUESTION_BYTES
from tests.helpers import shell

pytestmark = pytest.mark.xdist_group("server")

WORK = {"system": "journeys", "settings": {}, "tables": {}}
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def port():
    port = browser.free_port()
    with browser.serving(port=port):
        yield port


def sent(port, path, question=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    body = None if question is None else json.dumps(question)
    connection.request("GET" if body is None else "POST", path, body, JSON | headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


def replied(port, question):
    return json.loads(sent(port, "/ask", question)[1].splitlines()[-1])["reply"]


def test_it_listens_on_loopback_alone(port):
    import psutil

    sockets = [c for child in psutil.Process().children() for c in child.net_connections()]
    assert [c.laddr.ip for c in sockets if c.laddr.port == port and not c.raddr] == ["127.0.0.1"]


def test_other_hosts_and_origins_are_refused(port):
    question = {"ask": "form", "work": WORK}
    assert sent(port, "/ask", question, Origin=f"http://127.0.0.1:{port}")[0] == 200
    assert sent(port, "/opening.json", Host="elsewhere.example")[0] == 400
    for origin in ("http://elsewhere.example", "null", f"http://127.0.0.1:{port + 1}"):
        assert sent(port, "/ask", question, Origin=origin)[0] == 403
    assert sent(port, "/ask", question, **{"Content-Type": "text/plain"})[0] == 415
    assert sent(port, "/ask", question, **{"Content-Length": f"{MAX_QUESTION_BYTES + 1}"})[0] == 413


def test_no_path_that_a_page_names_is_opened(port, tmp_path):
    (tmp_path / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    said = replied(port, {"ask": "plan", "work": WORK | {"system": str(tmp_path / "mine.py")}})
    assert "Unknown system" in said["problems"][0]["message"]
    assert not (tmp_path / "ran").exists()
    (tmp_path / "table.csv").write_text("roll,result\n1-6,On disk\n")
    data = base64.b64encode(b"roll,result\n1-6,Sent\n").decode()
    upload = {"ask": "upload", "work": WORK, "table": "new", "data": data}
    upload["name"] = str(tmp_path / "table.csv")
    assert replied(port, upload)["found"][0]["sheet"]["rows"][0]["result"] == "Sent"
    assert sent(port, "/../server.py")[0] == 404


@pytest.mark.parametrize("question", [[], {"ask": "plan"}, {"ask": "plan", "work": {"tables": 3}}])
def test_a_damaged_question_gets_a_message(port, question):
    assert "damaged" in replied(port, question)["problems"][0]["message"]


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = shell("app", "--no-browser", "--port", str(taken.getsockname()[1]))
    assert result.exit_code == 2
    assert "Choose another with --port" in result.stderr
