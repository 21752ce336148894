"""What is known of the programs that write our users' files. The readers hold no such facts themselves.

Every pattern is a regular expression that is searched for in any letter case. Those on files see the path
inside the folder or zip, with forward slashes.
"""

import re
from dataclasses import dataclass
from functools import cache

BEST, SECOND_BEST, SERIES = range(3)
"""The ranks of outputs: the matrices that the method asks for, other matrices, and time series."""


@dataclass(frozen=True)
class Output:
    """A kind of file that holds connectomes."""

    what: str
    rank: int
    pattern: str
    names: str | None = None
    """The template for its names, where an ID may have several words."""


@dataclass(frozen=True)
class Pipeline:
    name: str
    outputs: tuple[Output, ...] = ()
    """A file is the first output, of the first pipeline, whose pattern it fits."""
    version: str = ""
    """The parts of a path that tell two versions of one scan apart, and not two runs."""
    participant: str = ""
    """A participant's label."""
    side_tables: str = ""
    """Files that are never connectomes."""
    combines: tuple[str, ...] = ()
    """A file without these BIDS entities is made from the same data as those with them."""
    position: str = ""
    """A number in a file's name that is a place in a project, and not an ID."""
    id_file: str = ""
    """The file that lists the participants of a stack, beside it or in a folder above."""
    rectangle: tuple[str, ...] = ()
    """The MATLAB variables of a sources × targets matrix, of the sources' names and of the targets'."""
    event_columns: str = ""
    """The columns of a table that tell a participant's rows apart."""
    arm: str = ""
    """The part of an event's name that says only which arm of the study it is in."""
    visit_columns: str = ""
    """Further columns that place a row, and hold no score."""
    state_columns: str = ""
    """Columns that say how far a form was filled in."""
    checkbox_columns: str = ""


_BIDS = r"(^|/)sub-[a-z0-9]+(_[a-z]+-[a-z0-9]+)*_"
PIPELINES = (
    Pipeline(
        "XCP-D",
        (
            Output("matrices of a few volumes", SECOND_BEST, rf"{_BIDS}desc-\d+volumes_(rel|con)mat\."),
            Output("correlation matrices", BEST, rf"{_BIDS}(stat|measure)-pearsoncorrelation_"),
            Output("time series", SERIES, rf"{_BIDS}stat-mean_timeseries\."),
        ),
        side_tables=r"_(design|qc|morph)\.tsv$|_stat-(coverage|reho|alff)_",
        combines=("run", "dir"),
    ),
    Pipeline(
        "giga_connectome",
        (Output("correlation matrices", BEST, rf"{_BIDS}meas-PearsonCorrelation_.*relmat\."),),
    ),
    Pipeline(
        "HALFpipe",
        (
            Output("correlation matrices", BEST, rf"{_BIDS}desc-correlation_matrix\."),
            Output("covariance matrices", SECOND_BEST, rf"{_BIDS}desc-covariance_matrix\."),
        ),
        version=r"(?<![a-z0-9])feature-[a-z0-9]+",
    ),
    Pipeline(
        "BIDS",
        (
            Output("connectivity matrices", BEST, rf"{_BIDS}(relmat|conmat|connectome|matrix)\."),
            Output("time series", SERIES, rf"{_BIDS}timeseries\."),
        ),
        version=r"(?<![a-z0-9])(?:atlas|seg|desc|space|den|res|meas|measure|stat)-[a-z0-9]+",
        combines=("run",),
        participant=r"sub-(?!NDAR_)[^\W_]+",
        side_tables=r"(^|/)(phenotype/[^/]*|participants)\.tsv$"
        r"|_(scans|sessions|events|dseg|motion|outliers|desc-confounds_[a-z]+)\.tsv$",
    ),
    Pipeline(
        "CONN",
        (
            Output("Fisher z matrices", BEST, r"resultsROI_Subject\d+_Condition\d+\.mat$"),
            Output("matrices of everyone", SECOND_BEST, r"resultsROI_Condition\d+\.mat$"),
        ),
        version=r"(?<=firstlevel/)[^/]+/|\b(?:SBC|RRC|ANALYSIS)_\d+/|resultsROI_Condition\d+",
        position=r"(?<![a-z0-9])subject(\d{3,})_(?:condition|session)\d{3}",
        rectangle=("Z", "names", "names2"),
    ),
    Pipeline(
        "DPABI",
        (
            Output(
                "Fisher z matrices",
                BEST,
                r"\bROICorrelation_FisherZ_[^/]+$",
                "ROICorrelation_FisherZ_{participant}",
            ),
            Output(
                "correlation matrices",
                SECOND_BEST,
                r"\bROICorrelation_[^/]+$",
                "ROICorrelation_{participant}",
            ),
            Output("time series", SERIES, r"\bROISignals_[^/]+$", "ROISignals_{participant}"),
        ),
        version=r"\bROISignals_[^/]*/|\bROI(?:Correlation_FisherZ|Correlation|Signals)_",
        side_tables=r"\bROI_(OrderKey|CenterOfMass)_[^/]+$",
    ),
    Pipeline(
        "HCP",
        (
            Output("full correlations", BEST, r"\bnetmats1[^/]*\.txt$"),
            Output("partial correlations", SECOND_BEST, r"\bnetmats2[^/]*\.txt$"),
            Output("netmats", BEST, r"\bnetmats[^/]*\.txt$"),
        ),
        version=r"\bnetmats[^/]*\.txt$|_d\d+_ts\d/",
        side_tables=r"\bsubjectIDs[^/]*\.txt$",
        id_file="subjectIDs.txt",
    ),
    Pipeline(
        "ABIDE",
        version=r"\b(?:ccs|cpac|dparsf|niak)/|\b(?:no)?filt_(?:no)?global/|_rois_[a-z0-9]+(?=\.1D$)",
    ),
    Pipeline("ABCD", participant=r"(?:sub-)?NDAR_?INV[a-z0-9]+"),
    Pipeline(
        "REDCap",
        event_columns=r"^redcap.(event.name|repeat.instrument)$|^(Event Name|Repeat Instrument)$",
        arm=r"_arm_\d+[a-z]?$| \(Arm \d+:.*\)$",
        visit_columns=r"^redcap.(repeat.instance|data.access.group)$|^Repeat Instance$",
        state_columns=r"[_ ]complete$|^Complete\?",
        checkbox_columns=r"[a-z0-9]___\w+$|\(choice=.*\)$",
    ),
)


def any_of(field: str) -> str:
    """The pattern that fits whatever any pipeline's pattern of this name fits."""
    return "|".join(f"(?:{pattern})" for pipeline in PIPELINES if (pattern := getattr(pipeline, field)))


@cache
def known(field: str) -> re.Pattern[str]:
    """`any_of(field)`, ready to search with."""
    return re.compile(any_of(field), re.IGNORECASE)


def find_output(name: str) -> tuple[Pipeline, Output] | tuple[None, None]:
    for pipeline in PIPELINES:
        for output in pipeline.outputs:
            if re.search(output.pattern, name, re.IGNORECASE):
                return pipeline, output
    return None, None
