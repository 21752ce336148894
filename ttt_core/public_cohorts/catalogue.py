"""All that is known of each public cohort. The other modules read this table, and name no cohort."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ttt_core.composites.composite import Composite
from ttt_core.composites.subscores import Scale
from ttt_core.data.choices import Choices, Rule
from ttt_core.data.options import ConnectomeOptions, TableOptions
from ttt_core.workspace.studies import ExpectedColumn
from ttt_core.workspace.study_columns import COVARIATE, SUBGROUP

UNTRIED = (
    "The real download has not been run: it was tested only against a local mirror. The sizes are estimates."
)


def address() -> str:
    """Of the server that holds every cohort's bucket, or of its mirror."""
    return (os.environ.get("TTT_COHORT_URL") or "https://s3.amazonaws.com").rstrip("/")


@dataclass(frozen=True)
class Source:
    """Where a cohort's files are. Paths start at `folder`."""

    bucket: str
    folder: str
    through: Literal["listing", "nilearn"]
    connectomes: str
    """The folder that is listed for them, or nilearn's name for the derivative."""
    others: tuple[str, ...]
    """The tables and the atlas, but for those that nilearn brings."""
    names: str = ""
    """A regular expression for the names of the listed files that are wanted."""


@dataclass(frozen=True)
class Words:
    """What a column's codes stand for. They become the column `title` of a table of their own."""

    title: str
    column: str
    codes: Mapping[str, str]

    @property
    def table(self) -> str:
        return f"{self.title.lower()}.csv"


@dataclass(frozen=True)
class Published:
    """What a paper reports of the cohort, on the construct networks."""

    paper: str
    participants: int
    tests: tuple[str, ...]
    mean_r2: float
    cells: tuple[tuple[str, str, float], ...]
    """(test, network, R²)"""


@dataclass(frozen=True, kw_only=True)
class PublicCohort:
    id: str
    """Also the ID of its study."""
    name: str
    contents: str
    size: str
    licence: str
    citation: str
    source: Source
    reading: ConnectomeOptions
    columns: tuple[ExpectedColumn, ...]
    question: str
    question_test: str
    runs: int = 1
    choices: Choices = field(default_factory=Choices)
    table_options: TableOptions = field(default_factory=TableOptions)
    words: tuple[Words, ...] = ()
    atlas: str | None = None
    """The name of its file. None is Shen-268."""
    scales: tuple[Scale, ...] = ()
    published: Published | None = None

    @property
    def tables(self) -> list[str]:
        """The names of the tables that are published."""
        own = {words.table for words in self.words}
        return list(dict.fromkeys(column.table for column in self.columns if column.table not in own))

    @property
    def terms(self) -> dict[str, str]:
        """What is shown before anything is downloaded."""
        return {"Size": self.size, "Licence": self.licence, "Cite": self.citation}


# The dataset's descriptions of its columns were matched with the paper's Table 1.
_YALE_TESTS = (
    ExpectedColumn("Boston Naming Test", "bnt.tsv", "bnt_totalScore_std"),
    ExpectedColumn("Reading", "wrat.tsv", "wrat_cr_std"),
    ExpectedColumn("Verbal Learning", "wraml.tsv", "wraml_vl_cr_std"),
    ExpectedColumn("Verbal Learning with Delay", "wraml.tsv", "wraml_vl_cr_delay_std"),
    ExpectedColumn("Finger Windows", "wraml.tsv", "wraml_FW_std"),
    ExpectedColumn("Symbol Search", "wais.tsv", "wais_symbol_scaled"),
    ExpectedColumn("Coding", "wais.tsv", "wais_coding_scaled"),
    ExpectedColumn("Letter-Number Sequencing", "wais.tsv", "wais_LN_scaled"),
    ExpectedColumn("Cancellation", "wais.tsv", "wais_canc_tot_scaled"),
    ExpectedColumn("Trail Making", "dkefs.tsv", "dkefs_tm_cond4_scaled"),
    ExpectedColumn("Verbal Fluency 1", "dkefs.tsv", "dkefs_vf_cond1_scaled"),
    ExpectedColumn("Verbal Fluency 2", "dkefs.tsv", "dkefs_vf_cond2_scaled"),
    ExpectedColumn("Color-Word Interference", "dkefs.tsv", "dkefs_cw_cond3_scaled"),
    ExpectedColumn("20 Questions", "dkefs.tsv", "dkefs_20q_was_scaled"),
    ExpectedColumn("Vocabulary", "wasi.tsv", None, hint="The paper takes its T-score."),
    ExpectedColumn("Matrix Reasoning", "wasi.tsv", None, hint="The paper takes its T-score."),
)
_BRIEF_TOTAL = ExpectedColumn("BRIEF-A Behavioral Regulation", "brief.tsv", "brief_BRI_raw", direction=-1)
_BRIEF_PARTS = (
    ExpectedColumn("BRIEF-A Inhibit", "brief.tsv", "brief_inhib_raw", direction=-1),
    ExpectedColumn("BRIEF-A Shift", "brief.tsv", "brief_shift_raw", direction=-1),
    ExpectedColumn("BRIEF-A Emotional Control", "brief.tsv", "brief_emo_raw", direction=-1),
    ExpectedColumn("BRIEF-A Self-Monitor", "brief.tsv", "brief_sm_raw", direction=-1),
)
_YALE_COLUMNS = (
    *_YALE_TESTS,
    _BRIEF_TOTAL,
    *_BRIEF_PARTS,
    ExpectedColumn("Age", "demographics.tsv", "age_at_test", COVARIATE),
    ExpectedColumn("Sex", "demographics.tsv", "Sex", COVARIATE, is_category=True),
    ExpectedColumn("Race", "demographics.tsv", "Race", COVARIATE, is_category=True),
    ExpectedColumn(
        "English as a first language",
        "demographics.tsv",
        "EnglishPrimary_1_OrSecondary_2_",
        COVARIATE,
        is_category=True,
    ),
    ExpectedColumn("Years of education", "demographics.tsv", "HighestYearOfSchool", COVARIATE),
)
_YALE = PublicCohort(
    id="yale",
    name="YaleNeuroConnect",
    contents="The paper's own cohort: about 300 adults with and without psychiatric diagnoses, eight runs, "
    "16 named tests and the BRIEF-A subscores.",
    size="about 1.5 GB (an estimate)",
    licence="CC0, free for any use",
    citation="OpenNeuro ds007286, doi:10.18112/openneuro.ds007286.v1.0.7; Samardzija et al. 2026, "
    "Nature Communications 17:7650",
    source=Source(
        "openneuro.org",
        "ds007286",
        "listing",
        "derivatives/MC_Shen268",
        tuple(dict.fromkeys(f"phenotype/{column.table}" for column in _YALE_COLUMNS)),
        r"sub-[\w-]+_task-(rest|card|eyes|gradCPT|movies|nBack|SST)(_run-\d+)?"
        r"_atlas-shen268_desc-bis_matrix\.tsv",
    ),
    reading=ConnectomeOptions("*_atlas-shen268_desc-bis_matrix.tsv", kind="matrix", values="z"),
    runs=8,
    columns=_YALE_COLUMNS,
    scales=(
        Scale(
            Composite(
                tuple((str(part.name), 1) for part in _BRIEF_PARTS), raw_points=True, name=_BRIEF_TOTAL.title
            ),
            _BRIEF_TOTAL.name,
        ),
    ),
    question="What does the Boston Naming Test tap?",
    question_test="Boston Naming Test",
    published=Published(
        "Samardzija et al. 2026",
        302,
        tuple(test.title for test in _YALE_TESTS),
        0.047,
        (
            ("Color-Word Interference", "Working memory", 0.084),
            ("Color-Word Interference", "Attention", 0.081),
            ("Color-Word Interference", "Cognitive control", 0.073),
        ),
    ),
)

