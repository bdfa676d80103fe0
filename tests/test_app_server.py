"""Whom the app's server answers, what a request can name, and what it leaves behind."""

import asyncio
import http.client
import json
import signal
import stat
from urllib.parse import quote, urlsplit

import pytest
from running_app import running_app

from ordinate import InputError, datasets
from ordinate.app import uploads
from ordinate.app.server import Guard
from ordinate.app.worker import Job
from ordinate.study.options.plan import OPTIONS


class Client:
    def __init__(self, address, temporary):
        self.url, self.temporary = urlsplit(address), temporary

    def ask(self, method, target, body=None, **headers):
        connection = http.client.HTTPConnection(self.url.hostname, self.url.port, timeout=600)
        connection.request(method, target if target.startswith("/") else self.url.path + target, body, headers)
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        connection.close()
        return response

    def act(self, **request):
        return self.ask("POST", "act", json.dumps(request)).status

    def state(self):
        """The state once no work is left."""
        version = ""
        while (state := json.loads(self.ask("GET", f"state?version={version}").text))["busy"]:
            version = state["version"]
        return json.loads(self.ask("GET", "state").text)


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    temporary = tmp_path_factory.mktemp("app")
    with running_app(temporary, datasets.path("housetasks")) as (_, address):
        (client := Client(address, temporary)).state()
        yield client


ROUTES = [("GET", name) for name in ("", "app.js", "state", "report", "download/plan.toml")]


@pytest.mark.parametrize(("method", "route"), [*ROUTES, ("POST", "act"), ("PUT", "upload/1?name=a.csv")])
def test_a_request_needs_the_secret_and_our_own_host_and_origin(client, method, route):
    body, origin = '{"action": "redo"}' if method != "GET" else None, f"http://{client.url.netloc}"
    assert client.url.hostname == "127.0.0.1"
    assert client.ask(method, f"/{route}", body).status == 403
    assert client.ask(method, f"{client.url.path[:-2]}/{route}", body).status == 403
    assert client.ask(method, route, body, Host=f"example.invalid:{client.url.port}").status == 403
    for other in ("http://example.invalid", "null", "http://127.0.0.1:1"):
        assert client.ask(method, route, body, Origin=other).status == 403
    assert client.ask(method, route, body, Origin=origin).status in (200, 204)


def test_the_browser_is_started_with_a_ticket_that_works_once():
    guard, statuses = Guard(None, "secret", 80), []
    scope = {"type": "http", "path": f"/{guard.ticket}", "headers": [(b"host", b"127.0.0.1:80")]}

    async def send(message):
        statuses.append(message.get("status"))

    for _ in range(2):
        asyncio.run(guard(scope, None, send))
    assert [*filter(None, statuses)] == [307, 403]


@pytest.mark.parametrize("route", ["", "report"])
def test_only_our_own_scripts_may_run(client, route):
    policy = dict(
        part.split(maxsplit=1) for part in client.ask("GET", route).headers["Content-Security-Policy"].split(";")
    )
    assert policy["default-src"] == "'none'"
    assert policy["script-src"] == "'self'" if not route else policy["script-src"].startswith("'sha256-")


@pytest.mark.parametrize("name", [name for name, option in OPTIONS.items() if option.type.is_private])
def test_a_page_cannot_name_a_path_or_an_address(client, name):
    for action in ("set", "add"):
        assert client.act(action=action, name=name, value=str(datasets.path("housetasks"))) == 400


@pytest.mark.parametrize("name", ["metadata", "new_rows"])
def test_nor_can_a_plan_that_it_sends(client, name):
    plan, batch = f"version = 1\n{name} = {json.dumps(str(datasets.path('housetasks')))}\n", len(name) + 10
    client.ask("PUT", f"upload/{batch}?name=plan.toml", plan)
    client.act(action="open", name="table", batch=batch)
    assert "holds no path" in client.state()["parts"]["alerts"]


