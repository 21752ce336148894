"""Downloading a cohort's connectomes, tables and atlas. A file that has arrived is not asked for again."""

import os
import re
import shutil
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar
from urllib.parse import urlsplit

import botocore.session
import requests
from botocore import UNSIGNED
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from botocore.parsers import ResponseParserError

from ttt_core.base.errors import InputError, Unreachable
from ttt_core.base.progress import Progress, silent
from ttt_core.public_cohorts.catalogue import PublicCohort, Source, address
from ttt_core.workspace.files import replacing

Outcome = TypeVar("Outcome")
PAUSES = (0.5, 2.0)
"""Seconds before each further try of a request that failed."""
_AT_ONCE = 6
_FAILURES = BotoCoreError, ClientError, ResponseParserError, requests.RequestException


@dataclass(frozen=True)
class _File:
    path: Path
    fetch: Callable[[], None]
    """Puts it at `path` in one step, or leaves nothing there if the server has no such file."""


def download(cohort: PublicCohort, folder: Path, progress: Progress = silent) -> list[str]:
    """Bring what `folder` still lacks, and name the files that are missing or cut short on the server."""
    source, client = cohort.source, _anonymous_client()
    folder.mkdir(mode=0o700, exist_ok=True)

    def arrives(file: _File) -> bool:
        if not file.path.exists():
            _with_retries(file.fetch)
        if file in wanted and file.path.exists() and _is_cut_short(file.path, cohort.reading.kind):
            file.path.unlink()
        return file.path.exists()

    lacking = []
    try:
        progress(0, f"Asking {urlsplit(address()).netloc} for the list of files")
        connectomes = _with_retries(partial(_CONNECTOMES[source.through], client, source, folder))
        wanted = set(connectomes)
        files = [_in_bucket(client, source, folder, f"{source.folder}/{path}") for path in source.others]
        files += connectomes
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            for done, arrived in enumerate(pool.map(arrives, files)):
                lacking += [] if arrived else [files[done].path.name]
                progress((done + 1) / len(files), f"Downloading file {done + 1:,} of {len(files):,}")
    except _FAILURES as error:
        raise _unreachable(error) from error
    if not any(file.path.exists() for file in connectomes):
        raise Unreachable(f"{address()}/{source.bucket}/{source.folder} has no connectomes. {_REMEDY}")
    return lacking


def _anonymous_client() -> Any:
    """It signs nothing, and reads none of the user's AWS profiles or credentials."""
    if urlsplit(address()).scheme not in ("http", "https") or not urlsplit(address()).hostname:
        raise Unreachable(
            "TTT_COHORT_URL must be an address such as https://mirror.example.org, or not be set."
        )
    no_files = dict.fromkeys(("config_file", "credentials_file"), (None, None, os.devnull, None))
    session = botocore.session.Session(no_files | {"profile": (None, None, None, None)})
    config = Config(
        signature_version=UNSIGNED,
        defaults_mode="legacy",  # the mode "auto" would ask a cloud machine's metadata service for its region
        s3={"addressing_style": "path"},
        connect_timeout=10,
        retries={"total_max_attempts": 1},  # botocore's own do not cover a connection that drops in a file
    )
    return session.create_client("s3", "us-east-1", endpoint_url=address(), config=config)


def _listed(client: Any, source: Source, folder: Path) -> list[_File]:
    pages = client.get_paginator("list_objects_v2").paginate(
        Bucket=source.bucket, Prefix=f"{source.folder}/{source.connectomes}/"
    )
    keys = [item["Key"] for page in pages for item in page.get("Contents", ())]
    wanted = [key for key in keys if re.fullmatch(source.names, PurePosixPath(key).name)]
    return [_in_bucket(client, source, folder, key) for key in wanted]


def _in_bucket(client: Any, source: Source, folder: Path, key: str) -> _File:
    path = folder / PurePosixPath(key).name

    def fetch() -> None:
        try:
            body = client.get_object(Bucket=source.bucket, Key=key)["Body"]
            with replacing(path) as file:
                shutil.copyfileobj(body, file)
        except ClientError as error:
            if _status(error) != 404:
                raise

    return _File(path, fetch)


def _from_nilearn(client: Any, source: Source, folder: Path) -> list[_File]:
    """nilearn reports no progress and stops at a missing file, so it is asked for one person at a time."""
    from nilearn.datasets import fetch_abide_pcp

    ask = partial(fetch_abide_pcp, folder, url=f"{address()}/{source.bucket}/{source.folder}", verbose=0)
    own = folder / "ABIDE_pcp"

    def fetch(person: int) -> None:
        try:
            ask(derivatives=[source.connectomes], SUB_ID=[person])
        except requests.RequestException as error:
            if _status(error) != 404:
                raise
        except ValueError:  # nilearn also reads the file, which `download` will find to be cut short
            pass

    try:
        people = ask(derivatives=[]).phenotypic
    except (KeyError, ValueError) as error:
        for table in own.glob("*.csv"):  # or nilearn would keep it for good
            table.unlink()
        raise Unreachable(
            f"{address()} sent something else than the table of participants. {_REMEDY}"
        ) from error
    return [
        _File(own / "cpac" / "nofilt_noglobal" / f"{name}_{source.connectomes}.1D", partial(fetch, person))
        for name, person in zip(people["FILE_ID"], people["SUB_ID"].tolist(), strict=True)
    ]


_CONNECTOMES = {"listing": _listed, "nilearn": _from_nilearn}
_REMEDY = "Try again later, or download the cohort by other means and give its folder."


def _is_cut_short(path: Path, kind: str | None) -> bool:
    """Whether its last row is shorter than its first, or a matrix has fewer rows than columns."""
    rows = path.read_bytes().rstrip(b"\r\n").splitlines() or [b""]
    first, last = (len(row.removesuffix(b"\t").split(b"\t")) for row in (rows[0], rows[-1]))
    return last < first or len(rows) < max(first if kind == "matrix" else 0, 2)


def _with_retries(request: Callable[[], Outcome]) -> Outcome:
    for pause in PAUSES:
        with suppress(*_FAILURES):
            return request()
        time.sleep(pause)
    return request()


def _status(error: Exception) -> int | None:
    """The HTTP status with which the server answered, if it did."""
    if isinstance(error, ClientError):
        return error.response["ResponseMetadata"]["HTTPStatusCode"]
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code
    return None


def _unreachable(error: Exception) -> InputError:
    host = urlsplit(address()).netloc
    cause = f"{host} could not be reached, or the connection broke. This computer may be offline."
    if status := _status(error):
        cause = f"{host} did not supply the cohort (HTTP status {status})."
    return Unreachable(f"{cause} Whatever has arrived is kept. {_REMEDY}")
