"""`ttt` and `ttt open`"""

import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.paths import APP, workspace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("results", nargs="?", type=Path, metavar="DIR", help="a folder that `ttt run --out` wrote")
    add("--port", type=int, metavar="N", help="default: 8501, or the next free one")
    add("--address", default="127.0.0.1", metavar="A", help="default: 127.0.0.1, this computer alone")
    add("--no-browser", action="store_true", help="only print the link")


def run(options: Namespace) -> None:
    if options.port is not None and not 0 < options.port < 2**16:
        raise InputError(f"--port must be from 1 to 65535, but is {options.port}.")
    environment = os.environ | {"TTT_WORKSPACE": str(workspace())}
    if options.results:
        from ttt_core.workspace.analyses import add_analysis

        environment["TTT_START_PAGE"] = f"overview?analysis={add_analysis(options.results).id}"
    if not options.no_browser:
        environment["TTT_OPEN_BROWSER"] = "1"
    # The rest is in .streamlit/config.toml beside the app. These must hold whatever the environment says.
    flags = {
        "server.address": options.address,
        "server.headless": "true",
        "browser.gatherUsageStats": "false",
    }
    if options.port:
        flags["server.port"] = options.port
    command = [sys.executable, "-m", "streamlit", "run", str(APP), *(f"--{k}={v}" for k, v in flags.items())]
    if os.name == "posix":
        os.execve(sys.executable, command, environment)
    sys.exit(subprocess.call(command, env=environment))