def test_only_results_can_be_downloaded(client):
    for name in ("rows.csv", "..%2F..%2Fsmoke.csv", "results.exe"):
        assert client.ask("GET", f"download/{name}").status == 404


@pytest.mark.parametrize(
    ("batch", "name"), list(enumerate(["../../out.csv", "/out.csv", "..\\..\\out.csv", ".."], 100))
)
def test_an_upload_stays_in_the_private_folder(client, batch, name):
    assert client.ask("PUT", f"upload/{batch}?name={quote(name)}", "a,b\n").status == 204
    [folder] = client.temporary.glob("ordinate-app-*")
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert [path.read_text() for path in (folder / str(batch)).iterdir()] == ["a,b\n"]


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(client):
    assert (
        client.ask("PUT", "upload/200?name=huge.csv", **{"Content-Length": str(uploads.MOST_BYTES + 1)}).status == 413
    )
    assert "limit of 2 GB" in client.state()["parts"]["alerts"]


def test_an_upload_that_hides_its_length_is_stopped_at_the_limit(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(uploads, "MOST_BYTES", 25)

    async def blocks():
        while True:
            yield b"0123456789"

    with pytest.raises(InputError, match="endless"):
        asyncio.run(uploads.Uploads().receive(1, "endless.csv", blocks()))
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.csv")) == 0


def test_a_refused_download_costs_no_step_of_undo_and_its_message_goes(client):
    client.act(action="example", name="chores")
    for title in ("First", "Second"):
        client.act(action="set", name="title", value=title)
        client.state()
        assert client.ask("GET", "download/new_rows.csv").status == 409
    client.act(action="undo")
    client.state()
    assert client.ask("GET", "download/new_rows.csv").status == 409
    assert "has no new_rows.csv" in client.state()["parts"]["alerts"]
    assert 'title = "First"' in client.ask("GET", "download/plan.toml").text
    assert not client.state()["parts"]["alerts"].strip()


def test_a_question_with_one_way_out_is_shown_once_and_a_long_name_stays_whole(client):
    name = "Satisfaction of our customers in the northern region_January 15, 2026_10.23.csv"
    client.ask("PUT", f"upload/300?name={quote(name)}", "a,b\n" + "x,u\ny,v\nx,v\n" * 9)
    client.ask("PUT", "upload/300?name=later.csv", "a,b,c\n" + "x,u,p\ny,v,q\ny,u,q\n" * 9)
    client.act(action="open", name="table", batch=300)
    parts = client.state()["parts"]
    assert (parts["alerts"].count("Keep it, with gaps"), "<button" in parts["alerts"]) == (1, True)
    assert name in parts["steps"]


def test_a_wave_needs_a_name_of_its_own(client):
    client.act(action="example", name="chores")
    client.state()
    client.ask("PUT", "upload/301?name=housetasks.csv", datasets.path("housetasks").read_bytes())
    client.act(action="open", name="waves", batch=301)
    assert "is open already" in client.state()["parts"]["alerts"]


def test_a_step_of_unknown_length_does_not_hide_how_far_the_whole_has_come():
    job = Job(print, "Testing")
    for share, shown in [(0.4, ("Resampling", 0.4)), (1, ("Imputing", None))]:
        job.report("Resampling", share)
        job.report("Imputing")
        assert (job.task, job.share) == shown


@pytest.mark.parametrize("body", ["", "[]", '{"action": "set"}', '{"action": "role", "columns": 1}'])
def test_a_request_that_no_page_of_ours_makes_is_refused(client, body):
    assert client.ask("POST", "act", body).status == 400


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_uploads_go_when_it_stops(tmp_path, stop):
    with running_app(tmp_path) as (process, address):
        Client(address, tmp_path).ask("PUT", "upload/1?name=private.csv", "a,b\n")
        assert [*tmp_path.rglob("private.csv")]
        process.send_signal(stop)
        process.wait(600)
    assert not [*tmp_path.iterdir()]
