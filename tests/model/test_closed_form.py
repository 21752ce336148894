"""Held-out errors in closed form, against refitting."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from tests import plain
from ttt_core import Settings
from ttt_core.model.closed_form import Folds, inverse_root, kernel_of


@given(st.integers(0, 999), st.sampled_from([1, 3, 15]), st.sampled_from(["gaussian", "linear"]))
def test_any_folds_equal_a_refit_without_each(seed, usual_size, kernel):
    rng = np.random.default_rng(seed)
    x, y, rows = rng.normal(size=(50, 30)), rng.normal(size=(40, 2)), np.sort(rng.permutation(50)[:40])
    folds = rng.integers(0, 1 + 40 // usual_size, 40)
    root = inverse_root(kernel_of((x @ x.T).astype(np.float32), 30, Settings(kernel=kernel)), rows, 0.5)
    errors = Folds(folds).errors(root, root @ (root.T @ y.astype(np.float32)))
    peer, whole = KernelRidge(alpha=0.5, kernel="precomputed"), plain.kernel_of(x[rows], kernel, 0.2)
    expected = y - cross_val_predict(peer, whole, y, groups=folds, cv=LeaveOneGroupOut())
    assert errors == pytest.approx(expected, abs=1e-4)
