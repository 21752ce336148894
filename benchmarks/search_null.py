"""How often the searches claim a gain that is not there: python -m benchmarks.search_null

Each cohort has its own connectomes and 60 to 300 participants; every fifth is made of sibling pairs. See
tests/search_cohorts.py for its three batteries. Noise is searched from all three networks.
"""

import argparse

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.measure import Targets
from tests.search_cohorts import battery, simulate, split
from ttt_core.composites.forward import forward_curve
from ttt_core.composites.held_out import one_sided, over_splits
from ttt_core.composites.searches import SEARCHES
from ttt_core.composites.specific import pooled_pairs, specific_search
from ttt_core.stats.chance import LEVEL

CASES = {"noise": ("first", "second", "third"), "equal": ("first",), "gain": ("second",)}


def published(splits, network):
    """The paper's two procedures: whether each claims a gain, and the held-out R² that it reports."""
    curve, paths = forward_curve(splits, network), pooled_pairs(splits, network).paths
    yield "forward, as published", curve.optimum > 1, over_splits(curve.r2[:, curve.optimum - 1])
    pairs = [path[2] for path in paths]
    r2 = over_splits(pairs[0].held_out) if pairs else None
    yield "specific, as published", any(pair.p_published < LEVEL for pair in pairs), r2


def one_cohort(seed, patients, **settings):
    n, families = (60, 100, 150, 300)[seed // 2 % 4], seed % 5 == 4
    whole = split(*simulate(seed, n, families=families, patients=patients), families, **settings)
    for case, networks in CASES.items():
        splits = battery(whole, case)
        for network in networks:
            about = {"cohort": seed, "n": n, "case": case, "network": network}
            for name, search in SEARCHES.items():
                one = search(splits, network)
                gain = {"gain": float(one.gain.estimate), "error": float(one.gain.error), "p": one.p}
                yield about | {"search": name, "claimed": one.gains, "r2": one.r2_held_out} | gain
            if case == "noise":
                lead = one_sided(specific_search(splits, network).lead)
                yield about | {"search": "specific, lead over other networks", "claimed": lead < LEVEL}
            for name, claimed, r2 in published(splits, network):
                yield about | {"search": name, "claimed": claimed, "r2": r2}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in ("cohorts", 160), ("repeats", 2), ("folds", 5):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--patients", action="store_true", help="half the tests are had by patients alone")
    parser.add_argument("--edge-scaling", choices=["fold", "cohort"], default="fold")
    parser.add_argument("--out", help="a CSV file for every search of every cohort")
    options, rows, targets = parser.parse_args(), [], Targets()
    settings = {name: getattr(options, name) for name in ("repeats", "folds", "edge_scaling")}
    with threadpool_limits(1):
        for seed in range(options.cohorts):
            rows += one_cohort(seed, options.patients, **settings)
            if options.out:
                pd.DataFrame(rows).to_csv(options.out, index=False)
    table = pd.DataFrame(rows).astype({"r2": float})
    means = table.groupby(["case", "search"], sort=False)[["claimed", "r2", "gain"]].mean()
    print(means.round(4).to_string())
    for search in SEARCHES:
        for case in "noise", "equal":
            share = means.loc[(case, search), "claimed"]
            targets.check(f"{search} claims a gain, {case}", f"{share:.1%}", share <= 0.08, "8%")
        r2 = means.loc[("noise", search), "r2"]
        targets.check(f"{search}, held-out R² of noise", f"{r2:.4f}", r2 <= 0, "0")
    targets.finish()


if __name__ == "__main__":
    main()
