"""False claims about subgroups, new sites and a second cohort: python -m benchmarks.generalising

Claims are counted on ABIDE's connectomes with planted scores, and again on simulated cohorts from five sites.
An interval needs a population to be true of. For subgroups and sites that is the simulation's, with the
truth from scikit-learn in fresh people. For a replication, second cohorts are drawn from real connectomes.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ttt_core
from benchmarks import calibration
from benchmarks.abide import Abide, answering, planted, rank_tests
from benchmarks.measure import Targets
from tests import plain
from ttt_core.base.threads import threads
from ttt_core.data.settings import Settings
from ttt_core.model.covariates import standardised_residuals, training_bases
from ttt_core.model.crossval import cross_validate
from ttt_core.model.edges import EdgeSource
from ttt_core.model.permutations import draw_orders
from ttt_core.model.problem import Problem
from ttt_core.replication.judging import figures_of
from ttt_core.results.result import Predictions
from ttt_core.results.subgroups import level_codes
from ttt_core.results.verdicts import findings
from ttt_core.stats.levels import within_levels

COUNT, NETWORK, SITES = 1_000, "Default", 5
SCORES = [f"score {number}" for number in range(COUNT)]


class Cohort:
    """ABIDE, with NYU divided by age into three sites so that there are five."""

    def __init__(self):
        abide, self.rng = Abide.read(), np.random.default_rng(2027)
        self.matrices, self.table, self.nodes = abide.matrices(), abide.table, abide.networks[NETWORK]
        self.nyu = (self.table["site"] == "NYU").to_numpy()
        self.table["centre"] = self.table["site"]
        self.table.loc[self.nyu, "centre"] = pd.qcut(self.table["age"][self.nyu], 3, list("abc")).astype(str)
        edges = plain.network_edges(self.matrices[:, None], set(self.nodes))
        self.edges = plain.standardised(edges, self.table[["age", "centre"]], np.ones(len(edges), bool))

    def noise(self, rows=None):
        return self.rng.normal(size=(rows or len(self.table), COUNT))

    def planted(self, share):
        return planted(self.edges, share, COUNT, self.rng)

    def with_scores(self, scores, rows=slice(None), **columns):
        return pd.concat([self.table.assign(**columns), pd.DataFrame(scores, columns=SCORES)], axis=1)[rows]

    def rank(self, table, **options):
        usual = {"tests": SCORES, "covariates": ["age"], "repeats": 5, "permutations": 0, "cache": False}
        inputs = self.matrices, table, {NETWORK: self.nodes}
        return rank_tests(*inputs, participants=self.table["id"], edge_scaling="cohort", **usual | options)


def levels_of(result, column):
    arrays, sample = result.arrays, result.sample
    return within_levels(
        arrays.observed, arrays.predicted[:, 0], level_codes(sample, column)[0], sample.group_codes
    )


def real_claims(cohort):
    """Each false claim's name, and how often it was made."""
    rng, n, site = cohort.rng, len(cohort.table), pd.factorize(cohort.table["centre"])[0]
    pattern = cohort.edges @ rng.normal(size=cohort.edges.shape[1])
    patient = pattern > np.median(pattern)
    table = cohort.with_scores(2 * patient[:, None] + cohort.noise(), group=np.where(patient, "p", "c"))
    result = cohort.rank(table, subgroups="group", permutations=100)
    found = levels_of(result, "group")
    yield "A link within patients and controls", found.holds[:, -1].mean()
    yield "A link within either", found.holds[:, :-1].any(axis=1).mean()
    called = findings(result).query("found")["between"] != ""
    print(f"Of {len(called):,} findings that were only the diagnosis, {called.mean():.1%} were called so")

    offsets = cohort.noise(SITES)[site]
    found = levels_of(cohort.rank(cohort.with_scores(offsets + cohort.noise()), new_sites="centre"), "centre")
    yield "A link at five new sites", found.holds[:, -1].mean()
    yield "A link at any one of them", found.holds[:, :-1].any(axis=1).mean()

    for count in 2, SITES:
        group = rng.permutation(n) % count
        scores = cohort.planted(0.5) + 0.3 * cohort.noise(count)[group]
        result = cohort.rank(cohort.with_scores(scores, group=group), subgroups="group", permutations=100)
        yield (
            f"One of {count} levels is predicted better",
            (levels_of(result, "group").p_unequal < 0.05).mean(),
        )
        yield (
            f"Mostly a difference between {count} levels",
            (findings(result).query("found")["between"] != "").mean(),
        )


def replication_claims(cohort):
    """NYU has a signal, and the other sites only the effects of their age and site."""
    site, age = pd.factorize(cohort.table["centre"])[0], cohort.table[["age"]].to_numpy()
    with tempfile.TemporaryDirectory() as folder:
        stack, ids = Path(folder) / "abide.npz", cohort.table["id"].to_numpy(str)
        np.savez(stack, connectomes=cohort.matrices, participants=ids)
        first = cohort.with_scores(cohort.planted(0.5), cohort.nyu)
        ttt_core.write_outputs(cohort.rank(first, repeats=1), Path(folder) / "out")
        for name, noise in ("normal", cohort.noise()), ("skewed", np.exp(0.55 * cohort.noise())):
            second = cohort.with_scores(2 * np.log(age) + cohort.noise(SITES)[site] + noise, ~cohort.nyu)
            options = {"first_connectomes": stack, "covariates": ["age", "site"]}
            table = answering(ttt_core.replicate, Path(folder) / "out", stack, second, **options).table
            yield f"A replication, {name} scores", ((table["p"] < 0.05) & (table["r"] > 0)).mean()


