"""The local server. It answers only on loopback, and only to a request that has the secret of its address."""

import asyncio
import base64
import hashlib
import secrets
import shutil
import signal
import socket
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ordinate.app.actions import RefusedError, act
from ordinate.app.uploads import Uploads
from ordinate.app.views import screen
from ordinate.app.workspace import EXPECTED, Workspace
from ordinate.messages import InputError

_POLICY = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; "
_HEADERS = {
    "Content-Security-Policy": _POLICY
    + "script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STATIC = {"": "text/html", "app.css": "text/css", "app.js": "text/javascript", "stage.js": "text/javascript"}
_SINGLE_FILES = ("results.pptx", "results.xlsx", "results.html", "results.sav")
_IN_THE_FOLDER = ("map.png", "map.svg", "model.npz", "plan.toml", "new_rows.csv", "results.zip")
_LONGEST_REQUEST = 1_000_000


class Guard:
    """Another site can make a browser call a local port, or give its own name that address. Both are refused here."""

    def __init__(self, app: ASGIApp, secret: str, port: int) -> None:
        self.app, self.secret, self.hosts = app, secret, (f"127.0.0.1:{port}", f"localhost:{port}")
        self.ticket = secrets.token_urlsafe(32)
        """It leads to the secret once. Other users of the machine can read what a browser was started with."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            for name, value in _HEADERS.items() if message["type"] == "http.response.start" else ():
                MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        return await self._answerer(scope)(scope, receive, send_with_headers)

    def _answerer(self, scope: Scope) -> ASGIApp:
        headers, given = Headers(scope=scope), scope["path"][1:].partition("/")[0].encode()
        host = headers.get("host")
        if host in self.hosts and headers.get("origin", f"http://{host}") == f"http://{host}":
            if secrets.compare_digest(given, self.secret.encode()):
                return self.app
            if self.ticket and secrets.compare_digest(given, self.ticket.encode()):
                self.ticket = ""
                return RedirectResponse(f"/{self.secret}/")
        return PlainTextResponse("Open the address that `ordinate app` printed.", 403)


class Window:
    """The routes of one workspace."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.uploads = Uploads()
        self.workspace = Workspace(self.uploads.folder)
        self.workspace.choose(paths, {})

    def application(self, secret: str) -> Starlette:
        @asynccontextmanager
        async def lifespan(_: Starlette) -> AsyncIterator[None]:
            yield
            self.uploads.remove()

        routes = [
            Route("/state", self.state),
            Route("/act", self.act, methods=["POST"]),
            Route("/upload/{batch:int}", self.upload, methods=["PUT"]),
            Route("/report", self.report),
            Route("/download/{name}", self.download),
            *(Route(f"/{name}", self.static) for name in _STATIC),
        ]
        return Starlette(routes=[Mount(f"/{secret}", routes=routes)], lifespan=lifespan)

    def static(self, request: Request) -> Response:
        name = request.url.path.rpartition("/")[2]
        return Response((files("ordinate.app") / "web" / (name or "index.html")).read_bytes(), media_type=_STATIC[name])

    def state(self, request: Request) -> Response:
        """If the page is up to date, wait a little for a change, so that it hears of one at once."""
        workspace, asked = self.workspace, request.query_params
        if asked.get("version") == str(workspace.version):
            workspace.wait(workspace.version, 0.25 if workspace.worker.current else 1)
        # The job is read first, so that a page which hears that all work is done also gets what came of it.
        job, version, result = workspace.worker.current, workspace.version, workspace.result
        state: dict[str, Any] = {"version": version, "busy": job and {"task": job.task, "share": job.share}}
        state["report"] = result and {"number": result.number, "isCurrent": workspace.has_map}
        state["landing"] = workspace.landing
        return JSONResponse(
            state | ({} if asked.get("version") == str(version) else {"parts": screen(workspace, asked)})
        )

    async def act(self, request: Request) -> Response:
        try:
            if int(request.headers.get("content-length", _LONGEST_REQUEST)) >= _LONGEST_REQUEST:
                raise RefusedError
            act(self.workspace, self.uploads, await request.json())
        except EXPECTED as error:
            self.workspace.fail(error)
        except (RefusedError, ValueError, TypeError, AttributeError):
            return PlainTextResponse("The app does not know this request.", 400)
        return Response(status_code=204)

    async def upload(self, request: Request) -> Response:
        name, length = request.query_params.get("name", ""), int(request.headers.get("content-length", 0))
        try:
            await self.uploads.receive(request.path_params["batch"], name, request.stream(), length)
        except ClientDisconnect:
            return Response(status_code=400)
        except EXPECTED as error:
            self.workspace.fail(error)
            return Response(status_code=413 if isinstance(error, InputError) else 400)
        return Response(status_code=204)

    def report(self, request: Request) -> Response:
        """Only the report's own script may run, which is its last, and known by its hash."""
        if (result := self.workspace.result) is None:
            return PlainTextResponse("There is no result yet.", 404)
        script = result.page.rpartition("<script>")[2].partition("</script>")[0]
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        policy = _POLICY + f"script-src 'sha256-{digest}'; style-src 'unsafe-inline'; frame-ancestors 'self'"
        return HTMLResponse(result.page, headers={"Content-Security-Policy": policy})

    async def download(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in (*_SINGLE_FILES, *_IN_THE_FOLDER):
            return PlainTextResponse("There is no such result.", 404)
        try:
            written = await asyncio.wrap_future(
                self.workspace.export(Path(name).suffix * (name in _SINGLE_FILES)).outcome
            )
            if written is None:
                return Response(status_code=409)  # The user has cancelled it.
            path = written if name in _SINGLE_FILES else written / name
            if name == "results.zip":
                path = Path(await run_in_threadpool(shutil.make_archive, str(written), "zip", written))
            if not path.exists():
                raise InputError(f"This study has no {name}.")
        except Exception as error:
            self.workspace.fail(error)
            return Response(status_code=409)
        return FileResponse(path, filename=name, background=BackgroundTask(shutil.rmtree, written.parent, True))


def serve(paths: Sequence[str] = (), port: int = 0, browser: bool = True) -> None:
    """Print the address, and answer until Ctrl-C. Port 0 is any that is free."""
    with socket.create_server(("127.0.0.1", port)) as listener:
        port, secret = listener.getsockname()[1], secrets.token_urlsafe(24)
        window = Window([Path(path).expanduser().absolute() for path in paths])
        try:
            guard = Guard(window.application(secret), secret, port)
            settings: dict[str, Any] = {"ws": "none", "proxy_headers": False, "server_header": False}
            server = uvicorn.Server(uvicorn.Config(guard, log_level="error", timeout_graceful_shutdown=2, **settings))
            print(f"ordinate is at http://127.0.0.1:{port}/{secret}/ until you press Ctrl-C.", flush=True)
            with suppress(AttributeError):  # Windows sends no signal when a terminal is closed.
                signal.signal(signal.SIGHUP, server.handle_exit)
            if browser:
                threading.Thread(
                    target=webbrowser.open, args=[f"http://127.0.0.1:{port}/{guard.ticket}"], daemon=True
                ).start()
            server.run([listener])
        finally:
            window.uploads.remove()
