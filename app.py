"""The dashboard's navigation and its server's guards. Start it with `ttt` or `streamlit run app.py`."""

import logging
import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from urllib.parse import quote

import streamlit as st
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from pages.widgets import display
from pages.widgets.links import PAGES, page
from pages.widgets.text import explained, show_error
from ttt_core.server import ACCESS, WILDCARDS, Guard, allowed_hosts, without_data


def main() -> None:
    st.set_page_config(page_title="Testing the Tests", layout="wide")
    menu = {section: [page(name) for name in names] for section, names in PAGES.items()}
    current = st.navigation(menu, position="top")
    with explained():
        display.apply()
        current.run()


def warm_up() -> None:
    """Load the scientific libraries while the browser loads too."""
    import_module("pages.widgets.context")
    threadpool_limits(1)  # a page's products are small, and would wait for cores that a job holds


@asynccontextmanager
async def announce(_: object) -> AsyncIterator[None]:
    os.umask(0o077)
    for name in "streamlit.error_util", "uvicorn.error":
        logging.getLogger(name).addFilter(without_data)
    address, port = st.get_option("server.address"), st.get_option("server.port")
    host = "127.0.0.1" if address in (None, *WILDCARDS) else f"[{address}]" if ":" in address else address
    start = os.environ.get("TTT_START_PAGE", "")
    link = f"http://{host}:{port}/{start}{'&' if '?' in start else '?'}token="
    print(
        f"Testing the Tests is running. Ctrl+C stops it. To sign in, open\n\n  {link}{quote(ACCESS.token)}\n",
        file=sys.stderr,
    )
    if os.environ.get("TTT_OPEN_BROWSER"):
        threading.Thread(target=webbrowser.open, args=[link + ACCESS.ticket()], daemon=True).start()
    threading.Thread(target=warm_up, daemon=True).start()
    yield


hosts = Middleware(TrustedHostMiddleware, allowed_hosts(st.get_option("server.address")), www_redirect=False)
routes = [Route(display.SCRIPT_PATH, display.script)]
app = st.App(
    main, routes=routes, middleware=[hosts, Middleware(Guard)], lifespan=announce, on_script_error=show_error
)