def replication_coverage(cohort):
    """The population is the real connectomes of the other sites, each with any noise."""
    rng, signal = cohort.rng, cohort.planted(1)
    kernel = plain.kernel_of(cohort.edges, "gaussian", 0.2)
    first, others = cohort.nyu, ~cohort.nyu
    for share, sites in (0.1, 1), (0.5, 1), (0.5, SITES):
        scores = np.sqrt(share) * signal + np.sqrt(1 - share) * cohort.noise()
        dual = np.linalg.solve(kernel[first][:, first] + np.eye(first.sum()), scores[first])
        predicted, own, covered = kernel[others][:, first] @ dual, signal[others], []
        site = np.arange(150) % sites
        design, groups = np.eye(sites)[site], site if sites > 1 else np.arange(150)
        orders = draw_orders(groups, 0, 0, range(2))
        basis = training_bases(design, np.ones((1, 150), bool))[0]
        for its, cause in zip(predicted.T, own.T, strict=True):
            true = np.corrcoef(its, cause)[0, 1] / np.sqrt(1 + (1 - share) / share / cause.var())
            drawn = rng.integers(0, len(its), 150)
            observed = np.sqrt(share) * cause[drawn] + np.sqrt(1 - share) * rng.normal(size=150)
            both = standardised_residuals(np.array([observed, its[drawn]]), basis, np.ones(150, bool))[0]
            found = figures_of(both[0], both[1:], design, groups, orders)
            covered.append(found["r_low"][0] <= true <= found["r_high"][0])
        yield f"Replication's r, {share:.0%} planted, {sites} site(s)", np.mean(covered)


def simulated(design, held_out):
    """For each cohort, the figures within its levels, and R² and r of its model in fresh people."""
    for number in range(design.cohorts):
        rng = np.random.default_rng([design.n, held_out, number, 13])
        edges, age, scores, groups = calibration.draw_people(rng, design.n, design.people)
        levels = groups if held_out else np.arange(design.n) % 2
        members = np.eye(SITES, dtype=bool)[levels] if held_out else None
        settings = Settings(1 if held_out else design.repeats, design.folds, 0, number, edge_scaling="cohort")
        covariates = np.hstack([age, members]) if held_out else age
        inputs = EdgeSource(edges, np.arange(design.n)), calibration.NETWORKS[:1], covariates, scores, groups
        problem = Problem(*inputs, settings, levels if held_out else None, members)
        with threads(1) as pool:
            repeats = [
                one for _, one in cross_validate(problem, range(settings.repeats), pool, lambda _: None)
            ]
            arrays, train = (
                Predictions.collect(repeats, np.ones(len(scores), bool)),
                problem.training_sets(0)[0],
            )
            known = [pd.DataFrame(one[train]) for one in (edges, age, scores.T)]
            if held_out:
                known = [one - one.groupby(levels[train]).transform("mean") for one in known]
            fresh = calibration.in_fresh_people(
                rng, *(one.to_numpy() for one in known), within_a_site=held_out
            )
        yield within_levels(arrays.observed, arrays.predicted[:, 0], levels, groups), fresh


def simulated_rates(design, held_out):
    """The worst over the six kinds of score: false claims, and coverage."""
    found, fresh = zip(*simulated(design, held_out), strict=True)
    shape = len(calibration.KINDS), calibration.FACTORS
    truth = np.mean(fresh, axis=0).reshape(2, *shape).mean(axis=-1).repeat(shape[1], axis=1)[..., None]
    null = np.array([signal == "none" for _, signal in calibration.KINDS])

    def by_kind(values):
        return np.reshape(values, (len(found), *shape, -1)).mean(axis=(0, 2, 3))

    claims = {
        "a pooled link": by_kind([one.holds[:, -1] for one in found])[null].max(),
        "a link in any level": by_kind([one.holds[:, :-1].any(axis=1) for one in found])[null].max(),
        "unequal levels": by_kind([one.p_unequal < 0.05 for one in found]).max(),
    }
    coverage = {}
    for metric, true in zip(("r2", "r"), truth, strict=True):
        inside = np.array(
            [
                (one.columns[f"{metric}_low"] <= true) & (true <= one.columns[f"{metric}_high"])
                for one in found
            ]
        )
        coverage[f"{metric} of a level"] = by_kind(inside[..., :-1]).min()
        coverage[f"{metric} pooled"] = by_kind(inside[..., -1]).min()
    return claims, coverage


def main():
    targets, cohort = Targets(), Cohort()
    claims, coverage = (
        dict([*real_claims(cohort), *replication_claims(cohort)]),
        dict(replication_coverage(cohort)),
    )
    for name, design in ("2 levels", (300, "unrelated", 100)), ("5 new sites", (300, "sites", 100)):
        rates = simulated_rates(calibration.Design(*design), "sites" in design)
        for known, more in zip((claims, coverage), rates, strict=True):
            known |= {f"Simulated, {name}: {what}": rate for what, rate in more.items()}
    for name, rate in claims.items():
        targets.check(name, f"{rate:.1%} false", rate <= 0.07, "7%")
    for name, rate in coverage.items():
        targets.check(name, f"{rate:.1%} covered", rate >= 0.92, "92%")
    targets.finish()


if __name__ == "__main__":
    main()
