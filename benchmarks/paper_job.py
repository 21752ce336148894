"""The paper's job through `ttt run`, against tuned scikit-learn: python -m benchmarks.paper_job

6 networks × 16 tests × 100 × 10 folds, with 1,000 permutations and 5 covariates, on the simulated cohort.
"""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.kernel_ridge import KernelRidge
from threadpoolctl import threadpool_limits

from benchmarks.measure import TTT, Cost, Targets, blas_kernel, last_release, whole_process
from ttt_core import demo, load_result
from ttt_core.base.threads import cores
from ttt_core.model.folds import draw_folds
from ttt_core.networks.builtin import builtin_networks

TESTS = list(demo.TESTS)
MASKS = [network.edge_mask(268) for network in builtin_networks("constructs", 268)]
SAMPLED_REPEATS = 2


def write_inputs(folder):
    whole_process([*TTT, "demo", "--out", folder], folder)
    table = demo.demo_table()[["participant_id", *demo.COVARIATES, *TESTS]]
    table[TESTS] = table[TESTS].fillna(50)
    table.to_csv(folder / "complete.csv", index=False)
    gappy, rng = table.copy(), np.random.default_rng(0)
    for test in TESTS:
        gappy.loc[rng.choice(len(table), rng.integers(3, 9), replace=False), test] = np.nan
    gappy.to_csv(folder / "gappy.csv", index=False)
    return table


def run_job(folder, name, scores, *options, cwd=None):
    inputs = "--connectomes", folder / "connectomes.npz", "--scores", folder / scores
    command = [
        *TTT,
        "run",
        *inputs,
        "--covariates",
        ",".join(demo.COVARIATES),
        "--out",
        folder / f"out-{name}",
    ]
    return whole_process([*command, *options], folder / f"workspace-{name}", cwd)


def scikit_learn(table, precomputed):
    """Seconds for the whole job, scaled up from two repeats, and the first repeat's predictions.

    Single precision, no input checks, one fit for all scores and permutations, folds spread over the
    cores, and no time counted for reading.
    """
    edges = np.stack(list(demo.demo_edges()))
    networks = [np.ascontiguousarray(edges[:, :, mask].reshape(len(edges), -1)) for mask in MASKS]
    design = pd.get_dummies(table[list(demo.COVARIATES)], drop_first=True).to_numpy(np.float64)
    design = np.c_[np.ones(len(design)), (design - design.mean(axis=0)) / design.std(axis=0)].astype(
        np.float32
    )
    scores, rng = table[TESTS].to_numpy(np.float32), np.random.default_rng(0)
    targets = np.hstack([scores, *(rng.permutation(scores) for _ in range(10))])
    predicted = np.empty((SAMPLED_REPEATS, len(MASKS), len(table), targets.shape[1]), dtype=np.float32)

    def one_fold(repeat, fold):
        test = draw_folds(np.arange(len(table)), 10, 0, repeat) == fold
        n_train, order = (~test).sum(), np.argsort(test, kind="stable")
        solve = np.linalg.pinv(design[~test])

        def prepared(values):
            values = values[order]
            values -= design[order] @ (solve @ values[:n_train])
            values *= (np.einsum("ij,ij->j", values[:n_train], values[:n_train]) / (n_train - 1)) ** -0.5
            return values

        y = prepared(targets)
        for network, values in enumerate(networks):
            x, gamma = prepared(values), 0.2 / values.shape[1]
            if precomputed:
                gram = x @ x.T
                x = np.exp(gamma * (2 * gram - gram.diagonal() - gram.diagonal()[:, None]))[:, :n_train]
            with config_context(assume_finite=True, skip_parameter_validation=True):
                model = KernelRidge(alpha=1, kernel="precomputed" if precomputed else "rbf", gamma=gamma)
                predicted[repeat, network, test] = model.fit(x[:n_train], y[:n_train]).predict(x[n_train:])

    with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
        list(pool.map(one_fold, [0] * cores(), [fold % 10 for fold in range(cores())]))  # warms up
        start = time.perf_counter()
        list(pool.map(one_fold, *np.divmod(np.arange(10 * SAMPLED_REPEATS), 10)))
    return (time.perf_counter() - start) * 100 / SAMPLED_REPEATS, predicted[0, :, :, : len(TESTS)]


