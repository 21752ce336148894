"""False findings under the defaults, on ABIDE's connectomes: python -m benchmarks.confounds [REPEATS]

Each case has 500 simulated scores that are unrelated to the brain, given its confound. It is run
as a user would run it, and again with the safeguard switched off, where there is a switch.
"""

import sys

import numpy as np
import pandas as pd

from benchmarks.abide import Abide, planted, rank_tests
from benchmarks.measure import Targets
from tests import plain

SCORES = [f"score {number}" for number in range(500)]
NETWORK = "Default"


def cases(abide, rng):
    """Each one's name, matrices, table, scores, options, and the options that switch its safeguard off."""
    table, whole, n = abide.table, abide.matrices(), len(abide.table)

    def noise(rows=n):
        return rng.normal(size=(rows, len(SCORES)))

    growth = 1 - np.exp(-table["age"].to_numpy()[:, None] / rng.uniform(4, 10, len(SCORES)))
    scores = 1.5 * (growth - growth.mean(axis=0)) / growth.std(axis=0) + noise()
    yield (
        "A growth curve of age",
        whole,
        table,
        scores,
        {"covariates": ["age"]},
        {"covariate_shape": "linear"},
    )

    site = pd.factorize(table["site"])[0]
    options = {"covariates": ["site"], "groups": "site", "folds": 3}
    yield "Site as group and covariate", whole, table, noise(3)[site] + noise(), options, None

    # The two halves of a person's series stand for two scans, or for twins.
    half = slice(0, None, 2)
    pairs = np.concatenate([abide.matrices(part, 2)[half] for part in (0, 1)])
    person = np.tile(np.arange(len(pairs) // 2), 2)
    scans = pd.DataFrame({"id": [f"scan{number:04}" for number in range(len(pairs))]})
    for name, column in ("Twins", "family_id"), ("Two scans a person", "participant_id"):
        scores = 0.8 * noise(len(pairs) // 2)[person] + 0.6 * noise(len(pairs))
        yield (
            name,
            pairs,
            scans.assign(**{column: [f"x{one}" for one in person]}),
            scores,
            {},
            {"groups": "none"},
        )

    # Six sites from three: the younger and the older half of each.
    older = table["age"] > table.groupby("site")["age"].transform("median")
    code = rng.permutation(6)[2 * site + older] + 1
    coded = table.assign(site_num=code, number=code)
    options = {"covariates": ["site_num"]}
    yield "Sites coded 1 to 6", whole, coded, noise(7)[code] + noise(), options, {"covariates": ["number"]}

    rows = np.r_[np.arange(n), rng.choice(n, 30, replace=False)]
    twice = pd.DataFrame({"id": [f"p{number:04}" for number in range(len(rows))]})
    yield "30 people entered twice", whole[rows], twice, noise()[rows], {}, None


def summary(abide, matrices, table, scores, options):
    table = pd.concat([table, pd.DataFrame(scores, columns=SCORES)], axis=1)
    networks = {NETWORK: abide.networks[NETWORK]}
    options = {"tests": SCORES, "cache": False, "participants": table["id"], "id_column": "id"} | options
    return rank_tests(matrices, table, networks, **options).summary


def main():
    targets, abide, rng = Targets(), Abide.read(), np.random.default_rng(2027)
    usual = {"repeats": int(sys.argv[1])} if sys.argv[1:] else {}
    few = {"repeats": 5, "permutations": 200}
    for name, *data, options, unsafe in cases(abide, rng):
        share = (summary(abide, *data, options | usual)["p"] < 0.05).mean()
        without = (
            f"; {(summary(abide, *data, options | unsafe | few)['p'] < 0.05).mean():.0%} without"
            if unsafe
            else ""
        )
        targets.check(name, f"{share:.1%}{without}", share <= 0.07, "7%")

    print("Where age's effect is a straight line, and a share of the rest is planted in the network:")
    matrices, age = abide.matrices(), abide.table[["age"]]
    edges = plain.network_edges(matrices[:, None], set(abide.networks[NETWORK]))
    edges = plain.standardised(edges, age, np.ones(len(age), dtype=bool))
    for share in 0.05, 0.1, 0.2:
        scores = planted(edges, share, len(SCORES), rng) + age.to_numpy() / age.to_numpy().std()
        for shape in "linear", "curved":
            options = {"covariates": ["age"], "covariate_shape": shape, "repeats": 10, "permutations": 200}
            found = summary(abide, matrices, abide.table, scores, options)
            power, r2 = (found["p"] < 0.05).mean(), found["r2"].mean()
            print(f"  {share:.0%} planted, {shape}: {power:.1%} found, mean R² {r2:.4f}")
    targets.finish()


if __name__ == "__main__":
    main()
