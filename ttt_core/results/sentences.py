"""Rankings and cards in plain words. No sentence claims more than its statistics."""

import pandas as pd

from ttt_core.base.wording import counted, listed
from ttt_core.data.settings import Settings
from ttt_core.results.design import WITHIN_LEVELS, held_out_whole, knots_of
from ttt_core.results.ranking import OTHER, Side, findings, standing
from ttt_core.results.result import Result
from ttt_core.stats.chance import LEVEL

_NO_TEST = "There were no permutations, so nothing was tested against chance."
_FEW_GROUPS = 30
ASSOCIATION = (
    "A prediction shows an association across people. It does not show that a network causes a score, and it "
    "is no measure of one person."
)


def overview_sentences(result: Result) -> list[str]:
    sentences = [f"How well each network predicts each test, in {_sample_size(result, result.statistics)}."]
    if untested := _untested(result):
        sentences.append(untested)
    else:
        table = findings(result)
        found = table.loc[table["found"], "test"].unique()
        sentences.append(
            f"Some network predicts {len(found)} of {counted(len(result.tests), 'test')} better than chance."
            if len(found)
            else "No network predicts any test better than chance here."
        )
        starred = table.loc[(table["q_tests"] < LEVEL) & ~table["test"].isin(found), "test"]
        sentences += _too_weak(result, "Starred below", starred.unique().tolist())
    sentences += within_sentences(result)
    if result.tests_left_out:
        sentences.append(f"{counted(len(result.tests_left_out), 'test')} could not be analysed; see below.")
    return sentences


def ranking_sentences(result: Result, by: Side, name: str) -> list[str]:
    """The card's claims, so that a ranking and its card never disagree."""
    table = standing(result, by, name)
    return [card_headline(result, by, table), *card_sentences(result, by, table)]


def card_headline(result: Result, by: Side, table: pd.DataFrame) -> str:
    """`table`, here and below, is a `ranking.standing`."""
    if untested := _untested(result):
        return untested
    name, found = table[by].iloc[0], table.loc[table["found"], OTHER[by]].tolist()
    if not found:
        none = f"{name} predicts no test" if by == "network" else f"No network predicts {name}"
        return f"Nothing was found. {none} better than chance here."
    share = f"{len(found)} of {counted(len(table), OTHER[by])}"
    claim = f"{name} predicts {share}" if by == "network" else f"{name} is predicted by {share}"
    return f"{claim} better than chance" + ("." if len(found) == len(table) > 1 else f": {_some(found, 5)}.")


def card_sentences(result: Result, by: Side, table: pd.DataFrame) -> list[str]:
    best = table.iloc[0]
    size = result.sample.headcount(result.sample.scores[best["test"]].notna().to_numpy())
    if not _untested(result) and not table["found"].any():
        top = table["r2_high"].max()
        limit = f"An R² of up to {top:.2f} cannot be ruled out." if top >= 0.005 else ""
        order = "The order below means little." if len(table) > 1 else ""
        return [*filter(None, [order, limit]), *_hints(result, by, table)]
    sentences = [
        f"{'The highest is' if len(table) > 1 else 'For'} {best[OTHER[by]]}: R² {best['r2']:z.2f} "
        f"(95% interval {best['r2_low']:z.2f} to {best['r2_high']:z.2f}, {size})."
    ]
    if best["found"] and best["r2_low"] <= 0:
        sentences.append("The interval includes 0, so the prediction may be too weak to be of use.")
    elif not best["found"] and table["found"].any():
        sentences.append("That value itself could be chance.")
    return [*sentences, *_leader(by, table), *_hints(result, by, table)]


def sample_sentences(result: Result, table: pd.DataFrame, covariate_share: float | None) -> list[str]:
    sentences = [f"Based on {_sample_size(result, table)}."]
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
        *group_sentences(result),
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


def group_sentences(result: Result) -> list[str]:
    groups = result.sample.groups
    if groups is None or groups.nunique() >= _FEW_GROUPS:
        return []
    return [
        f"With only {groups.nunique()} groups in '{groups.name}', intervals and comparisons speak of other "
        "people from these same groups. New groups could differ by more."
    ]


def people(result: Result, *tests: str) -> str:
    """How many participants have all of these tests. A person's repeated scans count once."""
    have = result.sample.scores[list(tests)].notna().all(axis=1).to_numpy()
    return result.sample.headcount(have, "simulated " if result.simulated else "")


def counted_rows(result: Result, count: int) -> str:
    """For a number of rows whose owners are not known: participants, or scans where people have several."""
    return counted(count, f"{'simulated ' if result.simulated else ''}{result.sample.unit}")


def _sample_size(result: Result, table: pd.DataFrame) -> str:
    least, most = table["n"].min(), table["n"].max()
    fullest = table["test"].iloc[table["n"].argmax()]
    return (f"{least:,} to " if least < most else "") + people(result, fullest)


def _some(names: list[str], most: int) -> str:
    """A last name takes no more room than "and 1 more"."""
    return listed(names, most + 1 if len(names) == most + 1 else most)


def _untested(result: Result) -> str | None:
    count = result.settings.permutations
    if not count:
        return _NO_TEST
    if result.partial:
        return "Repeats are still to come, so nothing has been tested against chance yet."
    if 1 / (count + 1) >= LEVEL:
        return f"With {counted(count, 'permutation')}, nothing can beat chance. Run again with 1,000."
    return None


def _leader(by: Side, table: pd.DataFrame) -> list[str]:
    rest, kind = table.iloc[1:], OTHER[by]
    tied = rest.loc[rest["tied_with_leader"], kind].tolist()
    if rest.empty:
        return []
    if not tied:
        return [f"It stands out from every other {kind}."]
    rivals = f"any other {kind}" if len(tied) == len(rest) > 1 else _some(tied, 4)
    return [f"It cannot be told from {rivals}, so this sample does not show that it is the best."]


def _hints(result: Result, by: Side, table: pd.DataFrame) -> list[str]:
    """Accounts for the entries that have a star in the ranking and are not claimed."""
    starred = table.loc[(table[f"q_{OTHER[by]}s"] < LEVEL) & ~table["found"], OTHER[by]].tolist()
    return _too_weak(result, "Starred in the ranking", starred)


def _too_weak(result: Result, opening: str, starred: list[str]) -> list[str]:
    if not starred:
        return []
    return [
        f"{opening}, but too weak to count as a finding among all {len(result.statistics):,} "
        f"results: {_some(starred, 4)}."
    ]


def settings_sentence(result: Result) -> str:
    settings, sample = result.settings, result.sample
    folds = "" if sample.folds is None else f" (folds from '{sample.folds.name}')"
    groups = "" if sample.groups is None else f", keeping each '{sample.groups.name}' in one fold"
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
