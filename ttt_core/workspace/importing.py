"""From uploaded files or a path to a saved study."""

import os
import re
import weakref
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from dataclasses import fields
from pathlib import Path, PureWindowsPath

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, part_of, silent
from ttt_core.data.cohort import Connectomes
from ttt_core.readers.connectomes import ConnectomeOptions, read_connectomes
from ttt_core.readers.quality.edge_summary import EdgeSummary, summarise_edges
from ttt_core.workspace.files import scratch
from ttt_core.workspace.store import decode, open_arrays, write_arrays
from ttt_core.workspace.studies import Study, create_study

SUMMARY_FILE = "edge_summary.npz"
_READING_SHARE = 0.8


class Uploads:
    """Uploaded (name, content) pairs as files in the workspace's scratch area.

    They are deleted on `close`, when this object is dropped with its session, or else with the scratch
    folders of other ended processes.
    """

    def __init__(self, files: Iterable[tuple[str, bytes]]) -> None:
        with ExitStack() as stack:
            self._folder = stack.enter_context(scratch()) / "upload"
            self.paths = [self._write(name, content) for name, content in files]
            self.close = weakref.finalize(self, stack.pop_all().close)

    @property
    def source(self) -> Path:
        """The one file, or the folder that was uploaded, or one that holds all the files."""
        tops = {path.relative_to(self._folder).parts[0] for path in self.paths}
        return self._folder / tops.pop() if len(tops) == 1 else self._folder

    @property
    def name(self) -> str:
        """What the user would call it, or '' for loose files."""
        return "" if self.source == self._folder else self.source.name

    def _write(self, name: str, content: bytes) -> Path:
        given = PureWindowsPath(name)  # which knows both kinds of slash, and drives
        escapes = any(not part.strip(". ") or "\0" in part for part in given.parts)
        not_for_windows = re.search(r'[:*?"<>|]|[. ]([/\\]|$)', given.as_posix())
        if given.anchor or escapes or not given.parts or (os.name == "nt" and not_for_windows):
            raise InputError(f"The uploaded file {name!r} has a name that cannot be used. Rename it.")
        path = self._folder.joinpath(*given.parts)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
        except (FileExistsError, NotADirectoryError):
            raise InputError(
                f"Two uploaded files are named '{name}'. Remove one, or upload their folder or a zip of it, "
                "which keeps them apart."
            ) from None
        return path


def import_study(
    name: str,
    source: Path,
    options: ConnectomeOptions,
    progress: Progress = silent,
    set_up: Callable[[Study, Path], Study] = lambda study, _: study,
    study_id: str | None = None,
) -> Study:
    """Read connectomes into a new study. If reading fails or `progress` raises, nothing is left behind.

    `set_up` may change the study before it appears, keeping files in the folder that it is given.
    """
    if not (name := " ".join(name.split())):
        raise InputError("The study needs a name. Type one.")

    reading, checking = part_of(progress, 0, _READING_SHARE), part_of(progress, _READING_SHARE, 1)

    def finish(study: Study, folder: Path) -> Study:
        _summarise_into(folder, study.connectomes, checking)
        return set_up(study, folder)

    return create_study(
        name, lambda path: read_connectomes(source, options, into=path, progress=reading), finish, study_id
    )


def edge_summary(study: Study, progress: Progress = silent) -> EdgeSummary:
    """The summary that was saved at import. One that is absent or damaged is computed again."""
    path = study.folder / SUMMARY_FILE
    with suppress(InputError, FileNotFoundError), open_arrays(path) as stored:
        if decode(stored["about"].tobytes(), dict, path) == {"digest": study.connectomes.digest}:
            return EdgeSummary(**{part.name: stored[part.name] for part in fields(EdgeSummary)})
    return _summarise_into(study.folder, study.connectomes, progress)


def _summarise_into(folder: Path, connectomes: Connectomes, progress: Progress) -> EdgeSummary:
    summary = summarise_edges(connectomes, progress)
    write_arrays(folder / SUMMARY_FILE, {"digest": connectomes.digest}, vars(summary))
    return summary