_PHENOTYPES = "Phenotypic_V1_0b_preprocessed1.csv"
_DIAGNOSIS = Words("Diagnosis", "DX_GROUP", {"1": "autism", "2": "control"})
_ABIDE = PublicCohort(
    id="abide",
    name="ABIDE",
    contents="871 children and adults with and without autism, from 20 sites: one resting run, IQ, the "
    "Social Responsiveness Scale (SRS) and the ADOS.",
    size="about 0.35 GB (an estimate)",
    licence="for non-commercial research only",
    citation="Di Martino et al. 2014, Molecular Psychiatry 19:659; Craddock et al. 2013, The Neuro Bureau "
    "Preprocessing Initiative",
    source=Source(
        "fcp-indi",
        "data/Projects/ABIDE_Initiative",
        "nilearn",
        "rois_cc200",
        ("Resources/cc200_roi_atlas.nii.gz",),
    ),
    reading=ConnectomeOptions(
        "*_rois_cc200.1D", names="{participant}_rois_cc200", kind="timeseries", nodes_in="columns"
    ),
    columns=(
        ExpectedColumn("Full-scale IQ", _PHENOTYPES, "FIQ"),
        ExpectedColumn("Verbal IQ", _PHENOTYPES, "VIQ"),
        ExpectedColumn("Performance IQ", _PHENOTYPES, "PIQ"),
        ExpectedColumn("SRS total", _PHENOTYPES, "SRS_RAW_TOTAL", direction=-1),
        ExpectedColumn("ADOS total", _PHENOTYPES, "ADOS_TOTAL", direction=-1),
        ExpectedColumn("Age", _PHENOTYPES, "AGE_AT_SCAN", COVARIATE),
        ExpectedColumn("Sex", _PHENOTYPES, "SEX", COVARIATE, is_category=True),
        ExpectedColumn("Site", _PHENOTYPES, "SITE_ID", COVARIATE, is_category=True),
        ExpectedColumn("Head motion", _PHENOTYPES, "func_mean_fd", COVARIATE),
        ExpectedColumn(_DIAGNOSIS.title, _DIAGNOSIS.table, _DIAGNOSIS.title, SUBGROUP),
    ),
    # nilearn downloads only the scans that pass these checks. A folder from elsewhere may hold the rest.
    choices=Choices(
        id_column="FILE_ID",
        where=(
            Rule("qc_rater_1", "=", "OK"),
            Rule("qc_anat_rater_2", "=", "OK,maybe"),
            Rule("qc_func_rater_2", "=", "OK,maybe"),
            Rule("qc_anat_rater_3", "=", "OK"),
            Rule("qc_func_rater_3", "=", "OK"),
        ),
    ),
    table_options=TableOptions(missing_codes=("-9999",)),
    words=(_DIAGNOSIS,),
    atlas="cc200_roi_atlas.nii.gz",
    question="What does IQ tap?",
    question_test="Full-scale IQ",
)

COHORTS = {cohort.id: cohort for cohort in (_YALE, _ABIDE)}
