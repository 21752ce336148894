"""Which numbers in a column are codes for "missing", such as -9999."""

import numpy as np
from numpy.typing import NDArray

SURE_CODES = frozenset({-999, -9999, -99999, -999999, -888, -8888, -777, -7777})
"""Missing unless the column's other values reach that far."""
_POSSIBLE_CODES = SURE_CODES | {-1, -7, -8, -9, -77, -88, -98, -99, -666, -997, -998, -9998}
_POSSIBLE_CODES |= {77, 88, 97, 98, 99, 555, 666, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999}
_OFTEN_TRUE = frozenset({77, 88, 97, 98})
"""As likely an old participant or a slow one as a code, unless they follow a short rating scale."""
_ENOUGH_TO_JUDGE = 10


def judge_codes(values: NDArray[np.float64]) -> tuple[set[float], set[float]]:
    """The values that mean missing, and those that are kept although they might.

    `values` is a whole column, NaN where blank. A code such as 99 means missing only where it lies further
    from the other values than these lie from each other.
    """
    values = values[~np.isnan(values)]
    possible = np.isin(values, list(_POSSIBLE_CODES))
    found, others = set(values[possible].tolist()), values[~possible]
    if not others.size:
        return found & SURE_CODES, set()
    low, high = float(others.min()), float(others.max())
    missing, doubtful = set(), set()
    # From the inside out, so that a true 88 and 97 are known by the time that 99 is judged.
    for code in sorted(found, key=lambda code: max(low - code, code - high)):
        gap, span = max(low - code, code - high), high - low
        can_judge = others.size >= _ENOUGH_TO_JUDGE and (span > 0 or abs(code) > 100)
        only_negative = code < 0 <= low
        if code in SURE_CODES:
            is_missing = only_negative or gap > span / 2
        else:
            far = 3 * span if code in _OFTEN_TRUE else span
            is_missing = can_judge and (gap > max(far, 1) or (only_negative and code <= -7))
            # Percentages and IQs of 99 follow on from other high values.
            is_missing &= not (0 < code < 100 and high >= 70)
        if is_missing:
            missing.add(code)
        elif code in SURE_CODES or (span > 0 and (only_negative or gap > max(span / 3, 1))):
            doubtful.add(code)
        else:
            low, high = min(low, code), max(high, code)
    return missing, doubtful
