"""What the searches share on the Find page: the split job, the verdict, and the way to the builder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from pages.widgets import shelf
from pages.widgets.context import Opened
from pages.widgets.display import chart, download_table
from pages.widgets.links import link
from pages.widgets.progress import offer
from pages.widgets.text import md
from pages.widgets.verdicts import verdict_box
from pages.widgets.view import choose, switch
from ttt_core.base.wording import counted
from ttt_core.composites.composite import Composite, composite_text
from ttt_core.composites.held_out import Verdict, held_out_r2
from ttt_core.composites.minutes import minutes_for
from ttt_core.composites.search_figures import chosen_figure, held_out_figure, weights_figure
from ttt_core.composites.search_sentences import (
    apart_sentences,
    between_in_find,
    gain_sentence,
    number_sentences,
    signs_sentence,
    split_sentence,
)
from ttt_core.composites.searches import recommended, verdict_table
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


@dataclass(frozen=True)
class Search:
    analysis: Analysis
    splits: Splits
    network: str
    key: str
    """Tells these splits, with their scales and restrictions, from any others."""

    @property
    def result(self) -> Result:
        return self.splits.result

    def remembered(self, search: Callable[..., Found], *options: Any) -> Found:
        """`search(splits, network, *options)`, computed once for all sessions."""
        return self.kept((search.__name__, options), lambda: search(self.splits, self.network, *options))

    def kept(self, key: tuple[Any, ...], compute: Callable[[], Found]) -> Found:
        return _remember((self.key, self.network, key), compute)


def open_search(
    opened: Opened,
    task: SplitsTask,
    network: str,
    require: Sequence[str],
    ban: Sequence[str],
    instruments: Sequence[Sequence[str]],
) -> Search:
    """Without splits, it offers the job and stops."""
    analysis, result, scales = opened.analysis, opened.result, shelf.scales(opened)
    check_splittable(result, split_settings(result, task.repeats, task.edge_scaling))
    path = SplitsTask.finished(opened.context).get(task)

    def load() -> Splits | None:
        arrays = task.stored(opened.context)
        return task.splits(opened.context, arrays, scales) if arrays else None

    key = repr((path, path and path.stat().st_mtime_ns, scales))
    if not path or (splits := _load(key, load)) is None:
        st.info(
            f"The searches first divide the participants {SPLITS} times into two thirds who choose the "
            "tests and one third who judge the choice. This is computed once, for all four searches."
        )
        offer(task, analysis, "Prepare the searches")
        st.stop()
    key += repr((require, ban, instruments))
    return Search(
        analysis, _restricted(key, lambda: splits.restricted(require, ban, instruments)), network, key
    )


def show_verdict(
    search: Search, verdict: Verdict, method: str, more: Sequence[str] = (), failure: str | None = None
) -> None:
    """Tests are named only where held-out participants show a gain."""
    small_print = [
        method,
        "Held out means left out of the choosing.",
        *apart_sentences(search.result, search.splits.everyone.totals),
    ]
    if failure:
        sentences = [failure, "That is a proper result: these tests may hold no such pair.", *more[:1]]
    else:
        between = between_in_find(search.result, verdict)
        sentences = [gain_sentence(verdict), *between, *number_sentences(verdict), *more]
    if verdict.gains and verdict.composite:
        tests = verdict.composite.tests
        minutes = minutes_for(search.result, tests)
        size = counted(len(tests), "test") + (f", {minutes:g} minutes" if minutes else "")
        verdict_box(f"{members_text(verdict.composite)} ({size})", sentences, small_print)
        builder_link(search, verdict.composite)
    else:
        verdict_box(f"No combination to recommend for {search.network}", sentences, small_print)
        link("network", "See its single tests", analysis=search.analysis.id, network=search.network)


def builder_link(search: Search, composite: Composite) -> None:
    tests = composite_text(composite, search.result)
    link("build", "Open in the builder", analysis=search.analysis.id, tests=tests, network=search.network)


def show_choice_made(search: Search, verdict: Verdict, weighted: bool = False) -> None:
    """What the splits chose. Where that gained nothing, only on request."""
    if not verdict.found and not switch("Show what the search tried", "tried"):
        return
    result, (left, right) = search.result, st.columns(2, gap="large")
    with left:
        st.subheader("The weights" if weighted else "How steady the choice is", anchor=False)
        if weighted:
            chart(weights_figure(result, verdict), "weights", search.network)
            st.caption(
                "Where a test's dots scatter or sit at 0, its weight owes much to who happened to take part. "
                "Tests with less than a fifth of the largest weight are dropped, unless you require them."
            )
        else:
            chart(chosen_figure(result, verdict), "how often chosen", search.network)
            st.caption("Each split chooses afresh. Tests that are never chosen are left out.")
    with right:
        st.subheader("Which networks predict the sum", anchor=False)
        r2 = held_out_r2(search.splits, verdict.chosen)
        chart(held_out_figure(result, r2, search.network), "the sum by network", search.network)
        st.caption("A box spans the splits, each with its own choice.")


def footer(search: Search, name: str, verdict: Verdict) -> None:
    st.caption(
        md(f"{split_sentence(search.splits)} {signs_sentence(search.splits)}")
        + " Any tests in the headline come from the same search on everyone. Held-out figures judge the "
        "search, so they differ between searches that end on the same tests. They are usually lower than the "
        "builder's, because their models learn from only a third of the participants. The p value is for "
        "this network and these options alone: if you try many, confirm the one that you keep."
    )
    table = verdict_table([recommended(verdict)])
    download_table("Download the result", f"{name} {search.network}", table, search.result.simulated)


def thoroughness(opened: Opened) -> SplitsTask:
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
    more: dict[str, Any] = {"format_func": shown, "resets": ["pair"], "help": hint, "width": 250}
    return options[choose("Repeats in each part", key, list(options), **more)]


@st.cache_resource(max_entries=2, show_spinner="Opening the splits…")
def _load(key: str, _compute: Callable[[], Splits | None]) -> Splits | None:
    return _compute()


@st.cache_resource(max_entries=4, show_spinner=False)
def _restricted(key: str, _compute: Callable[[], Splits]) -> Splits:
    return _compute()


@st.cache_resource(max_entries=200, show_spinner="Searching…")
def _remember(key: tuple[Any, ...], _compute: Callable[[], Any]) -> Any:
    return _compute()
