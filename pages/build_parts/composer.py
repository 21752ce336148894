"""The builder's controls. The composite lives in the address, so a link or a reload gives the same one."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from pages.widgets.context import Opened
from pages.widgets.state import saved
from pages.widgets.text import md
from pages.widgets.view import unlink
from ttt_core.base.changes import Change
from ttt_core.base.errors import InputError
from ttt_core.composites.composite import Composite, composite_text, parse_composite

_UNITS = {False: "Standardised", True: "Raw points"}
_STEP = 0.05


def address_of(opened: Opened, composite: Composite) -> dict[str, str]:
    """The arguments of `link("build", …)` that open this composite."""
    view = {"analysis": opened.analysis.id, "tests": composite_text(composite, opened.result)}
    return view | ({"points": "raw"} if composite.raw_points else {})


def put(opened: Opened, weights: dict[str, float], raw_points: bool) -> None:
    """Make this the composite on show."""
    unlink("against")  # the last one's rival may be this very composite
    _hold(opened, weights, raw_points)


def _hold(opened: Opened, weights: dict[str, float], raw_points: bool) -> None:
    text = composite_text(Composite(tuple(weights.items())), opened.result) if weights else ""
    view = {"tests": text, "points": "raw" if raw_points else "standardised"}
    st.session_state[f"builder.{opened.analysis.id}"] = view
    if any(st.query_params.get(key) != value for key, value in view.items()):
        st.query_params.update(view)


def compose(opened: Opened, network: str) -> Composite | None:
    """Draw the controls, and return the composite, or None while no test is ticked."""
    result = opened.result
    weights, raw = _current(opened, network)
    _hold(opened, weights, raw)

    # Several controls can change before the page is drawn again, so each starts from the latest state.
    def tick(change: Change) -> None:
        now, raw_now = _current(opened, network)
        tests = change.onto(now, "the tests")
        put(opened, {test: now.get(test, result.measure(test).direction) for test in tests}, raw_now)

    def set_units(raw_points: Change) -> None:
        put(opened, _current(opened, network)[0], raw_points.new)

    def set_weight(test: str, new: Callable[[float, Any], float], chosen: Change) -> None:
        now, raw_now = _current(opened, network)
        put(
            opened,
            {name: new(old, chosen.new) if name == test else old for name, old in now.items()},
            raw_now,
        )

    tests = {"options": result.tests, "wrap": True, "select_all": False}
    saved(st.multiselect, "Tests", "builder.tests", list(weights), tick, **tests)
    saved(
        st.segmented_control,
        "Weights apply to",
        "builder.raw",
        raw,
        set_units,
        options=list(_UNITS),
        format_func=_UNITS.__getitem__,
        required=True,
        help="Standardised: a weight of 1 gives each test the same say. Raw points: scores are added as they "
        "are, as most published totals do, so a test with a wider spread has more say.",
    )
    for test, weight in weights.items():
        resize, sign = partial(set_weight, test, _resized), partial(set_weight, test, _signed)
        scale = {"min_value": 0.0, "max_value": float(max(2, math.ceil(abs(weight)))), "step": _STEP}
        with st.container(horizontal=True, vertical_alignment="center"):
            saved(st.slider, md(test), f"weight.{test}", abs(float(weight)), resize, format="%.2f", **scale)
            saved(st.toggle, "Subtract", f"subtract.{test}", weight < 0, sign)
    return Composite(tuple(weights.items()), raw) if weights else None


def _resized(weight: float, size: float) -> float:
    """Dragging to 0 stops one step short, or the slider would vanish under the pointer."""
    return math.copysign(round(size, 10) or _STEP, weight)


def _signed(weight: float, subtract: bool) -> float:
    return -abs(weight) if subtract else abs(weight)


def _current(opened: Opened, network: str) -> tuple[dict[str, float], bool]:
    """From the address's `tests` or `test`, or else this session, or else the network's two best tests."""
    result = opened.result
    last = st.session_state.get(f"builder.{opened.analysis.id}", {})
    if "tests" not in st.query_params and (test := st.query_params.get("test", "")) in result.tests:
        return {test: float(result.measure(test).direction)}, False
    for view in st.query_params, last:
        if "tests" in view:
            raw = view.get("points") == "raw"
            try:
                return dict(parse_composite(view["tests"], result).weights) if view["tests"] else {}, raw
            except InputError as error:
                st.warning(md(f"The composite in the address cannot be shown. {error}"))
    r2 = result.arrays.r2[:, result.network_names.index(network)].mean(axis=0)
    best = [result.tests[place] for place in (-r2).argsort()[:2]]
    return {test: float(result.measure(test).direction) for test in best}, False
