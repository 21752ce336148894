"""A simulated cohort of the paper's shape, with a planted truth. docs/validation.md describes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.threads import threads
from ttt_core.data.choices import Measure
from ttt_core.networks.builtin import SHEN_NODES, builtin_networks

PARTICIPANTS = tuple(f"sim-{number:03}" for number in range(1, 303))
RUNS = ("rest1", "rest2", "card", "eyes", "gradCPT", "movies", "nBack", "SST")
COVARIATES = ("age", "sex", "education", "motion", "site")
GENERAL = "general"
SCALE = "Symptoms total"
DIAGNOSIS, DISTRESS = "diagnosis", "Distress"
DISTRESS_WITH_DIAGNOSIS = 0.6
"""Their correlation. Among people of one diagnosis, the score is noise."""


@dataclass(frozen=True)
class PlantedTest:
    """`taps` holds the test's correlation with each brain factor: a network's own, or the general one."""

    taps: dict[str, float] = field(default_factory=dict)
    minutes: float = 5
    reliability: float = 0.85
    direction: int = 1


TESTS = {
    "Picture naming": PlantedTest({"Language": 0.47}, 10, 0.88),
    "Verbal fluency": PlantedTest({"Language": 0.45}, 4, 0.80),
    "Vocabulary": PlantedTest({"Language": 0.22, GENERAL: 0.40}, 12, 0.92),
    "Word reading": PlantedTest({"Language": 0.15, GENERAL: 0.30}, 5, 0.93),
    "List learning": PlantedTest({"Declarative memory": 0.34, GENERAL: 0.22}, 10, 0.82),
    "Delayed recall": PlantedTest({"Declarative memory": 0.46}, 5, 0.78),
    "Digit ordering": PlantedTest({"Working memory": 0.46}, 6, 0.86),
    "Spatial span": PlantedTest({"Working memory": 0.32, GENERAL: 0.22}, 6, 0.76),
    "Matrix puzzles": PlantedTest({"Working memory": 0.18, GENERAL: 0.44}, 15, 0.90),
    "Target search": PlantedTest({"Attention": 0.33, "Perception": 0.22, GENERAL: 0.12}, 4, 0.79),
    "Attention lapses": PlantedTest({"Attention": 0.46}, 14, 0.81, -1),
    "Symbol matching": PlantedTest({"Perception": 0.30, GENERAL: 0.28}, 3, 0.84),
    "Figure matching": PlantedTest({"Perception": 0.45}, 8, 0.83),
    "Colour-word conflict": PlantedTest(
        {"Cognitive control": 0.36, "Attention": 0.20, GENERAL: 0.18}, 5, 0.75
    ),
    "Switching time": PlantedTest({"Cognitive control": 0.32, GENERAL: 0.22}, 5, 0.72, -1),
    "Finger tapping": PlantedTest({}, 3, 0.90),
}
SCALE_PARTS = {
    "Symptoms impulsivity": PlantedTest({"Cognitive control": 0.38}, 2, 0.80, -1),
    "Symptoms rigidity": PlantedTest({"Cognitive control": 0.36}, 2, 0.78, -1),
    "Symptoms disorganisation": PlantedTest({"Cognitive control": 0.34}, 2, 0.81, -1),
    "Symptoms sleep": PlantedTest({}, 2, 0.77, -1),
}
_OTHER_SCORES = {SCALE: PlantedTest({}, 8, 0.86, -1), DISTRESS: PlantedTest({}, 3, 0.85, -1)}
MEASURES = {
    name: Measure(None, test.direction, test.minutes, test.reliability)
    for name, test in (TESTS | SCALE_PARTS | _OTHER_SCORES).items()
}


@dataclass(frozen=True)
class SimulatedCohort:
    participants: tuple[str, ...]
    runs: tuple[str, ...]
    seed: int
    not_given: tuple[str, ...] = ()
    """Tests that it lacks."""
    unrelated: tuple[str, ...] = ()
    """Tests that reflect nothing in it, whatever they do in the other."""


_SEED = 2026
FIRST = SimulatedCohort(PARTICIPANTS, RUNS, _SEED)
SECOND = SimulatedCohort(
    tuple(f"sim-{number}" for number in range(501, 741)),
    RUNS[:2],
    _SEED + 1,
    ("Word reading",),
    ("Figure matching",),
)
_NETWORKS = builtin_networks("constructs", SHEN_NODES)
_FACTORS = (*(network.name for network in _NETWORKS), GENERAL)
_UPPER = np.triu_indices(SHEN_NODES, 1)
_PLANTED_EDGES = 150
_NUISANCES = 20
_USUAL_EFFECTS = (-0.3, 0.25, -0.1, 0.0, 0.1)  # of age, education, motion, sex and site on a score


def planted_edges() -> dict[str, NDArray[np.intp]]:
    """List the edges that carry each construct network's own factor. No other construct network has them.

    Returns
    -------
    dict of ndarray
        For each network's name, places among the edges in the order of `numpy.triu_indices(268, 1)`.
    """
    rng = np.random.default_rng([_SEED, 0])
    masks = np.array([network.edge_mask(SHEN_NODES) for network in _NETWORKS])
    own = masks & (masks.sum(axis=0) == 1)
    return {
        network.name: np.sort(rng.choice(np.flatnonzero(mask), _PLANTED_EDGES, replace=False))
        for network, mask in zip(_NETWORKS, own, strict=True)
    }


def demo_table(cohort: SimulatedCohort = FIRST) -> pd.DataFrame:
    """A row for each participant: ID, covariates, the tests, the symptom scores, and a diagnosis."""
    rng = np.random.default_rng([cohort.seed, 1])
    table, confounds, latent = _people(cohort)
    factors, shared, unique = np.split(latent, [len(_FACTORS), len(_FACTORS) + 2], axis=1)
    for (name, test), noise in zip((TESTS | SCALE_PARTS).items(), unique.T, strict=True):
        taps = np.array([0 if name in cohort.unrelated else test.taps.get(factor, 0) for factor in _FACTORS])
        # Tests, and symptoms, also have something in common that no network predicts.
        common = 0.4 if test.taps else 0.0
        score = factors @ taps + common * shared[:, int(name in SCALE_PARTS)]
        score += np.sqrt(1 - taps @ taps - common**2) * noise + confounds @ rng.normal(_USUAL_EFFECTS, 0.06)
        mean, sd = (12, 3) if name in SCALE_PARTS else (50, 10)
        table[name] = np.round(mean + sd * test.direction * score, 1)
    table[SCALE] = table[list(SCALE_PARTS)].sum(axis=1).round(1)
    for name in "Word reading", "Spatial span", "Target search", "Switching time", "Finger tapping":
        table.loc[rng.choice(len(table), rng.integers(2, 7), replace=False), name] = np.nan

    # Patients are those who show more of one pattern, which is spread over the whole brain.
    pattern = _brain(cohort).nuisances[:, 0]
    side = np.where(pattern > np.median(pattern), 1, -1)
    noise = _uncorrelated(
        rng.normal(size=(len(table), 1)), np.column_stack([confounds, latent, pattern, side])
    )
    distress = DISTRESS_WITH_DIAGNOSIS * side + np.sqrt(1 - DISTRESS_WITH_DIAGNOSIS**2) * noise[:, 0]
    table[DISTRESS] = np.round(20 + 5 * distress, 1)
    table[DIAGNOSIS] = np.where(side > 0, "patient", "control")
    return table.drop(columns=list(cohort.not_given))


def demo_edges(cohort: SimulatedCohort = FIRST) -> Iterator[NDArray[np.float32]]:
    """Each participant's runs × edges, in Fisher z."""
    (_, confounds, latent), brain = _people(cohort), _brain(cohort)
    causes = np.hstack([latent[:, : len(_FACTORS)], confounds, brain.nuisances])
    stable = causes.astype(np.float32) @ brain.patterns

    def participant(number: int) -> NDArray[np.float32]:
        rng = np.random.default_rng([cohort.seed, 3, number])
        noise = rng.standard_normal((len(cohort.runs) + 1, len(_UPPER[0])), np.float32)
        return brain.run_means + (stable[number] + 0.08 * noise[0]) + 0.16 * noise[1:]

    with threads(None) as pool:
        yield from pool.map(participant, range(len(cohort.participants)))


