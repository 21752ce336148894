"""Relatives and one person's scans stay in one fold unasked, and coded sites are categories."""

import json

import numpy as np
import pandas as pd
import pytest

import ttt_core
from tests.cohorts import analysed, simulate
from ttt_core.base.errors import InputError
from ttt_core.base.names import names
from ttt_core.cli import main
from ttt_core.confirmation.record import set_aside
from ttt_core.confirmation.task import both_parts
from ttt_core.readers.quality.edge_summary import summarise_edges
from ttt_core.readers.quality.report import quality_report
from ttt_core.report.cards import card_of
from ttt_core.report.methods import methods_paragraph
from ttt_core.results.verdict_sentences import overview_sentences
from ttt_core.workspace.reopening import reopen_cohort

PAIRS = np.arange(60) // 2 + 1


def with_columns(n=60, **columns):
    cohort = simulate(n=n)
    cohort.table = cohort.table.assign(**columns)
    return cohort


def quick(cohort, **options):
    return cohort.rank(**{"tests": None, "repeats": 1} | options)


def test_twins_noise_is_predicted_only_without_the_default():
    cohort, rng = with_columns(family_id=PAIRS), np.random.default_rng(0)
    cohort.matrices[1::2] = 0.9 * cohort.matrices[::2] + 0.1 * cohort.matrices[1::2]
    cohort.table["noise"] = rng.normal(size=30).repeat(2)
    default, chosen, none = (
        cohort.rank(tests=["noise"], covariates=[], groups=groups) for groups in (None, "family_id", "None")
    )
    pd.testing.assert_frame_equal(default.summary, chosen.summary)
    assert default.summary["r2"].max() < 0.05 < none.summary["r2"].min()
    assert (default.provenance.warnings, none.sample.groups) == ((), None)
    assert "'family_id' were not kept in one fold" in none.provenance.warnings[0]


@pytest.mark.parametrize(
    "name",
    names(
        "FamilyID,fam_id,rel_family_id,twin pair,TwinPairID,household,Mother_ID,FID,famid,Family,family no.,"
        "pair_id,participant_id,Subject,subjectkey,src_subject_id,PatientID,person"
    ),
)
def test_such_a_column_is_the_group_and_no_test(name):
    result = quick(with_columns(**{name: PAIRS + 1000}))
    assert (result.sample.groups.name, result.tests) == (name, ("memory", "speed", "noise"))
    assert result.sample.group_codes.tolist() == (PAIRS - 1).tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("family_history", PAIRS % 2),
        ("family_income", PAIRS),
        ("household_size", PAIRS % 6),
        ("mspss_family", PAIRS),
        ("parent", PAIRS),
        ("family", PAIRS / 7),
        ("twin_id", np.arange(60) % 2),
        ("study_id", np.arange(60) % 5),
        ("family_id", np.arange(60)),
    ],
)
def test_columns_that_only_sound_like_it_are_not(name, values):
    assert quick(with_columns(**{name: values})).sample.groups is None


@pytest.mark.parametrize("blank", [None, "n/a", "none", 0, -999])
def test_whoever_has_no_family_is_a_family_of_one(blank):
    sample = quick(with_columns(family_id=[*PAIRS[:40], *[blank] * 20])).sample
    assert sample.group_codes.tolist() == [*(PAIRS[:40] - 1), *range(20, 40)]


def test_people_and_families_are_both_kept_whole():
    family = [f"F{number}" for number in np.arange(60) // 4]
    family[1] = family[56] = family[57] = None
    mother = [*range(59), 8]  # a half-sibling, in another family
    sample = quick(with_columns(subject=PAIRS + 1000, family_id=family, Mother_ID=mother)).sample
    assert sample.group_codes.tolist() == [*(np.arange(56) // 4), 14, 14, 2, 2]
    assert sample.headcount() == "60 scans of 30 people"


def test_a_confirmation_keeps_default_families_whole_and_loses_nobody():
    study = set_aside(with_columns(90, family_id=[*PAIRS, *[None] * 30]).study().id)
    result = ttt_core.load_result(analysed(study, repeats=1, permutations=0).folder)
    training, aside, notes = both_parts(study, result, ("memory",))
    assert (len(training.rows) + len(aside.rows), notes) == (90, [])
    assert set(training.groups).isdisjoint(aside.groups)


def test_people_are_counted_and_not_their_scans(run_to_folder):
    cohort = with_columns(participant_id=[f"P{number}" for number in PAIRS])
    cohort.table.loc[:2, "speed"], cohort.table.loc[38:, "noise"] = np.nan, np.nan
    folder = run_to_folder(cohort, "--permutations", "99")
    result = ttt_core.load_result(folder)
    assert "in 57 to 60 scans of 30 people" in overview_sentences(result)[0]
    assert "57 scans of 29 people" in " ".join(card_of(result, "test", "speed").basis)
    assert "in 60 scans of 30 people" in methods_paragraph(result)
    assert "Using 60 scans of 30 people; left out nobody." in result.notes
    assert result.tests_left_out[0].reason == "only 19 participants have it, and 20 are needed"
    whole = reopen_cohort(result)
    quality = quality_report(whole, summarise_edges(whole.connectomes)).scores.set_index("test")
    assert quality.loc["speed", ["n", "missing", "scans"]].tolist() == [29, 1, 57]
    record = json.loads((folder / "run.json").read_text("utf-8"))
    assert (record["participants"], record["scans"], record["groups"]) == (30, 60, "participant_id")
    ungrouped = ttt_core.load_result(run_to_folder(cohort, "--groups", "none", name="none")).sample
    assert (ungrouped.groups, ungrouped.headcount()) == (None, "60 scans of 30 people")


@pytest.mark.parametrize(
    "name",
    names(
        "center,site_num,SiteCode,scanner_model,Centre,sites,SITE_ID,SITEID,scanner_serial,batch,study_site,"
        "race,dx_group,DXGroup,MRIScanner,imagingCentre2,mri_info_deviceserialnumber,age_group"
    ),
)
def test_coded_sites_equal_named_sites(name):
    codes = np.arange(60) % 6 + 1
    coded, named = (
        quick(with_columns(**{name: values}), covariates=[name])
        for values in (codes, [f"site {code}" for code in codes])
    )
    pd.testing.assert_frame_equal(coded.summary, named.summary)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("site_distance_km", PAIRS % 6),
        ("n_sites", PAIRS % 6),
        ("age_at_diagnosis", PAIRS % 6),
        ("composite", PAIRS % 6),
        ("trails_condition_4_scaled", PAIRS % 19),
        ("center", np.linspace(0, 1, 60)),
        ("center", np.arange(60)),
    ],
)
def test_quantities_stay_quantities(name, values):
    assert quick(with_columns(**{name: values}), covariates=[name]).provenance.choices.quantities == (name,)


def test_a_quantity_can_be_stated_and_is_asked_for_where_unclear(tmp_path, capsys):
    cohort = with_columns(100, batch=np.arange(100) % 40)
    with pytest.raises(InputError, match=r'(?s)categories=\["batch"\].*quantities=\["batch"\]'):
        quick(cohort, covariates=["batch"])
    command = ["run", *cohort.save(tmp_path), "--covariates=batch", "--repeats=1", f"--out={tmp_path / 'o'}"]
    assert main(command) == 2
    assert "--quantities batch" in capsys.readouterr().err
    assert main([*command, "--quantities=batch", "--permutations=0"]) == 0
    assert ttt_core.load_result(tmp_path / "o").sample.covariates["batch"].dtype == float
