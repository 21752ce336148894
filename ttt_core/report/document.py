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
from ttt_core.base.column_titles import column_title, is_p_value
from ttt_core.base.wording import SIMULATED
from ttt_core.brain_map.figures import map_brain, node_figure
from ttt_core.brain_map.record import name_of
from ttt_core.composites.figures import networks_figure
from ttt_core.figures.heatmap import heatmap
from ttt_core.figures.rankings import ranking_figure, ranking_legend
from ttt_core.figures.result_brain import power_brain
from ttt_core.figures.saving import SCRIPT
from ttt_core.replication import record as replication
from ttt_core.report import card_figures as cards
from ttt_core.report.cards import card_of
from ttt_core.report.comparisons import CHOSEN_HERE
from ttt_core.report.contents import Contents
from ttt_core.report.figure_data import Figures
from ttt_core.report.methods import CITATION, methods_parts
from ttt_core.report.sample import participant_flow, sample_table, scores_table
from ttt_core.report.subgroups import within_columns
from ttt_core.report.tables import participant_tables
from ttt_core.results.verdict_sentences import MARKS, VERDICTS, overview_sentences, verdict_label
from ttt_core.results.verdicts import verdict_table

_FIGURES = heatmap, ranking_figure, power_brain, networks_figure, map_brain, node_figure
_CARD_FIGURES = cards.fit_figure, cards.own_brain, cards.levels_figure
_TABLES = sample_table, scores_table, participant_flow, within_columns
_FUNCTIONS = *_FIGURES, *_CARD_FIGURES, *_TABLES, ranking_legend, name_of
"""What the template may call."""


def report_html(contents: Contents, participants: bool = False) -> str:
    """With `participants` it holds IDs, individual points and the notes on the input files."""
    result = contents.result
    scripts = [get_plotlyjs(), SCRIPT, _source("report.js")]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters |= {"cell": _cell, "heading": column_title}
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    tested = bool(result.settings.permutations)
    return environment.from_string(_source("report.html")).render(
        {function.__name__: function for function in _FUNCTIONS},
        result=result,
        contents=contents,
        participants=participants,
        people=participant_tables(result) if participants else {},
        overview=overview_sentences(result),
        test_cards=[card_of(result, "test", name) for name in result.tests],
        network_cards=[card_of(result, "network", name) for name in result.network_names],
        card_columns=["network", "n", "r2", "r2_low", "r2_high", "r", *(["p", "q_table"] if tested else [])],
        verdicts=[(verdict_label(row), row.n) for row in verdict_table(result).itertuples()],
        marks=f"{MARKS} {VERDICTS}" if tested else "",
        simulated_note=SIMULATED,
        fit_legend=cards.FIT_LEGEND,
        levels_legend=cards.LEVELS_LEGEND,
        by_level_legend=cards.BY_LEVEL_LEGEND,
        replication_legend=replication.LEGEND,
        replication_method=replication.METHOD,
        chosen_here=CHOSEN_HERE,
        methods=methods_parts(result),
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


def _cell(value: Any, column: str) -> str:
    if pd.isna(value):
        return "–"
    if is_p_value(column):
        return "< 0.001" if value < 0.0005 else f"{value:.3f}"
    return f"{value:z.3f}" if isinstance(value, float) else str(value)
