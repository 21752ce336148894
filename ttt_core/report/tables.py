"""All of a result's tables, for one workbook."""

from math import comb

import pandas as pd

from ttt_core.base.table_files import workbook
from ttt_core.base.wording import SIMULATED
from ttt_core.controls.errors import missed_most
from ttt_core.replication.record import METHOD
from ttt_core.report.cards import card_of
from ttt_core.report.comparisons import Between, compare
from ttt_core.report.contents import Contents
from ttt_core.report.methods import CITATION, methods_paragraph
from ttt_core.report.sample import participant_flow, sample_table, scores_table
from ttt_core.results.ranking import LEAST_DIFFERENCE, OTHER, names_of
from ttt_core.results.result import Result
from ttt_core.results.subgroups import subgroup_columns, subgroup_table
from ttt_core.results.verdicts import verdict_file

_MOST_ROWS = 200_000
_GLOSSARY = {
    "r2, r": "Means over repeats; _low and _high are the ends of a 95% interval.",
    "q_tests, q_networks, q_table": "False discovery rates across tests, networks and the whole table.",
    "found": "R² is positive and beats chance, allowing for the whole table.",
    "specific": "It is found, and beats random networks of its size, allowing for the test's other networks.",
    "detectable": "The share of a score that a network must hold to beat chance four times in five.",
    "between": "The subgroups whose levels mostly account for a finding. The level (within) pools levels.",
    "tied_with_leader": f"Not shown to be {LEAST_DIFFERENCE} or more below the ranking's highest R².",
    "difference, p, q": "r2_a less r2_b, on those who have both; q allows for the pairs of one 'within'.",
    "p_published": "The t-test over repeats, as published. It finds differences that are not there.",
}


def report_workbook(contents: Contents, participants: bool = False) -> bytes:
    """With `participants` it has sheets that hold IDs and individual values."""
    result = contents.result
    about = {"Data": SIMULATED} if result.simulated else {}
    about |= {f"Warning {number}": text for number, text in enumerate(result.provenance.warnings, 1)}
    about |= {"Methods": methods_paragraph(result), "Citation": CITATION} | _GLOSSARY
    about |= {f"Test left out: {test.name}": test.reason for test in result.tests_left_out}
    sheets = {"Verdicts": verdict_file(result), "Summary": result.statistics}
    sheets |= {
        "Sample": sample_table(result),
        "Scores": scores_table(result),
        "Flow": participant_flow(result),
    }
    readings = []
    for side, other in OTHER.items():
        cards = [card_of(result, side, name) for name in names_of(result, side)]
        readings += [(side, one.name, " ".join([one.headline, *one.sentences, *one.basis])) for one in cards]
        sheets[f"{other.title()}s by {side}"] = pd.concat(one.table for one in cards)
    sheets["Cards"] = pd.DataFrame(readings, columns=["card", "name", "reading"])
    if subgroup_columns(result.sample):
        if len(within := subgroup_table(result)) > _MOST_ROWS:
            about["Subgroups"] = f"Too many rows ({len(within):,}). Use: ttt subgroups"
        else:
            sheets["Subgroups"] = within
    for number, found in enumerate(contents.replications, 1):
        sheets[name := f"Replication {number}"] = found.table
        about[name] = " ".join([found.headline, *found.notes, *found.warnings, METHOD])
    composites = [one.composite for one in contents.composites if one.table is not None]
    for between, count in _pair_counts(result, len(composites)).items():
        if count > _MOST_ROWS:
            about[f"Pairs of {between}"] = f"Too many ({count:,}). Use: ttt compare --between {between}"
        elif count:
            sheets[f"Pairs of {between}"] = compare(result, between, composites=composites)
    about |= {f"Composite: {one.name}": one.about for one in contents.composites}
    if composites:
        tables = {one.name: one.table for one in contents.composites if one.table is not None}
        sheets["Composites"] = pd.concat(tables, names=["composite"]).reset_index(level=0)
    if contents.searches is not None:
        sheets["Searches"] = contents.searches
    for number, control in enumerate(contents.controls, 1):
        name = f"Control {number} {control.kind}"
        sheets[name], about[name] = control.table, f"{control.title}: {control.reading} {control.settings}"
    sheets["Repeats"] = result.repeats
    if participants:
        sheets |= {"Predictions": result.predictions} | participant_tables(result)
    return workbook({"About": pd.DataFrame(about.items(), columns=["topic", "note"])} | sheets)


def participant_tables(result: Result) -> dict[str, pd.DataFrame]:
    return {"Missed most": missed_most(result), "Left out": result.sample.left_out_table}


def _pair_counts(result: Result, composites: int) -> dict[Between, int]:
    tests, networks = len(result.tests), len(result.networks)
    return {
        "networks": (tests + composites) * comb(networks, 2),
        "tests": networks * comb(tests, 2),
        "composites": networks * (comb(composites, 2) + composites * tests),
    }
