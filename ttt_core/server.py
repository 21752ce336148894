"""Who may reach the dashboard, and what a browser may do there."""

import hmac
import logging
import os
import secrets
import socket
import time
import traceback
from collections.abc import Mapping
from urllib.parse import parse_qs, urlsplit

from starlette.datastructures import URL, MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
WILDCARDS = ("0.0.0.0", "::")
SIGN_IN = "/sign-in"
FOR_VISITORS = "application/octet-stream; for=visitors"
"""The media type of a download that was offered to a visitor. Any other needs the cookie."""
BROWSER_COOKIE = "ttt-browser"
"""Tells browsers apart, so that what a visitor saves is still theirs after signing in. It opens nothing."""
_TICKET_SECONDS = 120
_START_SCRIPT = (
    "'sha256-THxz9J9+wf7rhwR2YkXJoSZ13UCmYyC+3lNDv2+8ugA='"  # the one line inline in Streamlit's page
)
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'self'; script-src 'self' 'wasm-unsafe-eval' {_START_SCRIPT}; "
        "style-src 'self' 'unsafe-inline'; "
        "img-src 'self' data: blob:; font-src 'self' data:; connect-src 'self' data: blob:; "
        "worker-src 'self' blob:; object-src 'none'; base-uri 'self'; form-action 'self'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Access:
    """The token, and the cookie that a browser gets in exchange for it."""

    def __init__(self, token: str | None) -> None:
        self.token = token or secrets.token_hex(16)
        # Browsers share cookies between ports, so each token has a cookie of its own name.
        self.cookie_name, self.cookie = f"ttt-{self._derive('name')[:8]}", self._derive("value")
        self._ticket: tuple[str, float] | None = None

    def ticket(self) -> str:
        """Stands for the token once. Other users can read the command line that opens a browser."""
        self._ticket = secrets.token_hex(16), time.monotonic() + _TICKET_SECONDS
        return self._ticket[0]

    def accepts(self, code: str) -> bool:
        if self._ticket and _same(code, self._ticket[0]) and time.monotonic() < self._ticket[1]:
            self._ticket = None
            return True
        return _same(code.strip(), self.token)

    def signed_in(self, cookies: Mapping[str, str]) -> bool:
        return _same(str(cookies.get(self.cookie_name)), self.cookie)

    def _derive(self, purpose: str) -> str:
        return hmac.new(self.token.encode(), purpose.encode(), "sha256").hexdigest()


ACCESS = Access(os.environ.get("TTT_TOKEN"))


def allowed_hosts(address: str | None) -> list[str]:
    """Loopback, the address listened on, and those in `TTT_HOSTS`."""
    own = socket.gethostname().lower() if address in WILDCARDS else address
    return [*LOOPBACK, *filter(None, [own, *os.environ.get("TTT_HOSTS", "").replace(" ", "").split(",")])]


class Guard:
    """Signs browsers in, guards uploads, downloads and sockets, and adds headers."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_download = "/media/" in scope.get("path", "")

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS | ({"Cache-Control": "no-store"} if is_download else {}))
                is_page = headers.get("content-type", "").startswith("text/html")
                if is_page and BROWSER_COOKIE not in HTTPConnection(scope).cookies:
                    cookie = f"{BROWSER_COOKIE}={secrets.token_hex(16)}; HttpOnly; Path=/; SameSite=lax"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        if scope["type"] == "websocket" and _from_another_site(HTTPConnection(scope)):
            await send({"type": "websocket.close", "code": 1008})
            return
        answer = await _own_answer(Request(scope, receive)) if scope["type"] == "http" else None
        if answer is None and is_download and not ACCESS.signed_in(HTTPConnection(scope).cookies):
            await self._download_for_visitor(scope, receive, with_headers)
        else:
            await (answer or self._app)(scope, receive, with_headers)

    async def _download_for_visitor(self, scope: Scope, receive: Receive, send: Send) -> None:
        """An address does not tell whose file it is, so the answer is held back unless its type does."""
        allowed = False

        async def if_allowed(message: Message) -> None:
            nonlocal allowed
            if message["type"] == "http.response.start":
                allowed = MutableHeaders(scope=message).get("content-type") == FOR_VISITORS
            if allowed:
                await send(message)

        await self._app(scope, receive, if_allowed)
        if not allowed:
            await PlainTextResponse("Sign in to download this file.", 403)(scope, receive, send)


async def _own_answer(request: Request) -> Response | None:
    if request.url.path == SIGN_IN and request.method == "POST":
        if int(request.headers.get("content-length", 10**9)) > 4096:
            return PlainTextResponse("That is too long for an access code.", 413)
        code = parse_qs((await request.body()).decode("latin-1")).get("token", [""])[0]
        return _sign_in(code, URL(request.headers.get("referer", "/")))
    if "token" in request.query_params:
        return _sign_in(request.query_params["token"], request.url)
    if "/upload_file" in request.url.path and not ACCESS.signed_in(request.cookies):
        return PlainTextResponse("Sign in to upload files.", 403)
    return None


def _sign_in(code: str, page: URL) -> Response:
    """A redirect to the page, so that the token stays out of the address bar and of links copied from it."""
    accepted = ACCESS.accepts(code)
    page = page.remove_query_params(["token", "refused"])
    query = (page if accepted else page.include_query_params(refused=1)).query
    response = RedirectResponse("/" + page.path.lstrip("/\\") + (f"?{query}" if query else ""), 303)
    if accepted:
        response.set_cookie(ACCESS.cookie_name, ACCESS.cookie, httponly=True, samesite="lax")
    return response


def _from_another_site(connection: HTTPConnection) -> bool:
    """Another port of this computer is another site too: it may be another user's."""
    origin = connection.headers.get("origin")
    return origin is not None and urlsplit(origin).netloc != connection.headers.get("host")


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


def without_data(record: logging.LogRecord) -> bool:
    """A logging filter that keeps where an error arose and drops its text, which may quote patients' data."""
    if record.exc_info and (error := record.exc_info[1]):
        frames = "".join(traceback.format_tb(error.__traceback__))
        record.msg, record.args, record.exc_info = f"{frames}{type(error).__name__}", (), None
    return True
