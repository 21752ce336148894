"""What the four search pages share: the split job, the verdict, and the way to the builder."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from pages.widgets.context import Opened, results_page
from pages.widgets.display import download_table
from pages.widgets.links import go
from pages.widgets.progress import offer
from pages.widgets.text import md, say, show_error
from pages.widgets.view import choose
from ttt_core.base.errors import InputError
from ttt_core.composites.composite import Composite, composite_text
from ttt_core.composites.held_out import Verdict
from ttt_core.composites.search_sentences import (
    gain_sentence,
    number_sentences,
    signs_sentence,
    split_sentence,
)
from ttt_core.composites.searches import verdict_table
from ttt_core.composites.sentences import members_text
from ttt_core.composites.split_store import SplitsTask, finished_splits
from ttt_core.composites.splits import (
    PAPER_REPEATS,
    REPEATS,
    SPLITS,
    Splits,
    check_splittable,
    split_settings,
)
from ttt_core.results.result import Result
from ttt_core.workspace.analyses import Analysis

Found = TypeVar("Found")
AS_PUBLISHED = (
    "It makes its choices with the help of the held-out participants, so it flatters what it finds."
)


@dataclass(frozen=True)
class Search:
    analysis: Analysis
    splits: Splits
    network: str

    @property
    def result(self) -> Result:
        return self.splits.result

    def remembered(self, search: Callable[..., Found], *options: Any) -> Found:
        """`search(splits, network, *options)`, computed once for all sessions. Bad input stops the page."""
        key = self.analysis.id, repr(self.splits.settings), search.__name__, self.network, options
        try:
            return _remember(key, lambda: search(self.splits, self.network, *options))
        except InputError as error:
            show_error(error)
            st.stop()


def search_page(title: str, purpose: str) -> tuple[Search, st.delta_generator.DeltaGenerator]:
    """The heading, and a row of choices to add to. Without splits, it offers the job and stops."""
    opened = results_page(title)
    analysis, result = opened.analysis, opened.result
    say(purpose)
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        network = choose("Network", "network", result.network_names, width=260)
        task = _thoroughness(opened)
    try:
        check_splittable(result, split_settings(result, task.repeats, task.edge_scaling))
    except InputError as error:
        show_error(error)
        st.stop()
    path = SplitsTask.finished(opened.context).get(task)
    splits = _load(str(path), path.stat().st_mtime_ns, opened, task) if path else None
    if splits is None:
        st.info(
            f"The searches first divide the participants {SPLITS} times into two thirds who choose the "
            "tests and one third who judge the choice. This is computed once, for all four search pages."
        )
        offer(task, analysis, "Prepare the searches")
        st.stop()
    return Search(analysis, splits, network), row


def show_verdict(search: Search, verdict: Verdict, heading: str) -> None:
    with st.container(border=True):
        if verdict.composite:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{heading}:** {md(members_text(verdict.composite))}", width="stretch")
                builder_button(search, verdict.composite, "choice")
        (st.success if verdict.gains else st.info)(md(gain_sentence(verdict)))
        say(*number_sentences(verdict))
        st.caption(
            "**Held out** means left out of the choosing. These figures judge the search, which chose afresh "
            "in each split, so they differ between searches that end on the same tests. They are usually "
            "lower than the builder's, because their models learn from only a third of the participants."
        )


def builder_button(search: Search, composite: Composite, key: str) -> None:
    if st.button("Open in the builder", key=f"builder.{key}"):
        tests = composite_text(composite, search.result)
        go("builder", analysis=search.analysis.id, tests=tests, network=search.network)


def footer(search: Search, name: str, verdict: Verdict) -> None:
    st.caption(
        md(f"{split_sentence(search.splits)} {signs_sentence(search.splits)}")
        + " The tests named above come from the same search on everyone. The p value is for this network "
        "and these options alone: if you try many, confirm the one that you keep."
    )
    download_table(
        "Download the result", f"{name} {search.network}", verdict_table([verdict]), search.result.simulated
    )


def _thoroughness(opened: Opened) -> SplitsTask:
    """The presets, and whatever else has been computed. What is ready comes first, and so is the default."""
    ready, own = finished_splits(opened.context), opened.result.settings.edge_scaling
    presets = SplitsTask(REPEATS, own), SplitsTask(PAPER_REPEATS, own), SplitsTask(REPEATS, "cohort")
    options = {f"{one.edge_scaling}-{one.repeats}": one for one in (*ready, *presets)}

    def shown(key: str) -> str:
        one = options[key]
        paper = " (the paper's)" if one.repeats == PAPER_REPEATS else ""
        return f"{one.repeats}{paper}, {'quick' if one.edge_scaling == 'cohort' else 'exact'} scaling"

    hint = "Ten repeats take about as long as a full analysis. Quick scaling is several times faster."
    key = f"splits-{opened.analysis.id[:4]}"  # a choice must not follow the user to an analysis that lacks it
    return options[
        choose("Repeats in each part", key, list(options), format_func=shown, help=hint, width=260)
    ]


@st.cache_resource(max_entries=2, show_spinner="Opening the splits…")
def _load(path: str, modified: int, _opened: Opened, _task: SplitsTask) -> Splits | None:
    arrays = _task.stored(_opened.context)
    return _task.splits(_opened.context, arrays) if arrays else None


@st.cache_resource(max_entries=200, show_spinner="Searching…")
def _remember(key: tuple[Any, ...], _compute: Callable[[], Any]) -> Any:
    return _compute()
