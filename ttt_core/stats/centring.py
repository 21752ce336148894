"""The one rule for R² on the participants whom several tests share.

Each test's observed values have a mean of 0 among all who have it. Those who also have another test can lie
well above or below that, as patients do, and no model was asked to predict this offset. So wherever someone
who has one of the tests is left out, observed and predicted values are first centred on those who remain.
Where nobody is left out, as in a test's own R² or a composite of complete data, nothing is changed.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ttt_core.stats.power import Array


def subset_offset(total: Array, shared: ArrayLike, most: ArrayLike) -> Array:
    """What centring subtracts from each value: their mean, or 0 where nobody is left out.

    A sum of squares falls by `total` times this.

    total: the sum of the values over the shared participants.
    shared: how many have all the tests. most: how many have the commonest of them.
    """
    return np.where(np.less(shared, most), total / np.maximum(shared, 1), 0)


def on_shared(values: Array, have: NDArray[np.bool_]) -> NDArray[Any]:
    """Observed or predicted values (… × participants), centred by the rule and NaN where a test is lacking.

    have: tests × … × participants, for every test that the composite or the comparison involves.
    """
    if have.all():
        return values
    shared, most = have.all(axis=0), have.sum(axis=-1, keepdims=True).max(axis=0)
    total = np.where(shared, values, np.float64(0)).sum(axis=-1, keepdims=True)
    return np.where(shared, values - subset_offset(total, shared.sum(axis=-1, keepdims=True), most), np.nan)