class _Brain(NamedTuple):
    patterns: NDArray[np.float32]
    """(factors, covariates, nuisances) × edges, the same in both cohorts."""
    run_means: NDArray[np.float32]
    nuisances: NDArray[np.float64]
    """participants × nuisances."""


def _brain(cohort: SimulatedCohort) -> _Brain:
    rng, n_edges = np.random.default_rng([_SEED, 2]), len(_UPPER[0])
    loadings = np.zeros((len(_FACTORS), n_edges))
    for row, edges in zip(loadings, planted_edges().values(), strict=False):
        row[edges] = 0.125 * rng.choice([-1, 1], len(edges))
    loadings[-1] = rng.normal(0, 0.027, n_edges)
    # Real connectomes vary along a few strong patterns that have nothing to do with any test.
    nuisances = rng.normal(size=(len(PARTICIPANTS), _NUISANCES))
    if cohort != FIRST:
        nuisances = np.random.default_rng([cohort.seed, 2]).normal(
            size=(len(cohort.participants), _NUISANCES)
        )
    patterns = rng.normal(0, 0.022, (len(COVARIATES) + _NUISANCES, n_edges))
    community = rng.integers(0, 8, SHEN_NODES)
    typical = 0.05 + 0.35 * (community[_UPPER[0]] == community[_UPPER[1]])
    run_means = (typical + rng.normal(0, 0.04, (len(cohort.runs), n_edges))).astype(np.float32)
    return _Brain(np.vstack([loadings, patterns], dtype=np.float32), run_means, nuisances)


def _people(cohort: SimulatedCohort) -> tuple[pd.DataFrame, NDArray[np.float64], NDArray[np.float64]]:
    """The covariates as a table and as standard scores, and the latent variables."""
    rng, n = np.random.default_rng([cohort.seed, 4]), len(cohort.participants)
    table = pd.DataFrame(
        {
            "participant_id": cohort.participants,
            "age": rng.integers(18, 71, n),
            "sex": rng.choice(["F", "M"], n),
            "education": rng.integers(10, 21, n),
            "motion": rng.gamma(4, 0.025, n).round(3),
            "site": rng.choice(["north", "south"], n),
        }
    )
    confounds = pd.get_dummies(table[list(COVARIATES)], drop_first=True).to_numpy(np.float64)
    confounds = (confounds - confounds.mean(axis=0)) / confounds.std(axis=0)
    drawn = rng.normal(size=(n, len(_FACTORS) + 2 + len(TESTS) + len(SCALE_PARTS)))
    return table, confounds, _uncorrelated(drawn, confounds)


def _uncorrelated(drawn: NDArray[np.float64], others: NDArray[np.float64]) -> NDArray[np.float64]:
    """Standard scores that are exactly so, which makes the planted correlations true of this very sample."""
    n = len(drawn)
    return np.linalg.qr(np.hstack([np.ones((n, 1)), others, drawn]))[0][:, -drawn.shape[1] :] * np.sqrt(n)
