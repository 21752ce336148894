"""A result's report as one HTML file, and its tables as one workbook."""

from pathlib import Path

from ttt_core.composites.saved import saved_composites
from ttt_core.report.contents import Contents
from ttt_core.report.document import report_html
from ttt_core.report.tables import report_workbook
from ttt_core.workspace.files import replacing
from ttt_core.workspace.results import load_result


def write_report(folder: str | Path, *, participants: bool = False, workbook: bool = False) -> list[Path]:
    """Write a result's report into its folder, as one HTML file that opens offline.

    Parameters
    ----------
    folder : str or Path
        The folder that `ttt run` or `write_outputs` wrote.
    participants : bool, default=False
        Whether to include participants' IDs and individual values.
    workbook : bool, default=False
        Whether to write all tables as `report.xlsx` too.

    Returns
    -------
    list of Path
        `report.html`, and `report.xlsx` if it was asked for.
    """
    folder = Path(folder).expanduser()
    result = load_result(folder)
    contents = Contents(folder, result, saved_composites(folder, result))
    files = {folder / "report.html": report_html(contents, participants).encode()}
    if workbook:
        files[folder / "report.xlsx"] = report_workbook(contents, participants)
    for path, data in files.items():
        with replacing(path) as file:
            file.write(data)
    return list(files)
