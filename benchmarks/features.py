"""Every feature through the command, Python and its page: python -m benchmarks.features [paper abide large]

Figures are CPU seconds. The command goes first, so it computes and stores what the feature needs, and it
includes the program's start. Python and the page (AppTest, in a new session) then find that stored, as a
user's later calls do. All analyses have quick scaling.

paper: 302 simulated people, 8 runs, 268 nodes, 6 networks, 22 scores, 100 repeats; a second cohort as large.
abide: ABIDE's NYU and USM (Di Martino et al. 2014), 7 networks, 7 scores, 100 repeats; then Pitt.
large: 3,020 simulated people, 2 runs, 40 nodes, 2 networks, 6 scores, 100 random sets, and one repeat of
3 folds, in the splits too; a second cohort as large.
"""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

import ttt_core
from benchmarks.abide import FOLDER
from benchmarks.measure import TTT, Targets, whole_process
from tests.cohorts import analysed, simulate
from tests.dashboard import app_test, open_page
from ttt_core import demo, server
from ttt_core.composites.searches import SEARCHES
from ttt_core.controls.record import TITLES
from ttt_core.data.choices import Choices
from ttt_core.data.options import ConnectomeOptions
from ttt_core.demo.study import write_stack
from ttt_core.networks.resolve import resolve_networks
from ttt_core.replication.task import ReplicationTask
from ttt_core.workspace.importing import import_study
from ttt_core.workspace.studies import TableFile, keep_file
from ttt_core.workspace.tasks import Context
from ttt_core.workspace.transfer import export_to, import_file


@dataclass
class Case:
    """Two cohorts, each as the path of its connectomes and its table. The first three tests are a scale."""

    cohorts: list[tuple[Path, pd.DataFrame]]
    choices: Choices
    networks: tuple
    settings: dict = field(default_factory=lambda: {"repeats": 100, "permutations": 1000})
    split_repeats: int = 10
    sets: int = 200


@dataclass
class Feature:
    name: str
    command: list
    call: Callable
    page: str | None = None
    view: dict = field(default_factory=dict)


def paper(folder):
    second = demo.SimulatedCohort(tuple(f"sim-{number}" for number in range(501, 803)), demo.RUNS, 1)
    cohorts = []
    for cohort in demo.FIRST, second:
        write_stack(cohort, path := folder / f"{cohort.seed}.npz")
        cohorts.append((path, demo.demo_table(cohort)))
    choices = Choices(tests=tuple(demo.MEASURES), covariates=demo.COVARIATES, subgroups=(demo.DIAGNOSIS,))
    return Case(cohorts, choices, resolve_networks(["constructs"], 268))


def abide(_):
    tests = "VIQ", "PIQ", "FIQ", "SRS_RAW_TOTAL", "ADOS_TOTAL", "ADOS_COMM", "ADOS_SOCIAL"
    choices = Choices(tests=tests, covariates=("AGE_AT_SCAN", "SEX"), subgroups=("DX_GROUP",))
    table = pd.read_csv(FOLDER / "phenotypes.csv", na_values=[-9999])
    table = table[["SUB_ID", "SITE_ID", *tests, *choices.covariates, *choices.subgroups]]
    sides = table["SITE_ID"].isin(["NYU", "USM"]), table["SITE_ID"] == "PITT"
    cohorts = [(FOLDER / "timeseries.zip", table[side]) for side in sides]
    return Case(cohorts, choices, resolve_networks([FOLDER / "networks.csv"], 200))


def large(folder):
    cohorts, tests = [], ("memory", "speed", "noise", "memory_2", "speed_2", "noise_2")
    for seed in range(2):
        cohort, rng = simulate(seed, 3020, 40), np.random.default_rng([seed, 1])
        table = cohort.table.assign(id=[f"sim-{seed}{number:04}" for number in range(3020)])
        table = table.assign(**{f"{test}_2": table[test] + rng.normal(0, 10, 3020) for test in tests[:3]})
        path, about = folder / f"{seed}.npz", {"runs": ["rest", "task"], "simulated": True}
        np.savez(path, connectomes=cohort.matrices, participants=table["id"].to_numpy(str), **about)
        cohorts.append((path, table))
    networks = ttt_core.Network("front", (1, 2, 3)), ttt_core.Network("back", (3, 10, 11))
    settings = {"repeats": 1, "folds": 3, "permutations": 1000}
    return Case(cohorts, Choices(tests=tests, covariates=("age", "site")), networks, settings, 1, 100)


def imported(case, path, table):
    def set_up(study, folder):
        file = TableFile(keep_file(folder, "scores.csv", table.to_csv(index=False).encode()))
        measures = dict.fromkeys(case.choices.tests, ttt_core.Measure(minutes=5, reliability=0.8))
        return replace(study, tables=(file,), choices=case.choices, networks=case.networks, measures=measures)

    return import_study(f"{len(table)} from {path.name}", path, ConnectomeOptions(), set_up=set_up)