def multiply_rate():
    """Single-precision operations a second on all cores, at best."""
    a, b, out = np.ones((3, 4096, 4096), dtype=np.float32)
    times = []
    for _ in range(5):
        start = time.perf_counter()
        np.matmul(a, b, out=out)
        times.append(time.perf_counter() - start)
    return 2 * len(a) ** 3 / min(times)


def by_turns(folder, name, scaling, turns):
    """Each variant's median time, and its peak memory. They take turns, as the computer's speed drifts."""
    linear = *scaling, "--covariate-shape", "linear"
    variants = {
        "now": ("complete.csv", linear, None),
        "released": ("complete.csv", scaling, last_release(folder)),
        "gappy": ("gappy.csv", linear, None),
        "curved": ("complete.csv", scaling, None),
    }
    costs = {variant: [] for variant in variants}
    for turn, (variant, (scores, options, cwd)) in product(range(turns), variants.items()):
        costs[variant].append(run_job(folder, f"{name}-{variant}-{turn}", scores, *options, cwd=cwd))
    for variant, each in costs.items():
        print(f"  {variant}: {'; '.join(map(str, each))}", flush=True)
    costs["cached"] = [run_job(folder, f"{name}-now-0", "complete.csv", *linear)]
    return {
        variant: Cost(median(one.seconds for one in each), max(one.gigabytes for one in each))
        for variant, each in costs.items()
    }


def main():
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table, rate = write_inputs(folder), multiply_rate()
        print(f"{cores()} cores, BLAS kernel {blas_kernel()}, {rate / 1e9:.0f} GFLOP/s in single precision")
        (peer, predicted), (by_hand, _) = scikit_learn(table, False), scikit_learn(table, True)
        print(f"scikit-learn: {peer:.0f} s; given kernels made by hand in NumPy: {by_hand:.0f} s")
        quick = "--edge-scaling", "cohort"
        for name, scaling, turns, times in ("exact", (), 2, 5), ("quick", quick, 5, 60):
            costs = by_turns(folder, name, scaling, turns)
            complete, cached = costs["now"], costs["cached"]
            ratio = peer / complete.seconds
            targets.check(name, f"{complete}, {ratio:.1f} times", ratio >= times, f"{times} times")
            print(f"  {by_hand / complete.seconds:.1f} times scikit-learn with kernels made by hand")
            targets.check(f"{name}, peak memory", complete, complete.gigabytes < 1.5, "1.5 GB")
            targets.check(f"{name}, cached", cached, cached.seconds < 3, "3 s")
            for what, cost, usual, most in (
                ("against the last release", complete, costs["released"], 0),
                ("3 to 8 missing in each score", costs["gappy"], complete, 0.25),
                ("curved covariates", costs["curved"], complete, 0.15),
            ):
                more = cost.seconds / usual.seconds - 1
                targets.check(f"{name}, {what}", f"{more:+.1%}", more <= most, f"{most:+.0%}")
            if name == "exact":
                floor = 1000 * 302 * 303 * 8 * np.logical_or.reduce(MASKS).sum() / rate
                print(f"At that rate its Gram matrices take {floor:.1f} s, or {floor / complete.seconds:.0%}")
        ours, fast = load_result(folder / "out-exact-now-0"), load_result(folder / "out-quick-now-0")
        gap = np.abs(ours.arrays.predicted[0].swapaxes(1, 2) - predicted).max()
        targets.check("largest difference from scikit-learn", f"{gap:.1e}", gap < 1e-4, "1e-4")
        print(
            f"Quick scaling moves R² by at most {(ours.summary['r2'] - fast.summary['r2']).abs().max():.4f}"
        )
    targets.finish()


if __name__ == "__main__":
    main()
