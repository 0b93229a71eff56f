"""A site on localhost, for this machine's browser alone, whose pages follow the builds."""

import errno
import mimetypes
import os
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from secrets import token_hex
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from constellation_report.building.site_folder import FRONT_PAGE, SiteFolder
from constellation_report.errors import InputError
from constellation_report.report.scripts import script_hash
from constellation_report.resources import THEMES, templates

HOST = "127.0.0.1"
USUAL_PORT = 8000

_BUILD_ADDRESS = "/.build"
_NO_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>No page</title><body>
<p>There is no page at {path}. If a build is at work, it will appear when that ends.</p></html>"""


class Preview:
    """What is served: the site, and how its latest build went."""

    def __init__(self, site: SiteFolder) -> None:
        self.site = site
        self.show(())

    def show(self, problems: Iterable[InputError]) -> None:
        """Make every open page reload, and show these problems at its top."""
        self.problems = tuple(dict.fromkeys(map(str, problems)))
        self.build = token_hex(8)

    def live(self, page: str) -> str:
        """The page with the problems and the script that reloads it. No file holds either."""
        script = (THEMES / "preview" / "reload.js").read_text("utf-8")
        template = templates("preview").get_template("added.html")
        added = template.render(
            build=self.build, problems=self.problems, address=_BUILD_ADDRESS, script=script
        )
        allowed = f"connect-src 'self'; script-src {script_hash(script)} "
        page = re.sub(
            '(Content-Security-Policy" [^>]*?)script-src ', rf"\1{allowed}", page, count=1
        )
        return re.sub("<body[^>]*>", lambda body: body[0] + added, page, count=1)


@contextmanager
def serving(preview: Preview, port: int | None) -> Iterator[str]:
    """Serve it in the background, and give its address."""
    with _listening(preview, port) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{HOST}:{server.server_address[1]}/"
        finally:
            server.shutdown()


class _Server(ThreadingTCPServer):
    """Unlike `http.server`'s, it does not wait for a look-up of this machine's name."""

    daemon_threads = True
    # On Windows this would take a port that another program is listening on.
    allow_reuse_address = os.name != "nt"


def _listening(preview: Preview, port: int | None) -> _Server:
    try:
        return _Server((HOST, USUAL_PORT if port is None else port), partial(_Handler, preview))
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return _listening(preview, 0)
        raise InputError(
            f"port {port or USUAL_PORT} cannot be used: {error.strerror}.",
            "Choose another with --port.",
        ) from error


class _Handler(BaseHTTPRequestHandler):
    """Serves what builds wrote, and nothing else that lies in the site's folder."""

    def __init__(self, preview: Preview, *arguments: Any) -> None:
        self.preview = preview
        with suppress(ConnectionError):  # The browser has moved on.
            super().__init__(*arguments)

    def do_GET(self) -> None:
        # A web page could point a name of its own at this machine, and so read the reports.
        if self.headers.get("Host", "").partition(":")[0] not in (HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        if self.path == _BUILD_ADDRESS:
            self._reply(HTTPStatus.OK, "build.txt", self.preview.build.encode())
            return
        site = self.preview.site
        name = unquote(urlsplit(self.path).path).lstrip("/")
        if not name or name.endswith("/"):
            name += FRONT_PAGE
        with suppress(InputError, FileNotFoundError):
            files = site.files()
            if name in files:
                self._reply(HTTPStatus.OK, name, (site.path / name).read_bytes())
                return
            if f"{name}/{FRONT_PAGE}" in files:
                self._reply(HTTPStatus.FOUND, FRONT_PAGE, b"", Location=f"/{quote(name)}/")
                return
        self._reply(HTTPStatus.NOT_FOUND, FRONT_PAGE, _NO_PAGE.format(path=escape(name)).encode())

    def _reply(self, status: HTTPStatus, name: str, body: bytes, **more: str) -> None:
        if name.endswith(".html") and self._is_shown():
            body = self.preview.live(body.decode(errors="replace")).encode()
        self.send_response(status)
        headers = {
            "Content-Type": mimetypes.guess_type(name)[0] or "application/octet-stream",
            "Content-Length": str(len(body)),
            "Cache-Control": "no-store",
        }
        for header, value in (headers | more).items():
            self.send_header(header, value)
        self.end_headers()
        self.wfile.write(body)

    def _is_shown(self) -> bool:
        """A report that is being saved must be the file itself."""
        if purpose := self.headers.get("Sec-Fetch-Dest"):
            return purpose != "empty"
        return bool(self.preview.problems) or "text/html" in self.headers.get("Accept", "")

    def log_message(self, *arguments: Any) -> None:
        """The terminal is for the build's messages."""
