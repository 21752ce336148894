"""R² as a share of a test's reliable variance, so that a noisy test is not mistaken for an unrelated one."""

import numpy as np

from ttt_core.base.errors import InputError
from ttt_core.base.wording import counted, listed
from ttt_core.controls.figures import paired_figure
from ttt_core.controls.record import Control
from ttt_core.results.result import Result


def reliability_control(result: Result) -> Control:
    given = {test: value for test in result.tests if (value := result.measure(test).reliability)}
    if not given:
        raise InputError(
            "No test of this analysis has a reliability. Give them on the Data page, or with "
            "'ttt run --measures', and run the analysis again."
        )
    table = result.statistics[result.statistics["test"].isin(given)].reset_index(drop=True)
    reliability = table["test"].map(given).astype(float)
    table = table[["network", "test", "n", "r2"]].assign(
        reliability=reliability,
        corrected=table["r2"] / reliability,
        corrected_low=table["r2_low"] / reliability,
        corrected_high=table["r2_high"] / reliability,
    )
    best = table.loc[table.groupby("test")["r2"].idxmax()].sort_values("corrected", ascending=False)
    leaders = table.groupby("network")[["r2", "corrected"]].idxmax()
    top = best.iloc[0]
    reading = (
        f"Allowing for measurement error, the highest R² is {top['corrected']:z.2f} ({top['r2']:z.2f} as "
        f"measured), for {top['test']} from {top['network']}"
    )
    if len(given) > 1:
        changed = (leaders["r2"] != leaders["corrected"]).sum()
        reading += f"; another test comes first in {changed} of {counted(len(leaders), 'network')}"
    reading += "."
    if too_high := list(best.loc[best["corrected"] > 1, "test"]):
        reading += f" A value above 1 suggests that the reliability given is too low: {listed(too_high)}."
    settings = (
        "The analysis's R² and its 95% interval, divided by the test's reliability, which is taken as exact. "
        "The correction changes no test against chance. The figure shows each test's highest network."
    )
    if lacking := [test for test in result.tests if test not in given]:
        settings += f" No reliability was given for {listed(lacking)}."
    figure = paired_figure(
        best["test"] + " (" + best["network"] + ")",
        best["corrected"].rename("Corrected"),
        best["r2"].rename("As measured"),
        [np.nan] * len(best),
        result.simulated,
    )
    return Control("reliability", reading, settings, figure, table)
