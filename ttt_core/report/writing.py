"""A result's report as one HTML file, and its tables as one workbook."""

from contextlib import suppress
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.composites.saved import saved_composites
from ttt_core.controls.verdicts import VerdictsTask, with_verdicts
from ttt_core.report.contents import Contents
from ttt_core.report.document import report_html
from ttt_core.report.tables import report_workbook
from ttt_core.workspace.files import replacing
from ttt_core.workspace.outputs import output_files
from ttt_core.workspace.results import ON_REQUEST, result_file
from ttt_core.workspace.tasks import Context


def write_report(
    folder: str | Path, *, participants: bool = False, workbook: bool = False, progress: Progress = silent
) -> list[Path]:
    """Write a result's report into its folder, as one HTML file that opens offline.

    The verdicts are computed first if need be. Without the connectomes, it calls them unchecked.

    Parameters
    ----------
    folder : str or Path
        The folder that `ttt run` or `write_outputs` wrote.
    participants : bool, default=False
        Whether to include participants' IDs and individual values.
    workbook : bool, default=False
        Whether to write all tables as `report.xlsx` too.
    progress : callable, optional
        Called with the share done and a few words. It may raise to cancel.

    Returns
    -------
    list of Path
        `report.html`, and `report.xlsx` if it was asked for.
    """
    folder = Path(folder).expanduser()
    result_file(folder)
    with suppress(InputError):
        VerdictsTask().run(Context(folder, progress=progress))
    names = ["report.html", "report.xlsx"] if workbook else ["report.html"]
    with output_files(folder, {name: ON_REQUEST[name] for name in names}) as staged:
        result = with_verdicts(Context(folder))  # only now can no run replace it
        contents = Contents(folder, result, saved_composites(folder, result))
        with replacing(staged / "report.html") as file:
            file.write(report_html(contents, participants).encode())
        if workbook:
            with replacing(staged / "report.xlsx") as file:
                file.write(report_workbook(contents, participants))
    return [folder / name for name in names]
