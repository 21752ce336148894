"""An analysis's sample and settings in plain words."""

from collections.abc import Iterable

import pandas as pd

from ttt_core.base.wording import counted, listed
from ttt_core.data.settings import Settings
from ttt_core.results.design import WITHIN_LEVELS, held_out_whole, knots_of
from ttt_core.results.result import Result

_FEW_GROUPS = 30
ASSOCIATION = (
    "A prediction shows an association across people. It does not show that a network causes a score, and it "
    "is no measure of one person."
)


def sample_sentences(result: Result, table: pd.DataFrame, covariate_share: float | None) -> list[str]:
    sentences = [f"Based on {sample_size(result, table)}."]
    covariates = listed(result.sample.covariates)
    if not covariates:
        sentences.append(
            "No covariates were removed, so age, site or head motion could explain a prediction."
        )
    elif covariate_share is None:
        sentences.append(f"R² is a share of the variance left after removing {covariates}.")
    else:
        sentences.append(
            f"The covariates ({covariates}) removed {covariate_share:.0%} of the test's variance; "
            "R² is a share of the rest."
        )
    return [
        *sentences,
        *within_sentences(result),
        *group_sentences(result, table["test"].tolist()),
        *([ASSOCIATION] if table["found"].any() else []),
    ]


def within_sentences(result: Result) -> list[str]:
    if not (whole := held_out_whole(result.sample)):
        return []
    if result.provenance.method == 1:
        return [
            f"An earlier release did not centre the categories of {whole} that are held out whole, which can "
            "give false findings. Run the analysis again."
        ]
    return [WITHIN_LEVELS.format(whole)]


def group_sentences(result: Result, tests: Iterable[str] | None = None) -> list[str]:
    """Only the groups in which someone has a test count for it."""
    if (groups := result.sample.groups) is None:
        return []
    counts = result.sample.scores[list(set(tests or result.tests))].notna().groupby(groups).any().sum()
    if (least := counts.min()) >= _FEW_GROUPS:
        return []
    some = f"{least} to {counts.max()} groups" if least < counts.max() else counted(least, "group")
    return [
        f"Intervals and comparisons allow for new groups of '{groups.name}', and are wide with only {some}."
    ]


def people(result: Result, *tests: str) -> str:
    """How many participants have all of these tests. A person's repeated scans count once."""
    have = result.sample.scores[list(tests)].notna().all(axis=1).to_numpy()
    return result.sample.headcount(have, "simulated " if result.simulated else "")


def counted_rows(result: Result, count: int) -> str:
    """For a number of rows whose owners are not known: participants, or scans where people have several."""
    return counted(count, f"{'simulated ' if result.simulated else ''}{result.sample.unit}")


def sample_size(result: Result, table: pd.DataFrame) -> str:
    least, most = table["n"].min(), table["n"].max()
    fullest = table["test"].iloc[table["n"].argmax()]
    return (f"{least:,} to " if least < most else "") + people(result, fullest)


def settings_sentence(result: Result) -> str:
    settings, sample = result.settings, result.sample
    folds = "" if sample.folds is None else f" (folds from '{sample.folds.name}')"
    groups = "" if sample.groups is None else f", keeping each '{sample.groups.name}' in one fold"
    if sites := result.provenance.choices.new_sites:
        folds, groups = f", holding out each '{sites}' in turn", ""
    scaling = "inside each fold" if settings.edge_scaling == "fold" else "once on the whole cohort (quick)"
    return (
        f"{counted(settings.repeats, 'repeat')} of {settings.folds}-fold cross-validation{folds}{groups}; "
        f"{counted(settings.permutations, 'permutation')}; {model_words(settings)}, seed "
        f"{settings.seed}; edges scaled {scaling}. Runs: {', '.join(result.run_names)}. "
        f"Covariates: {', '.join(sample.covariates) or 'none'}{shape_words(result)}."
    )


def shape_words(result: Result) -> str:
    """How the numeric covariates were removed, in brackets, or '' where there are none."""
    numeric = result.sample.covariates.select_dtypes("number")
    shape = result.settings.covariate_shape
    if curved := [str(name) for name, values in numeric.items() if len(knots_of(values.to_numpy(), shape))]:
        return f" (with a natural cubic spline for {listed(curved, len(curved))})"
    return " (numbers as straight lines)" if numeric.shape[1] else ""


def model_words(settings: Settings) -> str:
    return f"{'a linear kernel, ' if settings.kernel == 'linear' else ''}{parameter_words(settings)}"


def parameter_words(settings: Settings) -> str:
    """σ and λ, or what they were chosen from. The linear kernel has no σ."""
    values = {"σ": (settings.sigma, settings.sigma_grid), "λ": (settings.ridge, settings.ridge_grid)}
    if settings.kernel == "linear":
        del values["σ"]
    if not settings.tune:
        return ", ".join(f"{name} {value:g}" for name, (value, _) in values.items())
    grids = (f"{name} ({', '.join(f'{one:g}' for one in grid)})" for name, (_, grid) in values.items())
    return f"{' and '.join(grids)} chosen for each score inside each training fold"
