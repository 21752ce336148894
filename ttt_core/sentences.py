"""Rankings in plain words. No sentence claims more than its statistics."""

from ttt_core.figures.rankings import OTHER, Side, ranked
from ttt_core.readers.wording import counted
from ttt_core.result import Result

_NO_TEST = "There were no permutations, so nothing was tested against chance."


def overview_sentences(result: Result) -> list[str]:
    table = result.statistics
    people = counted(len(result.sample.rows), "simulated participant" if result.simulated else "participant")
    sentences = [f"How well each network predicts each test, in {people}."]
    if not result.settings.permutations:
        sentences.append(_NO_TEST)
    else:
        found = table.loc[table["q_tests"] < 0.05, "test"].nunique()
        sentences.append(
            f"Tests that some network predicts better than chance: {found} of {len(result.tests)}."
        )
    if result.tests_left_out:
        sentences.append(f"{counted(len(result.tests_left_out), 'test')} could not be analysed; see below.")
    return sentences


def ranking_sentences(result: Result, by: Side, name: str) -> list[str]:
    table = ranked(result, by, name)
    best, found = table.iloc[0], (table[f"q_{OTHER[by]}s"] < 0.05).sum()
    highest = (
        f"The highest is {best[OTHER[by]]}: R² {best['r2']:z.2f} "
        f"(95% interval {best['r2_low']:z.2f} to {best['r2_high']:z.2f}, {best['n']} participants)."
    )
    if not result.settings.permutations:
        return [_NO_TEST, highest]
    if not found:
        none = f"{name} predicts no test" if by == "network" else f"No network predicts {name}"
        return [f"{none} better than chance here, so the order below means little."]
    share = f"{found} of {counted(len(table), OTHER[by])}"
    claim = f"{name} predicts {share}" if by == "network" else f"{name} is predicted by {share}"
    return [f"{claim} better than chance.", highest]


def settings_sentence(result: Result) -> str:
    settings, sample = result.settings, result.sample
    folds = "" if sample.folds is None else f" (folds from '{sample.folds.name}')"
    groups = "" if sample.groups is None else f", keeping each '{sample.groups.name}' in one fold"
    scaling = "inside each fold" if settings.edge_scaling == "fold" else "once on the whole cohort (quick)"
    return (
        f"{counted(settings.repeats, 'repeat')} of {settings.folds}-fold cross-validation{folds}{groups}; "
        f"{counted(settings.permutations, 'permutation')}; σ {settings.sigma:g}, λ {settings.ridge:g}, seed "
        f"{settings.seed}; edges scaled {scaling}. Runs: {', '.join(result.run_names)}. "
        f"Covariates: {', '.join(sample.covariates) or 'none'}."
    )
