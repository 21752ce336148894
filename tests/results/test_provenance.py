"""One record of an analysis, from the dashboard, the command and Python."""

import json
from argparse import ArgumentParser
from dataclasses import replace
from inspect import signature

import numpy as np
import pandas as pd
import pytest

import ttt_core
from tests.cohorts import NETWORKS, analysed, simulate, update_study
from ttt_core import api, load_result
from ttt_core.cli import main
from ttt_core.commands import run
from ttt_core.data.choices import Choices
from ttt_core.data.options import ConnectomeOptions, TableOptions
from ttt_core.networks.atlas import load_atlas
from ttt_core.networks.files import read_networks
from ttt_core.report.methods import methods_paragraph
from ttt_core.workspace.importing import import_study
from ttt_core.workspace.studies import keep_file
from ttt_core.workspace.study_tables import add_tables


def test_all_three_interfaces_keep_the_same_record(tmp_path):
    cohort = simulate()
    files = cohort.save(tmp_path)
    connectomes, scores, networks = files[1::2]
    cohort.table["memory"] = cohort.table["memory"].clip(upper=cohort.table["memory"].median())
    cohort.table.loc[4, "age"], cohort.table.loc[7, "speed"], cohort.table["noise"] = np.nan, 55, 1
    pd.concat([cohort.table.assign(visit=visit) for visit in ("baseline", "year 1")]).to_csv(
        scores, index=False
    )
    centres = pd.DataFrame(np.random.default_rng(0).uniform(-45, 45, (12, 3)), columns=[*"xyz"])
    centres.to_csv(atlas := tmp_path / "centres.csv", index=False)
    tests, covariates = ["memory", "speed", "noise"], ["age", "site"]

    options = {
        "tests": tests,
        "covariates": covariates,
        "missing_codes": ["speed=55"],
        "where": ["visit=baseline"],
    }
    options |= {"runs": ["run1"], "atlas": atlas, "repeats": 1, "permutations": 0}
    in_python = ttt_core.rank_tests(connectomes, scores, networks, **options)
    words = [
        f"--{name.replace('_', '-')}={','.join(one) if isinstance(one, list) else one}"
        for name, one in options.items()
    ]
    assert main(["run", *files, *words, "--out", str(tmp_path / "out")]) == 0
    study = import_study("Study", tmp_path / "connectomes.npz", ConnectomeOptions())
    add_tables(study.id, [(tmp_path / "scores.csv", TableOptions(missing_codes=("speed=55",)))])
    study = update_study(
        study.id,
        choices=Choices(where={"visit": "baseline"}, tests=tests, covariates=covariates, runs=["run1"]),
        atlas=keep_file(study.folder, atlas.name, atlas.read_bytes()),
        networks=read_networks(networks, load_atlas(atlas)).networks,
    )
    on_the_page = load_result(analysed(study, repeats=1, permutations=0).folder)

    record = in_python.provenance
    assert record == load_result(tmp_path / "out").provenance == on_the_page.provenance
    assert (record.choices.where, record.choices.categories) == (
        Choices(where="visit=baseline").where,
        ("site",),
    )
    assert [one.name for one in (*record.left_out, *record.tests_left_out)] == ["sub-005", "noise"]
    assert "Ceiling effect in 'memory'" in record.warnings[0]
    assert record.inputs.atlas.name == "centres.csv"
    assert json.loads((tmp_path / "out" / "run.json").read_text("utf-8"))["warnings"] == list(record.warnings)

    later = replace(study, choices=replace(study.choices, where={"visit": "year 1"}))
    year_1 = load_result(analysed(later, repeats=1, permutations=0).folder)
    assert year_1.notes != record.notes
    assert "selected by visit = year 1." in methods_paragraph(year_1)


def test_python_takes_every_option_of_the_command():
    run.add_arguments(parser := ArgumentParser())
    in_python = {*signature(ttt_core.rank_tests).parameters}
    in_python |= {name for kind in api._OPTION_NAMES for name in api.option_names(kind).values()}
    assert {action.dest for action in parser._actions} - in_python == {"help", "out", "quality"}
    with pytest.raises(TypeError, match="unexpected keyword argument 'repeat'"):
        simulate().rank(repeat=2)


def test_268_nodes_get_their_atlas_however_the_networks_are_given():
    result = simulate(n=30, n_nodes=268, n_runs=1).rank(NETWORKS, repeats=1)
    assert (result.provenance.inputs.atlas.source, result.centres.shape) == ("shen268", (268, 3))


def test_an_array_is_found_again_by_a_path_given_as_text(tmp_path):
    cohort = simulate()
    ttt_core.write_outputs(cohort.rank(), tmp_path / "out")
    np.savez(tmp_path / "c.npz", connectomes=cohort.matrices, participants=cohort.table["id"].to_numpy(str))
    given = {"connectomes": str(tmp_path / "c.npz")}
    assert len(ttt_core.run_control(tmp_path / "out", "whole-brain", **given).table) == 3
    assert len(ttt_core.run_brain_map(tmp_path / "out", "memory", "front", **given).by_node) == 12
    assert len(ttt_core.open_splits(tmp_path / "out", 1, "cohort", **given).discovery) == 20
