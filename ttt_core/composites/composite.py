"""A composite: a weighted sum of tests, whose prediction is the same sum of their stored predictions."""

import csv
import io
from collections import Counter
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.model.covariates import Floats, standardised_residuals, training_bases
from ttt_core.results.design import design_matrix
from ttt_core.results.result import Result, once_per_result
from ttt_core.stats.centring import on_shared

WEIGHT_RANGE = (1e-30, 1e6)


@dataclass(frozen=True)
class Composite:
    """A weighted sum of tests.

    Parameters
    ----------
    weights : tuple of (str, float)
        Each test with its weight. Tests with a weight of 0 are no members, and are dropped.
    raw_points : bool, default=False
        Whether a weight is per point of the test, rather than per SD.
    name : str, default=""
        The name under which it is shown and saved.

    Attributes
    ----------
    tests : tuple of str
        The members' names.
    """

    weights: tuple[tuple[str, float], ...]
    raw_points: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        for test, count in Counter(test for test, _ in self.weights).items():
            if count > 1:
                raise InputError(f"'{test}' is in the composite {count} times. Name it once.")
        members = tuple((test, float(weight)) for test, weight in self.weights if weight != 0)
        if not members:
            raise InputError("A composite needs at least one test with a weight other than 0.")
        low, high = WEIGHT_RANGE
        for test, weight in members:
            if not low <= abs(weight) <= high:
                raise InputError(
                    f"The weight of '{test}' is {weight:g}. Give a number from -{high:,.0f} to {high:,.0f}."
                )
        object.__setattr__(self, "weights", members)

    @property
    def tests(self) -> tuple[str, ...]:
        return tuple(test for test, _ in self.weights)

    @property
    def weight_array(self) -> Floats:
        """In the order of `tests`."""
        return np.array([weight for _, weight in self.weights])

    @property
    def nameless(self) -> "Composite":
        """Equal for composites that differ only in their names and the order of their members."""
        return Composite(tuple(sorted(self.weights)), self.raw_points)


def parse_composite(text: str, result: Result) -> Composite:
    """From `a,b,c=-1`. A bare name takes its test's direction; a name with a comma goes in double quotes."""
    try:
        items = [item.strip() for row in csv.reader(io.StringIO(text), skipinitialspace=True) for item in row]
    except csv.Error as error:
        raise InputError("The list of tests cannot be read. Write it like a,b,c=-1.") from error
    return Composite(tuple(_member(item, result) for item in items if item))


def composite_text(composite: Composite, result: Result) -> str:
    """What `parse_composite` turns back into the same weights."""
    items = []
    for test, weight in composite.weights:
        item = test
        if weight != result.measure(test).direction:
            item += "=" + np.format_float_positional(weight, trim="-")
            while item in result.tests:  # another test has this very name
                item += "0" if "." in item.rpartition("=")[2] else ".0"
        items.append(item)
    text = io.StringIO()
    csv.writer(text).writerow(items)
    return text.getvalue().removesuffix("\r\n")


def composite_arrays(result: Result, composite: Composite) -> tuple[Floats, Floats]:
    """Observed (repeats × participants) and predicted (repeats × networks × participants) values.

    Both are NaN for those who lack a member, and are centred where that leaves out someone who has another.
    """
    arrays, members = result.arrays, places(result, composite.tests)
    weights = weights_per_sd(result, composite)
    # A repeat at a time stays in the processor's cache.
    predicted = np.array([weights @ repeat.take(members, axis=1) for repeat in arrays.predicted])
    have = who_has(result, composite.tests)
    return on_shared(weights @ arrays.observed.take(members, axis=1), have), on_shared(predicted, have)


def who_has(result: Result, tests: tuple[str, ...]) -> NDArray[np.bool_]:
    """tests × participants."""
    return ~np.isnan(result.arrays.observed[0, places(result, tests)])


def places(result: Result, tests: tuple[str, ...]) -> NDArray[np.intp]:
    """Where these tests stand on the result's test axis."""
    known = {test: place for place, test in enumerate(result.tests)}
    for test in tests:
        if test not in known:
            raise _unknown(test, result)
    return np.array([known[test] for test in tests], dtype=np.intp)


def weights_per_sd(result: Result, composite: Composite) -> Floats:
    """What multiplies each member's observed value."""
    weights = composite.weight_array
    return weights * residual_sds(result, composite.tests) if composite.raw_points else weights


def residual_sds(result: Result, tests: tuple[str, ...]) -> Floats:
    """Each test's SD in points once the covariates are removed, among all who have it."""
    return _residual_sds(result)[places(result, tests)]


@once_per_result
def _residual_sds(result: Result) -> Floats:
    scores = result.sample.scores[list(result.tests)].to_numpy(np.float64).T
    have = ~np.isnan(scores)
    bases = training_bases(design_matrix(result.sample.covariates, result.settings.covariate_shape), have)
    return standardised_residuals(np.nan_to_num(scores)[:, None], bases, have)[1][:, 0]


def _member(item: str, result: Result) -> tuple[str, float]:
    if item in result.tests:
        return item, result.measure(item).direction
    test, equals, weight = (part.strip() for part in item.rpartition("="))
    if test not in result.tests:
        raise _unknown(test if equals else item, result)
    try:
        return test, float(weight.replace("−", "-"))
    except ValueError:
        raise InputError(f"The weight of '{test}' is '{weight}'. Give a number, as in {test}=-1.") from None


def _unknown(test: str, result: Result) -> InputError:
    for left_out in result.tests_left_out:
        if left_out.name == test:
            return InputError(f"'{test}' was not analysed: {left_out.reason}. Leave it out of the composite.")
    labelled = any(measure.label for measure in result.measures.values())
    lowered = {name.casefold(): name for name in result.tests}
    close = [lowered[name] for name in get_close_matches(test.casefold(), lowered, n=1)]
    shown = ", ".join(result.tests[:12]) + (", …" if len(result.tests) > 12 else "")
    remedy = f"Did you mean '{close[0]}'?" if close else f"Its tests are: {shown}."
    renamed = " A renamed test goes by its new name." if labelled else ""
    return InputError(f"This analysis has no test named '{test}'. {remedy}{renamed}")
