"""A result's report as one HTML file, and its tables as one workbook."""

from pathlib import Path

from ttt_core.composites.saved import saved_composites
from ttt_core.report.contents import Contents
from ttt_core.report.document import report_html
from ttt_core.report.tables import report_workbook
from ttt_core.workspace.files import replacing
from ttt_core.workspace.results import load_result


def write_report(folder: str | Path, *, participants: bool = False, workbook: bool = False) -> list[Path]:
    """Write `report.html`, and `report.xlsx` if asked, into a result's folder, and return their paths.

    They hold no participant's ID or row unless `participants` is set.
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
