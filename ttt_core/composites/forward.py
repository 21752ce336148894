"""The forward search (the paper's Figure 3): add tests in the order of how well a network predicts each."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ttt_core.composites.held_out import Verdict, judge, over_splits, published_rise
from ttt_core.composites.splits import Splits
from ttt_core.composites.subsample import Subsample
from ttt_core.results.ranking import place_of
from ttt_core.stats.chance import LEVEL
from ttt_core.stats.power import Array

MOST_TESTS = 24
RANDOM_COMPOSITES = 10
_STREAM = 41

State = Literal["best single test", "no gain yet", "gaining", "past the optimum"]


@dataclass(frozen=True, eq=False)
class ForwardCurve:
    """The search as published: tests are ranked in discovery, but the held-out parts pick the size."""

    r2: Array
    """splits × sizes, held out, like `random` and `worst`. NaN where too few have the members."""
    random: Array
    worst: Array
    states: tuple[State, ...]
    optimum: int
    """A number of tests."""
    p_published: dict[str, float]
    """The optimum against the "best single test", "random tests" and "worst tests"."""
    ranks: Array
    """tests × sizes: the share of splits in which a test has each rank."""


def forward_search(splits: Splits, network: str) -> Verdict:
    """Add tests in the order of how well a network predicts each, for as long as that raises R².

    Both the ranking and the number of tests are chosen in each discovery part.

    Parameters
    ----------
    splits : Splits
        The discovery and held-out parts, from `open_splits`.
    network : str
        The network that is to predict the composite.

    Returns
    -------
    Verdict
        The composite chosen on all participants, and how the search does in the held-out parts.
    """
    place = place_of(splits.result, "network", network)
    return judge(splits, place, lambda part: _choose(part, place))


def forward_curve(splits: Splits, network: str) -> ForwardCurve:
    place, n_tests = place_of(splits.result, "network", network), len(splits.result.tests)
    sizes, curves = min(n_tests, MOST_TESTS), []
    ranks = np.zeros((n_tests, sizes))
    for split, (discovery, held_out) in enumerate(zip(splits.discovery, splits.held_out, strict=True)):
        ranking, rng = discovery.ranking(place), np.random.default_rng([splits.settings.seed, _STREAM, split])
        best = discovery.admit(ranking, sizes)
        ranks[best, np.arange(len(best))] += 1 / len(splits.discovery)
        others = [ranking[::-1], *(rng.permutation(ranking) for _ in range(RANDOM_COMPOSITES))]
        controls = np.concatenate([_growing(discovery, discovery.admit(o, sizes), sizes) for o in others])
        worst, *random = held_out.r2(controls, place).reshape(len(others), sizes)
        curves.append(
            [*_gains(held_out, _growing(discovery, best, sizes), place), worst, over_splits(np.array(random))]
        )
    shown = max(1, ranks.any(axis=0).sum())
    r2, over_single, over_last, worst, random = np.array(curves).swapaxes(0, 1)[:, :, :shown]
    states = size_states(published_rise(over_single) < LEVEL, published_rise(over_last) < LEVEL)
    last = _optimum(states) - 1
    gains = {"best single test": over_single, "random tests": r2 - random, "worst tests": r2 - worst}
    p = {name: float(published_rise(gain[:, last])) for name, gain in gains.items()}
    return ForwardCurve(r2, random, worst, states, last + 1, p, ranks[:, :shown])


def size_states(beats_single: NDArray[np.bool_], beats_last: NDArray[np.bool_]) -> tuple[State, ...]:
    """The paper's rule: grow until a composite beats the best single test, then while each beats the last."""
    states: list[State] = ["best single test"]
    for first, step in zip(beats_single[1:], beats_last[1:], strict=True):
        if states[-1] in ("best single test", "no gain yet"):
            states.append("gaining" if first else "no gain yet")
        else:
            states.append("gaining" if step and states[-1] == "gaining" else "past the optimum")
    return tuple(states)


def _choose(part: Subsample, network: int) -> Array:
    order, skipped = part.candidates(network, MOST_TESTS), max(0, len(part.required) - 1)
    if not len(order):
        return part.unit_weights(order)
    r2, over_single, over_last = _gains(part, _growing(part, order, len(order))[skipped:], network)
    # A smaller composite can fail in the few who have the larger, so its R² in its own people counts too.
    states = size_states((over_single > 0) & (r2 > r2[0]), (over_last > 0) & (r2 > np.roll(r2, 1)))
    return part.unit_weights(order[: skipped + _optimum(states)])


def _optimum(states: tuple[State, ...]) -> int:
    return max((size for size, state in enumerate(states, 1) if state == "gaining"), default=1)


def _growing(part: Subsample, order: NDArray[np.intp], sizes: int) -> Array:
    """sizes × tests: the first 1, 2, … of these tests. Sizes past the last test are empty."""
    weights = np.zeros((sizes, len(part.signs)))
    weights[: len(order), order] = np.tri(len(order)) * part.signs[order]
    return weights


def _gains(part: Subsample, growing: Array, network: int) -> tuple[Array, Array, Array]:
    """Each size's R², and its gain over the first size and over the one before, on its own participants."""
    first, last = np.broadcast_to(growing[0], growing.shape), np.vstack([growing[:1], growing[:-1]])
    r2 = part.r2(growing, network)
    return r2, r2 - part.r2(first, network, growing), r2 - part.r2(last, network, growing)
