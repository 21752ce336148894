"""A builder change: its computing time, and the time until Chromium has redrawn it.

    python -m benchmarks.builder

Neither depends on the numbers, so the large case repeats the demo's predictions with noise added.
"""

import os
import shutil
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.measure import Targets
from tests.cohorts import analysed
from tests.dashboard import serve, settle
from ttt_core.composites.advice import advise
from ttt_core.composites.composite import Composite, composite_text
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.sentences import advice_sentences, cautions
from ttt_core.demo.study import demo_study
from ttt_core.networks.builtin import builtin_networks
from ttt_core.results.result import Predictions
from ttt_core.workspace.analyses import add_analysis
from ttt_core.workspace.results import load_result, save_result

# From a click on "Subtract" to the frame after the headline, the bars and any brain have all been redrawn.
REDRAW = """async () => {
    const state = () => [
        ...[...document.querySelectorAll('#formula, .bars')].map(part => part.textContent),
        ...[...document.querySelectorAll('.js-plotly-plot')].map(plot => plot.querySelector('.point'))];
    const frame = () => new Promise(requestAnimationFrame), before = state(), start = performance.now();
    const redrawn = now => before.every((old, at) => now[at] && now[at] !== old);
    document.querySelector('[data-testid=stCheckbox] input').click();
    while (!redrawn(state()) && performance.now() < start + 20000) await frame();
    await frame();
    return performance.now() - start;
}"""


def enlarged(result, n_tests, networks):
    tests, nets = np.arange(n_tests) % len(result.tests), np.arange(len(networks)) % len(result.networks)
    arrays, record, rng = result.arrays, result.provenance, np.random.default_rng(0)
    noise = rng.normal(0, 0.3, (n_tests, len(result.sample.rows))).astype(np.float32)
    names = tuple(f"{result.tests[test]} {place + 1}" for place, test in enumerate(tests))
    by_network = [
        values[:, nets[:, None], tests]
        for values in (arrays.predicted, arrays.r2, arrays.r, arrays.null_r2, arrays.null_r)
    ]
    influences = [values[nets[:, None], tests] for values in (arrays.r2_influence, arrays.r_influence)]
    scores = pd.DataFrame(
        result.sample.scores.to_numpy()[:, tests] + noise.T, result.sample.scores.index, names
    )
    return replace(
        result,
        tests=names,
        networks=networks,
        sample=replace(result.sample, scores=scores),
        arrays=Predictions(arrays.observed[:, tests] + noise, *by_network, *influences),
        provenance=replace(
            record, inputs=replace(record.inputs, study=None), choices=replace(record.choices, tests=names)
        ),
    )


def computing_ms(result, composite):
    times = []
    for _ in range(21):
        start = time.perf_counter()
        evaluation = evaluate_composite(result, composite)
        advice = advise(evaluation, result.network_names[0])
        _ = evaluation.table, advice_sentences(advice), cautions(evaluation, advice.opposed)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def redraw_ms(page, tab):
    page.get_by_role("radio", name=tab).click()
    times = []
    for _ in range(11):
        settle(page)
        page.wait_for_timeout(300)
        times.append(page.evaluate(REDRAW))
    return statistics.median(times)


def main(workspace):
    os.environ["TTT_WORKSPACE"] = str(workspace)
    targets, demo = Targets(), analysed(demo_study(), repeats=100, permutations=0, edge_scaling="cohort")
    networks = builtin_networks("yeo7", 268) + builtin_networks("shen10", 268)
    networks = tuple(replace(one, name=f"{one.name} {at + 1}") for at, one in enumerate(networks))
    save_result(enlarged(load_result(demo.folder), 146, networks), workspace / "large", durable=False)
    cases = {
        "21 tests × 6": (demo, 20, 300),
        "146 tests × 17": (add_analysis(workspace / "large"), 1000, 1000),
    }
    with sync_playwright() as playwright, serve(workspace) as server:
        path = os.environ.get("TTT_CHROMIUM") or shutil.which("chromium")
        page = playwright.chromium.launch(executable_path=path).new_page(
            viewport={"width": 1366, "height": 900}
        )
        for name, (analysis, computing, redraw) in cases.items():
            result = load_result(analysis.folder)
            for size in 4, 16:
                ms = computing_ms(result, Composite(tuple((test, 1) for test in result.tests[:size])))
                targets.check(
                    f"{name}, {size} members: computing", f"{ms:.1f} ms", ms < computing, f"{computing} ms"
                )
            tests = composite_text(Composite(tuple((test, 1) for test in result.tests[:4])), result)
            page.goto(
                server.link(
                    f"build?{urlencode({'analysis': analysis.id, 'tests': tests, 'draw': 'networks'})}"
                )
            )
            for tab in "Add or remove", "Where in the brain":
                ms = redraw_ms(page, tab)
                targets.check(f"{name}, redraw: {tab}", f"{ms:.0f} ms", ms < redraw, f"{redraw} ms")
    targets.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "workspace")
