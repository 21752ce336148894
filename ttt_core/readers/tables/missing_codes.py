"""Which numbers in a column can only be codes for "missing", and which the user must be asked about."""

import re
from itertools import product

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SURE_CODES = frozenset({-999, -9999, -99999, -999999, -888, -8888, -777, -7777})
"""Missing unless the column has other negative values of that order."""
LARGE_CODES = frozenset({777, 888, 999, 7777, 8888, 9999, 99999})
"""Missing only where they dwarf the column's other values: 999 may well be a reaction time."""
_CODE_LIKE = re.compile(r"-?(7+|8+|9+|66+|9+[6-8]|99+5|555)")
_ENOUGH_TO_JUDGE = 10
_NEIGHBOURS = 50
_FEW = 0.1
"""A larger share of the participants is part of the distribution, unless its values look like codes."""


def impossible_codes(low: float, high: float) -> frozenset[float]:
    """The usual codes that cannot be real values in a column whose others run from `low` to `high`."""
    negative = {code for code in SURE_CODES if code < 5 * low}
    return frozenset(negative | {code for code in LARGE_CODES if code > 20 * max(-low, high)})


def certain_codes(values: Floats) -> frozenset[float]:
    """The values that mean missing in a column, which holds NaN where it is blank."""
    others = values[~np.isnan(values) & ~np.isin(values, list(SURE_CODES | LARGE_CODES))]
    codes = impossible_codes(float(others.min()), float(others.max())) if others.size else SURE_CODES
    return codes if others.size >= _ENOUGH_TO_JUDGE else codes & SURE_CODES


@np.errstate(all="ignore")  # the square of a wild value may overflow
def doubtful_values(values: Floats) -> list[float]:
    """The values that may be codes or typing errors, and would sway an analysis if they were."""
    known = np.sort(values[~np.isnan(values)])
    doubtful = {*known[np.isin(known, list(SURE_CODES))].tolist(), *_lone_negatives(known), *_piles(known)}
    # One very far value can hide another, which must not come up only after the first is answered.
    while found := _far_values(known[~np.isin(known, list(doubtful))]):
        doubtful |= found
    return sorted(doubtful)


def _far_values(known: Floats) -> set[float]:
    far: set[float] = set()
    # Both ends are cut together, or -99 and 99 would each make the other look ordinary.
    for below, above in product(_cuts(-known[::-1]), _cuts(known)):
        lowest, rest, highest = np.split(known, [below, len(known) - above])
        if (
            len(rest) >= _ENOUGH_TO_JUDGE
            and (not below or _stand_apart(lowest, rest))
            and (not above or _stand_apart(highest, rest))
        ):
            far.update(lowest.tolist(), highest.tolist())
    return far


def _are_usual_codes(values: Floats) -> bool:
    return len(values) <= 4 and all(_CODE_LIKE.fullmatch(f"{value:.15g}") for value in values)


def _lone_negatives(known: Floats) -> list[float]:
    """Codes such as -9, or a pile of -1, in a column that otherwise has no negative value."""
    negative, rest = known[known < 0], known[known >= 0]
    distinct = np.unique(negative)
    if len(rest) < _ENOUGH_TO_JUDGE:
        return []
    is_pile = (
        len(distinct) == 1 and len(negative) > max(2, 2 * (rest <= 1).sum()) and len(np.unique(rest)) > 2
    )
    return distinct.tolist() if is_pile or _are_usual_codes(distinct) else []


def _piles(known: Floats) -> list[float]:
    """Codes such as 999 that are far commoner than the numbers around them, even within the range."""
    piles = []
    for code in LARGE_CODES.intersection(known.tolist()):
        distances = np.sort(np.abs(known[known != code] - code))[:_NEIGHBOURS]
        if len(distances) >= _ENOUGH_TO_JUDGE:
            by_chance = len(distances) / (2 * distances[-1])
            if (known == code).sum() > 2 + 5 * by_chance:
                piles.append(float(code))
    return piles


