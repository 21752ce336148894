"""The answer to each thing that a user may want. Each adds its own choices to the row `options`."""

from itertools import count

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.find_parts.published import published_forward, published_pairs
from pages.find_parts.search import Search, footer, show_choice_made, show_verdict
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.tables import numbers
from pages.widgets.text import md
from pages.widgets.verdicts import as_published
from pages.widgets.view import choose_between, choose_number, choose_some
from ttt_core.base.wording import listed
from ttt_core.composites.battery import battery_curve, best_batteries, untimed
from ttt_core.composites.forward import forward_search
from ttt_core.composites.minutes import instruments_of
from ttt_core.composites.search_figures import battery_figure
from ttt_core.composites.search_sentences import failure_sentence, specificity_sentences
from ttt_core.composites.searches import recommended, verdict_table
from ttt_core.composites.specific import specific_search
from ttt_core.composites.subsets import ALL_UP_TO
from ttt_core.composites.weights import best_weights
from ttt_core.results.result import Result


def few(search: Search, options: DeltaGenerator) -> None:
    verdict = search.remembered(forward_search)
    show_verdict(
        search, verdict, "This search starts from the best test, and adds the next while that helps."
    )
    if as_published():
        published_forward(search, verdict)
    else:
        show_choice_made(search, verdict)
    footer(search, "forward search", verdict)


def specific(search: Search, options: DeltaGenerator) -> None:
    found = search.remembered(specific_search)
    show_verdict(
        search,
        found.verdict,
        "This search looks for two to four tests that this network predicts better than any other does.",
        specificity_sentences(found),
        failure_sentence(search.network, found.failed) if found.failed else None,
    )
    if as_published():
        published_pairs(search)
    else:
        show_choice_made(search, found.verdict)
    footer(search, "specific search", found.verdict)


def weights(search: Search, options: DeltaGenerator) -> None:
    with options:
        signs = choose_between(
            "Weights",
            "weights",
            {"any": "Any", "non-negative": "Non-negative"},
            help="With non-negative weights, no test counts against its own direction.",
        )
        penalty = "0"
        if len(search.result.networks) > 1:
            penalty = choose_between(
                "Avoid what other networks predict",
                "penalty",
                {"0": "No", "0.5": "Partly", "1": "Fully"},
                help="Subtracts half or all of the other networks' mean R² from what is maximised. The sum "
                "becomes more particular to this network, and its R² may fall.",
            )
    verdict = search.remembered(best_weights, signs == "non-negative", float(penalty))
    show_verdict(
        search, verdict, "This search weights the tests so that the network best predicts their sum."
    )
    show_choice_made(search, verdict, weighted=True)
    footer(search, "best weights", verdict)


def battery(search: Search, options: DeltaGenerator) -> None:
    result, unit = search.result, "tests"
    with options:
        if not (lacking := untimed(result, search.splits.everyone.banned)):
            unit = choose_between("Limit by", "limit", {"minutes": "Minutes", "tests": "Number of tests"})
        batteries = search.remembered(best_batteries, unit)
        # It starts at the widest limit, so that the default is no choice made on the held-out curve.
        budget = choose_number(f"Most {unit}", f"most-{unit}", batteries.budgets[-1], width=170)
    verdict = search.kept(("battery", unit, budget), lambda: batteries.within(budget))
    show_verdict(search, verdict, "This search tries plain sums of the tests that fit your limit.")
    if lacking:
        st.caption(
            md(f"To limit the time instead, give the minutes of {listed(lacking)}, or leave them out.")
        )
        if study := search.analysis.study:
            link("data", "Describe the tests, then run the analysis again", study=study)
    elif unit == "minutes" and (instruments := instruments_of(result)):
        groups = (listed([result.tests[test] for test in tests], 20) for tests in instruments)
        st.caption(md(f"Given together, so that only the longest counts: {'; '.join(groups)}."))

    by_budget = search.kept(("curve", unit), lambda: battery_curve(batteries))
    st.subheader(f"What more {unit} would give", anchor=False)
    chart(battery_figure(result, by_budget, unit, budget), "best battery", search.network)
    reach = (
        "Every battery was tried."
        if len(result.tests) <= ALL_UP_TO
        else f"With over {ALL_UP_TO} tests, only the best batteries of each size are grown further."
    )
    st.caption(
        f"**Filled points** beat the best single test that fits the same limit. {reach} Set the limit by the "
        "time that you have: the curve's highest point is partly luck."
    )
    table = verdict_table(map(recommended, by_budget.values()))
    table.insert(1, f"most_{unit}", [f"{limit:g}" for limit in by_budget])
    numbers(table, f"batteries {search.network}", result.simulated, network=None)
    footer(search, "best battery", verdict)


def instrument_choice(result: Result) -> list[list[str]]:
    """A box for each instrument that the address holds, and an empty one for the next."""
    instruments: list[list[str]] = []
    for number in count(1) if len(untimed(result)) < len(result.tests) else ():
        free = [test for test in result.tests if not any(test in tests for tests in instruments)]
        tests = choose_some(
            "Tests that share an instrument" if number == 1 else "Another instrument's tests",
            f"instrument-{number}",
            free,
            [],
            placeholder="None",
            help="Scores that come from one sitting. Only the longest one's minutes count.",
            wrap=True,
            select_all=False,
            width=300,
        )
        instruments += [tests] if tests else []
        if not tests and not any(st.query_params.get_all(f"instrument-{number + 1}")):
            break
    return instruments


ANSWERS = {"forward": few, "specific": specific, "weights": weights, "battery": battery}
