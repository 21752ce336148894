"""Verdicts and forecasts on ABIDE's connectomes with planted scores: python -m benchmarks.verdicts [PART]

PART is `verdicts` or `power`; by default both. Age, sex and site are removed. To save time the analyses have
quick scaling, 10 repeats and 200 permutations.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import ttt_core
from benchmarks.abide import Abide, planted, rank_tests
from benchmarks.measure import Targets
from tests import plain

COVARIATES = ["age", "sex", "site"]
SHARE, DRAWS, FORECASTS = 0.25, 5, 10


class Cohort:
    def __init__(self, folder, matrices, table):
        self.folder, self.table = Path(tempfile.mkdtemp(dir=folder)), table.reset_index(drop=True)
        np.savez(self.folder / "c.npz", connectomes=matrices, participants=table["id"].to_numpy(str))
        edges, everyone = matrices[:, *np.triu_indices(200, 1)].astype(float), np.ones(len(table), dtype=bool)
        self._edges = plain.standardised(edges, plain.curved(self.table[COVARIATES]), everyone)

    def edges(self, nodes=range(1, 201)):
        return self._edges[:, ttt_core.Network("", tuple(nodes)).edge_mask(200)]

    def analysed(self, networks, scores):
        """The folder of their analysis."""
        scores = pd.DataFrame(scores).add_prefix("score ")
        options = {"repeats": 10, "permutations": 200, "edge_scaling": "cohort", "cache": False}
        table = pd.concat([self.table, scores], axis=1)
        result = rank_tests(
            self.folder / "c.npz", table, networks, tests=scores, covariates=COVARIATES, **options
        )
        ttt_core.write_outputs(result, out := Path(tempfile.mkdtemp(dir=self.folder)))
        return out

    def named(self, networks, scores):
        """For each score, the networks that its verdict names."""
        return [
            set(filter(None, one.split(";")))
            for one in ttt_core.verdicts(self.analysed(networks, scores))["networks"]
        ]


def rates(everyone, twins, networks, each, rng):
    """With `each` scores planted in every network, and six times as many of each other kind."""
    own = np.hstack([planted(everyone.edges(nodes), SHARE, each, rng) for nodes in networks.values()])
    named = list(zip(np.repeat(list(networks), each), everyone.named(networks, own), strict=True))
    count, family = 6 * each, pd.factorize(twins.table["family_id"])[0]
    shared = rng.normal(size=(family.max() + 1, count))[family]
    nulls = {
        "signal everywhere": (everyone, planted(everyone.edges(), SHARE, count, rng)),
        "noise": (everyone, rng.normal(size=(len(everyone.table), count))),
        "families": (twins, 0.8 * shared + 0.6 * rng.normal(size=shared.shape)),
    }
    return {
        "right": np.mean([right in found for right, found in named]),
        "another": np.mean([bool(found - {right}) for right, found in named]),
    } | {
        kind: np.mean(list(map(bool, cohort.named(networks, scores))))
        for kind, (cohort, scores) in nulls.items()
    }


def check_verdicts(abide, everyone, folder, targets, rng):
    # The two halves of a person's series stand for twins.
    table = pd.concat([abide.table[::2]] * 2).rename(columns={"id": "family_id"})
    halves = np.concatenate([abide.matrices(part, 2)[::2] for part in (0, 1)])
    twins = Cohort(folder, halves, table.assign(id=[f"t{number:04}" for number in range(len(table))]))
    draws = (rng.permutation(200)[:48].reshape(6, 8) + 1 for _ in range(DRAWS))
    sets = [{f"set {place}": nodes.tolist() for place, nodes in enumerate(draw)} for draw in draws]
    found = pd.DataFrame([rates(everyone, twins, networks, 20, rng) for networks in sets])
    for kind, share in found.mean().items():
        shown = f"{share:.1%} ({found[kind].min():.0%} to {found[kind].max():.0%} by draw)"
        met, target = (share >= 0.4, "40% or more") if kind == "right" else (share <= 0.07, "7%")
        targets.check(f"8 nodes, a network is named: {kind}", shown, met, target)
    yeo = rates(everyone, twins, abide.networks, 50, rng)
    print("Yeo:", "; ".join(f"{kind} {share:.1%}" for kind, share in yeo.items()))


def check_power(abide, everyone, folder, targets, rng):
    matrices, n = abide.matrices(), len(abide.table)
    networks = {name: abide.networks[name] for name in ("Default", "Visual")} | {"8 nodes": range(5, 200, 25)}

    def subsample(size):
        rows = np.sort(rng.choice(n, size, replace=False))
        return Cohort(folder, matrices[rows], abide.table.iloc[rows])

    def one_noise(cohort):
        return cohort.analysed(networks, rng.normal(size=(len(cohort.table), 1)))

    for cohort in subsample(100), subsample(170), everyone:
        detectable = ttt_core.detectable_effects(one_noise(cohort)).set_index("network")["detectable"]
        for name, nodes in networks.items():
            scores = planted(cohort.edges(nodes), detectable[name], 400, rng)
            found = (ttt_core.load_result(cohort.analysed({name: nodes}, scores)).summary["p"] < 0.05).mean()
            label = f"{name}, {len(cohort.table)} people: {detectable[name]:.2f} planted"
            targets.check(label, f"{found:.0%} detected", 0.7 <= found <= 0.9, "70% to 90%")
    small = [one_noise(subsample(100)) for _ in range(FORECASTS)]
    for name, share in detectable.items():
        rows = pd.concat(ttt_core.detectable_effects(out, share) for out in small).query("network == @name")
        covered = ((rows["needed_low"] <= n) & (n <= rows["needed_high"])).sum()
        low, high = rows[["needed_low", "needed_high"]].median()
        shown = f"{covered} of {FORECASTS}; median {low:.0f} to {high:.0f}"
        targets.check(f"{name}: forecasts from 100 that cover {n}", shown, covered >= 0.8 * FORECASTS, "80%")


def main():
    targets, abide = Targets(), Abide.read()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TTT_WORKSPACE"] = folder
        everyone = Cohort(folder, abide.matrices(), abide.table)
        for part, check in {"verdicts": check_verdicts, "power": check_power}.items():
            if part in (sys.argv[1:] or [part]):
                check(abide, everyone, folder, targets, np.random.default_rng(2027))
    targets.finish()


if __name__ == "__main__":
    main()