def features(case, analysis, second, scratch):
    out, result = analysis.folder, ttt_core.load_result(analysis.folder)
    test, network, parts = result.tests[0], result.network_names[0], ",".join(result.tests[:3])

    def on_result(function, *more):
        return lambda: function(ttt_core.load_result(out), *more)

    def search(kind):
        splits = ttt_core.open_splits(out, case.split_repeats)
        return [SEARCHES[kind](splits, name) for name in result.network_names]

    for kind in TITLES:
        if kind != "runs" or len(result.run_names) > 1:
            words = ["control", out, "--kind", kind, *(["--sets", case.sets] if kind == "random" else [])]
            page = ("network", {}) if kind == "random" else ("checks", {"control": kind})
            yield Feature(f"control: {kind}", words, lambda kind=kind: ttt_core.run_control(out, kind), *page)
    yield Feature("power", ["power", out], lambda: ttt_core.detectable_effects(out))
    yield Feature("verdicts", ["verdicts", out], lambda: ttt_core.verdicts(out), "overview")
    yield Feature("subgroups", ["subgroups", out], on_result(ttt_core.subgroups), "test", {"more": "groups"})
    words = ["composite", out, "--tests", parts]
    yield Feature(
        "composite", words, on_result(ttt_core.evaluate_composite, parts), "build", {"tests": parts}
    )
    words, view = ["subscores", out, "--parts", parts], {"view": "subscores", "parts": list(result.tests[:3])}
    yield Feature("subscores", words, on_result(ttt_core.compare_subscores, parts), "build", view)
    words = ["search", out, "--repeats", case.split_repeats, "--kind"]
    yield Feature("the splits", [*words, "forward"], lambda: ttt_core.open_splits(out, case.split_repeats))
    for kind in SEARCHES:
        yield Feature(
            f"search: {kind}", [*words, kind], lambda kind=kind: search(kind), "find", {"want": kind}
        )
    words = ["control", out, "--kind", "map", "--test", test, "--network", network]
    view = {"more": "brain", "test": test, "network": network}
    yield Feature("brain map", words, lambda: ttt_core.run_brain_map(out, test, network), "test", view)
    words = ["compare", out, "--between", "tests"]
    yield Feature("compare", words, on_result(ttt_core.compare, "tests"), "test", {"more": "tests"})
    path, table = case.cohorts[1]
    table.to_csv(scores := scratch / "second.csv", index=False)
    words = ["replicate", out, "--connectomes", path, "--scores", scores]
    view = {"with": "cohort", "cohort": second.id}
    yield Feature("replicate", words, lambda: replicate(analysis, second), "compare", view)
    yield Feature("report", ["report", out], lambda: ttt_core.write_report(out), "report")
    words = ["report", out, "--workbook"]
    yield Feature("report and workbook", words, lambda: ttt_core.write_report(out, workbook=True))
    file = scratch / "study.ttt"
    words = ["studies", "export", analysis.id, file]
    yield Feature("export", words, lambda: export_to(analysis.id, file), "studies")
    yield Feature("import", ["studies", "import", file], lambda: import_file(file, file.name))


def replicate(analysis, second):
    """Between two studies, as the page's job does it. The command reads the second cohort's files too."""
    context = Context(analysis.folder)
    tests, runs = (
        tuple((one, one) for one in own) for own in (context.result.tests, context.result.run_names)
    )
    ReplicationTask(second.id, second.name, second.modelled_revision, tests, runs, ()).run(context)


def timed(call, *arguments, **options):
    """What it returns, its CPU seconds with those of its processes, and its seconds on the clock."""
    cpu, start = sum(os.times()[:4]), time.perf_counter()
    value = call(*arguments, **options)
    return value, sum(os.times()[:4]) - cpu, time.perf_counter() - start


def measure(make, folder, targets):
    case, workspace = make(folder), folder / "workspace"
    os.environ["TTT_WORKSPACE"] = str(workspace)
    (study, reading, _), second = timed(imported, case, *case.cohorts[0]), imported(case, *case.cohorts[1])
    analysis, ranking, _ = timed(analysed, study, edge_scaling="cohort", **case.settings)
    print(f"\n{make.__name__}: reading {reading:.1f} s, the analysis {ranking:.1f} s")
    print(f"{'':<24}{'command':>8}{'GB':>6}{'Python':>8}{'page':>8}")
    app_test("test", analysis=analysis.id)  # the first page loads the libraries
    checks = []
    for one in features(case, analysis, second, folder):
        cost, command, _ = timed(whole_process, [*TTT, *one.command], workspace)
        _, python, waited = timed(one.call)
        page = f"{timed(app_test, one.page, analysis=analysis.id, **one.view)[1]:.2f}" if one.page else ""
        print(f"{one.name:<24}{command:8.1f}{cost.gigabytes:6.2f}{python:8.2f}{page:>8}", flush=True)
        if one.name.startswith(("control", "brain map")):
            checks.append((one.name, cost, cost.seconds < 60 and cost.gigabytes < 1.5, "60 s and 1.5 GB"))
        elif one.name == "replicate":
            checks.append(("replication between two studies", f"{waited:.1f} s", waited < 10, "10 s"))
        elif one.name == "subgroups":
            shown, other = app_test("test", analysis=analysis.id, more="groups"), case.choices.tests[1]
            waited = timed(open_page, shown, "test", analysis=analysis.id, more="groups", test=other)[2]
            checks.append(("another test's subgroups, on the page", f"{waited:.2f} s", waited < 0.3, "0.3 s"))
    if make is paper:
        tuned = timed(analysed, study, edge_scaling="cohort", tune=True, repeats=10, permutations=100)
        print(f"A tenth of the analysis, tuned: {tuned[1]:.1f} s")
        for check in checks:
            targets.check(*check)


def main():
    targets, cases = Targets(), {make.__name__: make for make in (paper, abide, large)}
    logging.disable(logging.WARNING)  # Streamlit's, about running without a server
    server.Access.signed_in = lambda *_: True  # AppTest has no cookies
    for name in sys.argv[1:] or cases:
        if name == "abide" and not FOLDER.is_dir():
            print(f"\nabide: skipped, as {FOLDER} is absent")
            continue
        with tempfile.TemporaryDirectory() as folder:
            measure(cases[name], Path(folder), targets)
    targets.finish()


if __name__ == "__main__":
    main()
