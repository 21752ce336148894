"""How often two equally predictable tests are called different when different people have them.

python -m benchmarks.calibration_subsets [--abide FOLDER] prints its table in docs/validation.md.

everyone: nobody lacks a score.
low scorers missing: each test is missing for the 30% who are lowest on its own score plus as much noise.
patients: both tests are had by the patients, and each by half of the others. Those others score 2 SD lower on
    the first test. On the second they get noise that adds as much variance, so that both are learnt as well.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.calibration import KINDS, NETWORKS, SIGNALS, draw_people
from benchmarks.measure import Targets
from ttt_core import Settings, read_connectomes
from ttt_core.base.threads import threads
from ttt_core.data.network import Network
from ttt_core.model.crossval import cross_validate
from ttt_core.model.edges import EdgeSource
from ttt_core.model.problem import Problem
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.differences import difference

CASES = "everyone", "low scorers missing", "patients"
PAIRS = 6  # of each kind of score, in each cohort


def simulated(rng, n=200):
    """Edges, covariates, scores (2 × pairs × participants, a kind at a time), and who is a patient."""
    edges, age, scores, _ = draw_people(rng, n, "unrelated")
    return edges[:, NETWORKS[0]], age, np.stack([scores[::2], scores[1::2]]), np.arange(n) < n // 2


def read_abide(folder):
    """The default network's edges, the covariates, and who has autism."""
    connectomes = read_connectomes(folder / "timeseries.zip")
    ids = [int("".join(filter(str.isdigit, name))[-5:]) for name in connectomes.participants]
    people = pd.read_csv(folder / "phenotypes.csv", index_col="SUB_ID").loc[ids]
    nodes = pd.read_csv(folder / "networks.csv").query("network == 'Default'")["node"]
    edges = connectomes.edges[:, 0, Network("Default", tuple(nodes)).edge_mask(connectomes.n_nodes)]
    design = pd.get_dummies(people[["AGE_AT_SCAN", "SEX", "SITE_ID"]], drop_first=True).to_numpy(float)
    return edges[:, np.isfinite(edges).all(axis=0)], design, (people["DX_GROUP"] == 1).to_numpy()


def planted(edges, design, patients, rng):
    """Both tests of a pair reflect one random weighting of the edges, each with noise of its own."""
    signals = rng.normal(size=(len(KINDS), PAIRS, edges.shape[1])) @ (edges / edges.std(axis=0)).T
    signals = (signals - signals.mean(axis=-1, keepdims=True)) / signals.std(axis=-1, keepdims=True)
    scores = []
    for (shape, strength), signal in zip(KINDS, signals, strict=True):
        r = SIGNALS[strength]
        score = r * signal + (1 - r**2) ** 0.5 * rng.normal(size=(2, *signal.shape))
        scores.append(np.exp(0.55 * score) if shape == "skewed" else score)
    return edges, design, np.hstack(scores), patients


def with_gaps(rng, scores, patients, case):
    scores = scores / scores.std(axis=-1, keepdims=True)
    if case == "low scorers missing":
        standing = scores + rng.normal(size=scores.shape)
        scores[standing < np.quantile(standing, 0.3, axis=-1, keepdims=True)] = np.nan
    elif case == "patients":
        first, second = np.array_split(rng.permutation(np.flatnonzero(~patients)), 2)
        share = patients.sum() / (patients.sum() + len(first))
        scores[0][:, first] -= 2
        scores[1][:, second] += 2 * share**0.5 * rng.normal(size=(scores.shape[1], len(second)))
        scores[0][:, second] = scores[1][:, first] = np.nan
    return scores


def false_differences(draw, case, cohorts):
    """For each kind of score, the share of pairs with p under 0.05, with and without centring."""
    found = []
    for number in range(cohorts):
        rng = np.random.default_rng([number, CASES.index(case)])
        edges, design, scores, patients = draw(rng)
        everyone, settings = np.arange(len(edges)), Settings(2, 10, 0, number, edge_scaling="cohort")
        scores = np.vstack(with_gaps(rng, scores, patients, case))
        columns = [np.arange(edges.shape[1])]
        problem = Problem(EdgeSource(edges, everyone), columns, design, scores, everyone, settings)
        with threads(1) as pool:
            repeats = [one for _, one in cross_validate(problem, range(2), pool, lambda _: None)]
        observed = np.split(np.stack([one.observed for one in repeats]), 2, axis=1)
        predicted = np.split(np.stack([one.predicted[0] for one in repeats]), 2, axis=1)
        # With the others blanked beforehand, `difference` sees nobody left out, and so centres nothing.
        blanked = [values + 0 * sum(observed) for values in observed]
        p = [difference(*zip(values, predicted, strict=True)).p for values in (observed, blanked)]
        found.append(np.reshape(p, (2, len(KINDS), PAIRS)) < LEVEL)
    return pd.DataFrame(np.mean(found, axis=(0, 3)).T, columns=["centred", "not centred"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--abide", type=Path, help="holds timeseries.zip, phenotypes.csv and networks.csv")
    folder, targets, worst = parser.parse_args().abide, Targets(), 0
    sources = {"simulated": (simulated, 60)}
    if folder:
        sources["ABIDE"] = partial(planted, *read_abide(folder)), 30
    print("| connectomes | case | pairs | false differences | without centring |\n" + "|---" * 5 + "|")
    for name, (draw, cohorts) in sources.items():
        for case in CASES:
            rates = 100 * false_differences(draw, case, cohorts)
            cells = [f"{one.mean():.1f} ({one.min():.1f}–{one.max():.1f})" for _, one in rates.items()]
            print(
                f"| {name} | {case} | {cohorts * PAIRS * len(KINDS):,} |", " | ".join(cells), "|", flush=True
            )
            worst = max(worst, rates["centred"].max())
    targets.check("False differences, at worst", f"{worst:.1f}%", worst <= 8, "8%")
    targets.finish()


if __name__ == "__main__":
    main()
