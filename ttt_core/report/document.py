"""The report: one HTML file that holds its own figures and scripts, and may load nothing."""

import base64
import hashlib
import time
from importlib.resources import files
from typing import Any

import pandas as pd
from jinja2 import Environment, StrictUndefined
from plotly.offline import get_plotlyjs

from ttt_core import __version__
from ttt_core.figures.heatmap import heatmap
from ttt_core.figures.rankings import ranking_figure
from ttt_core.figures.result_brain import power_brain
from ttt_core.report import card_figures as cards
from ttt_core.report.cards import card_of, probes
from ttt_core.report.comparisons import CHOSEN_HERE
from ttt_core.report.contents import Contents
from ttt_core.report.figure_data import Figures
from ttt_core.report.methods import CITATION, methods_paragraph
from ttt_core.report.tables import participant_tables
from ttt_core.results.ranking import TITLES
from ttt_core.results.sentences import overview_sentences

_STARS = (
    "Stars: R² beats chance, allowing for the number of {} (false discovery rate: * under 5%, ** under 1%, "
    "*** under 0.1%)."
)
_TITLES = TITLES | {
    **{"isolated_difference": "Lead over the best other network", "r2_held_out": "R², held out"},
    **{"its_error": "Its error (SD)", "typical_error": "Typical error (SD)"},
}
_DRAWING = (
    *(heatmap, ranking_figure, power_brain, probes),
    *(cards.profile_figure, cards.profile_legend, cards.fit_figure, cards.own_brain, cards.composite_figure),
)


def report_html(contents: Contents, participants: bool = False) -> str:
    """With `participants` it holds IDs, individual points and the notes on the input files."""
    result = contents.result
    scripts = [get_plotlyjs(), _source("report.js")]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"cell": _cell, "heading": _heading}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    tested = bool(result.settings.permutations)
    return environment.from_string(_source("report.html")).render(
        {function.__name__: function for function in _DRAWING},
        result=result,
        contents=contents,
        participants=participants,
        people=participant_tables(result) if participants else {},
        overview=overview_sentences(result),
        test_cards=[card_of(result, "test", name) for name in result.tests],
        network_cards=[card_of(result, "network", name) for name in result.network_names],
        card_columns=["network", "n", "r2", "r2_low", "r2_high", "r", *["p", "q_table"] * tested],
        most_rows=cards.MOST_ROWS,
        stars=_STARS * tested,
        fit_legend=cards.FIT_LEGEND,
        chosen_here=CHOSEN_HERE,
        methods=methods_paragraph(result),
        citation=CITATION,
        version=__version__,
        date=time.strftime("%Y-%m-%d"),
        figures=Figures(),
        style=_source("report.css"),
        scripts=scripts,
        policy=_policy(scripts),
    )


def _source(name: str) -> str:
    return files("ttt_core.report").joinpath(name).read_text("utf-8")


def _policy(scripts: list[str]) -> str:
    """Only these very scripts may run. Plotly styles inline, and saves images through data: and blob:."""
    hashes = (base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{one}'" for one in hashes)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'"
    )


def _heading(column: str) -> str:
    return _TITLES.get(column, column.replace("_", " ").capitalize())


def _cell(value: Any, column: str) -> str:
    if pd.isna(value):
        return "–"
    if column == "p" or column.startswith("q_"):
        return "< 0.001" if value < 0.0005 else f"{value:.3f}"
    return f"{value:z.3f}" if isinstance(value, float) else str(value)
