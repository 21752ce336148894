"""A paper's published values beside an analysis of its cohort."""

import pandas as pd

from ttt_core.base.wording import with_interval
from ttt_core.data.network import Network
from ttt_core.data.settings import AS_PUBLISHED
from ttt_core.networks.builtin import DEFAULT_SET, SHEN_NODES, builtin_networks
from ttt_core.public_cohorts.catalogue import PublicCohort
from ttt_core.results.result import Result
from ttt_core.workspace.study_columns import COVARIATE


def published_networks() -> tuple[Network, ...]:
    return builtin_networks(DEFAULT_SET, SHEN_NODES)


def beside_published(cohort: PublicCohort, result: Result) -> pd.DataFrame | None:
    """Rows of text, or None if the result does not have the paper's settings and networks."""
    paper, networks = cohort.published, published_networks()
    if paper is None or result.settings != AS_PUBLISHED or not set(networks) <= set(result.networks):
        return None
    cells = result.summary.set_index(["test", "network"])
    tests = [test for test in paper.tests if test in result.tests]
    own = cells["r2"].reindex([(test, network.name) for test in tests for network in networks])
    rows = [
        ("Mean R² of all tests and networks", f"about {paper.mean_r2}", f"{own.mean():z.3f}" if tests else "")
    ]
    for test, network, r2 in paper.cells:
        ours = (
            with_interval(*cells.loc[(test, network), ["r2", "r2_low", "r2_high"]]) if test in tests else ""
        )
        rows.append((f"R² of {test} from {network}", str(r2), ours))
    counts = {
        "Participants": (paper.participants, len(result.sample.rows)),
        "Tests in the mean": (len(paper.tests), len(tests)),
        "Runs": (cohort.runs, len(result.run_names)),
        "Covariates": (
            sum(column.role == COVARIATE for column in cohort.columns),
            len(result.provenance.choices.covariates),
        ),
    }
    rows += [(name, f"{theirs:,}", f"{here:,}") for name, (theirs, here) in counts.items()]
    return pd.DataFrame(rows, columns=["Value", "Published", "This analysis"])
