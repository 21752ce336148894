"""A result's report as one HTML file, and its tables as one workbook."""

from pathlib import Path

from ttt_core.composites.saved import saved_composites
from ttt_core.report.contents import Contents
from ttt_core.report.document import report_html
from ttt_core.report.tables import report_workbook
from ttt_core.workspace.files import replacing
from ttt_core.workspace.outputs import output_files
from ttt_core.workspace.results import ON_REQUEST, load_result, result_file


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
    result_file(folder)
    names = ["report.html", "report.xlsx"] if workbook else ["report.html"]
    with output_files(folder, {name: ON_REQUEST[name] for name in names}) as staged:
        result = load_result(folder)  # only now can no run replace it
        contents = Contents(folder, result, saved_composites(folder, result))
        with replacing(staged / "report.html") as file:
            file.write(report_html(contents, participants).encode())
        if workbook:
            with replacing(staged / "report.xlsx") as file:
                file.write(report_workbook(contents, participants))
    return [folder / name for name in names]
