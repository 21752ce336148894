"""The result of an analysis: out-of-fold predictions, and the rankings that follow from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce, wraps
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.hashing import content_hash
from ttt_core.data.choices import Measure
from ttt_core.data.cohort import LeftOut, Sample
from ttt_core.data.network import Network
from ttt_core.data.provenance import Provenance
from ttt_core.data.settings import Settings
from ttt_core.model.crossval import Repeat
from ttt_core.stats.chance import fdr, permutation_p
from ttt_core.stats.intervals import interval, standard_error
from ttt_core.stats.power import Array, power, r2_influence, r_influence

Value = TypeVar("Value")

SUMMARY_COLUMNS = ["network", "test", "n", "r2", "r2_low", "r2_high", "r", "p", "q_tests", "q_networks"]


@dataclass(frozen=True, eq=False)
class Predictions:
    """Out-of-fold predictions and permutation nulls for every network and test. NaN is a missing score."""

    observed: Array
    """repeats × tests × participants: scores less their covariates, in training SDs."""
    predicted: Array
    """repeats × networks × tests × participants."""
    r2: Array
    """repeats × networks × tests, like `r`."""
    r: Array
    null_r2: Array
    """permutations × networks × tests, like `null_r`."""
    null_r: Array
    r2_influence: Array
    """networks × tests × participants, averaged over repeats, like `r_influence`."""
    r_influence: Array

    @classmethod
    def collect(cls, repeats: Sequence[Repeat], tests: NDArray[np.bool_]) -> "Predictions":
        """From finished repeats, for the chosen tests."""
        observed = np.stack([repeat.observed[tests] for repeat in repeats])
        predicted = np.stack([repeat.predicted[:, tests] for repeat in repeats])
        null = np.concatenate([repeat.null[:, :, tests] for repeat in repeats], axis=-1).transpose(1, 3, 0, 2)
        r2, r = np.stack([power(*pair) for pair in zip(observed, predicted, strict=True)], axis=1)
        influences = [
            reduce(np.add, map(influence, observed, predicted), np.zeros(predicted.shape[1:]))
            for influence in (r2_influence, r_influence)
        ]
        return cls(observed, predicted, r2, r, *null, *np.divide(influences, len(repeats)))


@dataclass(frozen=True, eq=False)
class Result:
    """How well every network predicts every test, with the predictions and the record of the analysis.

    Attributes
    ----------
    summary, statistics, repeats, predictions : pandas.DataFrame
        The tables of `ttt run`. `statistics` is `summary` with the interval of r too.
    networks : tuple of Network
    tests, network_names, run_names : tuple of str
    sample : Sample
        The participants, with their scores, covariates and groups.
    settings : Settings
    arrays : Predictions
    provenance : Provenance
        The inputs, choices, notes and warnings, and who was left out. `notes` and `tests_left_out` are its.
    n_nodes : int
    simulated : bool
        Whether the connectomes are marked as simulated, as the demo's are.
    measures : dict of Measure
    centres : ndarray of shape (nodes, 3), or None
        In MNI millimetres, where the atlas is known.
    folder : Path or None
        Where it was loaded from.
    random_r2, detectable : ndarray or None
        What the verdicts add, once they have been computed: the leave-one-out R² of the networks and then of
        each draw of random ones, as (1 + draws) × networks × tests without any `references`; and the share of
        a score that could be detected, as networks × tests.
    """

    networks: tuple[Network, ...]
    tests: tuple[str, ...]
    sample: Sample
    settings: Settings
    arrays: Predictions
    provenance: Provenance
    n_nodes: int
    simulated: bool = False
    measures: Mapping[str, Measure] = field(default_factory=dict)
    centres: NDArray[np.float64] | None = None
    folder: Path | None = None
    random_r2: Array | None = None
    detectable: Array | None = None

    @property
    def notes(self) -> tuple[str, ...]:
        return self.provenance.notes

    @property
    def tests_left_out(self) -> tuple[LeftOut, ...]:
        return self.provenance.tests_left_out

    @property
    def run_names(self) -> tuple[str, ...]:
        return self.provenance.choices.runs or ()

    @property
    def study(self) -> str | None:
        """The ID of the study that was analysed, if it was one."""
        return self.provenance.inputs.study

    @property
    def network_names(self) -> tuple[str, ...]:
        return tuple(network.name for network in self.networks)

    @cached_property
    def references(self) -> tuple[str, ...]:
        """The networks that have every edge, such as Whole brain. No part of the brain compares with them."""
        live = self.sample.usable_edges.any(axis=0)
        return tuple(one.name for one in self.networks if not (live & ~one.edge_mask(self.n_nodes)).any())

    @property
    def partial(self) -> bool:
        """Whether repeats are still to come. Until they have, there are no p values."""
        return len(self.arrays.r2) < self.settings.repeats

    @property
    def linear(self) -> bool:
        """Whether one model served every score, so that summed predictions are those of the summed scores."""
        return not self.settings.tune

    @cached_property
    def key(self) -> str:
        """Names this very result, so that what was derived from another is never taken for its own."""
        names = self.network_names, self.tests, self.sample.participants
        return content_hash(
            names, self.settings.seed, self.arrays.r2, self.arrays.null_r2, self.arrays.observed[0]
        )[:16]

    def measure(self, test: str) -> Measure:
        return self.measures.get(test, Measure())

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each network and test: R² with its 95% interval, r, the permutation p and both FDRs."""
        return self.statistics[SUMMARY_COLUMNS]

    @cached_property
    def statistics(self) -> pd.DataFrame:
        """The summary, with the interval of r as well."""
        arrays = self.arrays
        columns = {"n": (~np.isnan(arrays.r2_influence)).sum(axis=-1)}
        for name, values, influence in (
            ("r2", arrays.r2, arrays.r2_influence),
            ("r", arrays.r, arrays.r_influence),
        ):
            mean = values.mean(axis=0)
            low, high = interval(mean, standard_error(influence, self.sample.group_codes))
            columns |= {name: mean, f"{name}_low": low, f"{name}_high": high}
        p = permutation_p(columns["r2"], arrays.null_r2[:0] if self.partial else arrays.null_r2)
        return self._table(columns | {"p": p, "q_tests": fdr(p, axis=1), "q_networks": fdr(p, axis=0)})

    @property
    def repeats(self) -> pd.DataFrame:
        """R² and r in each repeat, numbered from 1."""
        columns = {"r2": np.moveaxis(self.arrays.r2, 0, -1), "r": np.moveaxis(self.arrays.r, 0, -1)}
        return self._table(columns, repeat=range(1, len(self.arrays.r2) + 1))

    @property
    def predictions(self) -> pd.DataFrame:
        """Each participant's observed and predicted value, as means over repeats."""
        predicted = self.arrays.predicted.mean(axis=0, dtype=np.float64)
        observed = np.broadcast_to(self.arrays.observed.mean(axis=0, dtype=np.float64), predicted.shape)
        table = self._table(
            {"observed": observed, "predicted": predicted}, participant=self.sample.participants
        )
        return table.dropna(subset="observed").reset_index(drop=True)

    def _table(self, columns: Mapping[str, NDArray[Any]], **more: Sequence[Any]) -> pd.DataFrame:
        return long_table({"network": self.network_names, "test": self.tests} | more, columns)


def once_per_result(compute: Callable[..., Value]) -> Callable[..., Value]:
    """Keep what `compute(result, *names)` returns for as long as that result lives. Never change it."""
    known: WeakKeyDictionary[Result, dict[tuple[str, ...], Value]] = WeakKeyDictionary()

    @wraps(compute)
    def remembered(result: Result, *names: str) -> Value:
        own = known.setdefault(result, {})
        if names not in own:
            own[names] = compute(result, *names)
        return own[names]

    return remembered


def long_table(axes: Mapping[str, Sequence[Any]], columns: Mapping[str, NDArray[Any]]) -> pd.DataFrame:
    """A row for each element of these arrays. `axes` names their axes, and the places along each."""
    index = pd.MultiIndex.from_product(list(axes.values()), names=list(axes))
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
