"""The model as a scikit-learn estimator."""

from collections.abc import Sequence
from math import isqrt
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted, validate_data

from ttt_core.base.errors import InputError
from ttt_core.data.network import Network
from ttt_core.data.settings import Kernel, Settings
from ttt_core.model.covariates import Floats
from ttt_core.model.edges import EdgeSource
from ttt_core.model.kernel_ridge import Model

_ACCEPTED: dict[str, Any] = {
    "allow_nd": True,
    "ensure_all_finite": "allow-nan",
    "dtype": [np.float64, np.float32],
}


class NetworkKernelRidge(RegressorMixin, BaseEstimator):
    """Predict scores from one network's edges by kernel ridge regression, as an analysis does in each fold.

    The covariates are regressed out of the edges and the scores, both are divided by their SD, and missing
    edges get their mean. All of that is learnt in `fit`, so nothing leaks in cross-validation.

    `X` is participants × columns: each run's edges in the order of `numpy.triu_indices(n_nodes, 1)`, one run
    after another, and then any covariates. Without covariates it may also be participants × [runs ×] nodes ×
    nodes, as nilearn's `ConnectivityMeasure` gives it.

    Parameters
    ----------
    network : Network or sequence of int, optional
        The network, or its nodes numbered from 1. By default every edge in `X` is used.
    n_nodes : int, optional
        The size of the atlas. It is needed only to find a network's edges among the columns of several runs.
    n_covariates : int, default 0
        How many of the last columns of `X` are covariates. Each is removed as a straight line, so give
        categories as indicators.
    kernel : {"gaussian", "linear"}, default "gaussian"
        `exp(−σ · ‖a − b‖² / p)` or `a · b / p`, for two participants' p edges.
    sigma : float, default 0.2
        The Gaussian kernel's scale σ.
    ridge : float, default 1.0
        The ridge penalty λ.
    tune : bool, default False
        Choose σ and λ from a grid around those values, by leave-one-out error among the training rows.

    Attributes
    ----------
    model_ : Model
        The fitted model. Like any kernel method, it holds the training participants' edges.
    """

    def __init__(
        self,
        network: Network | Sequence[int] | None = None,
        *,
        n_nodes: int | None = None,
        n_covariates: int = 0,
        kernel: Kernel = "gaussian",
        sigma: float = 0.2,
        ridge: float = 1.0,
        tune: bool = False,
    ) -> None:
        self.network, self.n_nodes, self.n_covariates = network, n_nodes, n_covariates
        self.kernel, self.sigma, self.ridge, self.tune = kernel, sigma, ridge, tune

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = tags.target_tags.multi_output = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit a model for each score.

        Parameters
        ----------
        X : array-like
            The training participants' edges and covariates.
        y : array-like of shape (participants,) or (participants, tests)
            Their scores.

        Returns
        -------
        self
        """
        settings = Settings(kernel=self.kernel, sigma=self.sigma, ridge=self.ridge, tune=self.tune)
        values, scores = validate_data(self, X, y, multi_output=True, y_numeric=True, **_ACCEPTED)
        edges, design = self._split(values.copy())
        columns = self._columns(edges.values.shape[1], values.shape[-1] if values.ndim > 2 else self.n_nodes)
        self._shape = scores.shape[1:]
        self.model_ = Model(settings).fit(
            edges, [columns], design, scores.reshape(len(scores), -1).T.astype(float)
        )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Predict scores in points: what the covariates lead one to expect, plus the network's part.

        Parameters
        ----------
        X : array-like
            Edges and covariates, laid out as in `fit`.

        Returns
        -------
        ndarray of shape (participants,) or (participants, tests)
        """
        return np.add(*self._parts(X))

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Give the R² of what the covariates leave of the scores, so that they earn the network no credit.

        Parameters
        ----------
        X, y : array-like
            Edges and covariates, and the true scores, laid out as in `fit`.
        sample_weight : array-like of shape (participants,), optional

        Returns
        -------
        float
            The mean over tests. Without covariates it is the usual R² of `predict`.
        """
        expected, from_edges = self._parts(X)
        return r2_score(np.reshape(y, expected.shape) - expected, from_edges, sample_weight=sample_weight)

    def _parts(self, X: ArrayLike) -> tuple[Floats, Floats]:
        check_is_fitted(self)
        edges, design = self._split(validate_data(self, X, reset=False, **_ACCEPTED))
        from_edges = self.model_.predict(edges, design)[0] * self.model_.score_sd[:, None]
        return self.model_.expected(design).T.reshape(-1, *self._shape), from_edges.T.reshape(
            -1, *self._shape
        )

    def _split(self, values: NDArray[np.floating]) -> tuple[EdgeSource, Floats]:
        if values.ndim > 2:
            if self.n_covariates or values.shape[-1] != values.shape[-2]:
                raise InputError("Give X as square matrices and no covariates, or as participants × columns.")
            values = values[..., *np.triu_indices(values.shape[-1], 1)].reshape(len(values), -1)
        if not 0 <= self.n_covariates < values.shape[1]:
            raise InputError(
                f"X has {values.shape[1]} columns, so 'n_covariates' cannot be {self.n_covariates}."
            )
        edges, design = np.split(values, [values.shape[1] - self.n_covariates], axis=1)
        if np.isnan(design).any():
            raise InputError("A covariate is missing for some participant. Leave them out, or fill it in.")
        return EdgeSource(edges, np.arange(len(edges))), design.astype(np.float64)

    def _columns(self, n_edges: int, n_nodes: int | None) -> NDArray[np.intp]:
        if self.network is None:
            return np.arange(n_edges)
        network = (
            self.network if isinstance(self.network, Network) else Network("network", tuple(self.network))
        )
        n_nodes = n_nodes or isqrt(2 * n_edges) + 1
        runs, rest = divmod(n_edges, n_nodes * (n_nodes - 1) // 2)
        if rest:
            raise InputError(
                f"X has {n_edges:,} edges, which are no whole number of runs of {n_nodes} nodes. Check "
                "'n_nodes' and 'n_covariates'."
            )
        if not (mask := network.edge_mask(n_nodes)).any():
            raise InputError(f"Network '{network.name}' has no edge. Add nodes to it.")
        return np.flatnonzero(np.tile(mask, runs))