def _cuts(ascending: Floats) -> list[int]:
    """How many of the highest values lie beyond each of the widest gaps, and 0 for no cut."""
    candidates = ascending[_ENOUGH_TO_JUDGE - 1 :]
    wide = np.flatnonzero(np.diff(candidates) > (candidates[:-1] - candidates[:1]) / 4)
    return [0, *(len(candidates) - 1 - wide[-6:]).tolist()]


def _look_like_codes(outer: Floats, rest: Floats) -> bool:
    distinct = np.unique(outer)
    if distinct[-1] < 0 <= rest[0]:
        stands_out = len(outer) > len(distinct) + 1 or rest[0] - distinct[-1] > 4
        return bool(stands_out and len(distinct) <= 3 and not (distinct % 1).any())
    is_count = not (rest % 1).any() and rest[0] == 0 and rest.var() > 0.7 * rest.mean()
    if is_count and distinct[0] < 10:  # a count reaches 7, 8 or 9 by itself
        return distinct.tolist() == [9] and len(outer) > 2
    is_often_real = 10 < distinct[0] < 99 and len(outer) == len(distinct)  # an old or a slow participant
    reach = 0.25 if is_often_real else 0.8
    return _are_usual_codes(distinct) and np.abs(rest).max() < reach * np.abs(distinct).min()


def _stand_apart(outer: Floats, rest: Floats) -> bool:
    """Whether the values beyond one end of `rest` are far from it and hold much of the variance.

    Far is measured as in Dixon's test, by the gap over the range of the rest. A smaller gap suffices for a
    value that repeats or looks like a code.
    """
    code_like, both = _look_like_codes(outer, rest), np.concatenate([outer, rest])
    end = 0 if outer[0] > rest[0] else -1
    nearest, distances = outer[end], np.sort(np.abs(rest - rest[end]))  # from the other end of the rest
    copies, span = (outer == nearest).sum(), distances[-1]
    gap = abs(nearest - rest[end]) - span
    if not span:  # any two values make a binary score
        return code_like and gap > 50
    share = 1 - rest.var() * len(rest) / (both.var() * len(both))
    steps = np.diff(np.unique(distances))
    if share < (0.02 if code_like else 0.1) or gap < span / 4 or gap < 1.99 * np.median(steps):
        return False
    if code_like and (copies > 2 or (gap > span and (abs(nearest) > 9 or (rest % 1).any()))):
        return True  # a long tail would hardly land on just this number
    if (distances == 0).mean() > 1 / 3:  # a floor says nothing about the tail
        distances = distances[distances > 0]
    n = len(distances)
    if not code_like and (len(outer) > max(2, _FEW * (n + len(outer))) or n < _ENOUGH_TO_JUDGE):
        # A second mode or a rare score is no slip, unless it is one value, very far out.
        return bool(nearest and copies == len(outer) and n > 3 and gap > (3 if copies > 2 else 50) * span)
    needed = max(0.55, 5.5 / np.sqrt(n)) / (
        1 + len(outer) if code_like else np.sqrt(copies if nearest else 1)
    )
    is_huge = gap > max(10, 130 / np.sqrt(n)) * span
    return bool(is_huge or _gap_over_range(distances, gap, steps.min()) > needed)


def _gap_over_range(distances: Floats, gap: float, step: float) -> float:
    """On the mildest logarithmic scale that leaves no skew. Each value stands for a `step` around it."""
    had_floor, distances = distances[0] > 0, distances - distances[0]
    span = distances[-1]
    for offset in np.maximum(span * np.geomspace(100, 0.001, 16), step):
        logs = np.log(distances + offset)
        if ((logs - logs.mean()) ** 3).mean() <= 0:
            break
    start, end, beyond = np.log(offset + np.array([-step / 2, span + step / 2, span + gap - step / 2]))
    # How skewed a tail is cannot be known well, so a skewed one gets the benefit of the doubt.
    return float((beyond - end) / (end - start)) / (1.4 if had_floor or offset < 2 * span else 1)
