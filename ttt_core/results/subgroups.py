"""Whether findings hold within the levels of a diagnosis, a site or any other category."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ttt_core.base.errors import InputError
from ttt_core.base.wording import listed
from ttt_core.data.cohort import Sample
from ttt_core.readers.tables.ids import id_order
from ttt_core.results.result import Result, long_table
from ttt_core.stats.levels import Levels, within_levels
from ttt_core.stats.power import Array

WITHIN = "(within)"
"""The level under which all levels stand pooled."""


@dataclass(frozen=True, eq=False)
class ByLevel:
    """One score's prediction from one network, within the levels of one column."""

    column: str
    names: list[str]
    levels: Levels
    unknown: int
    """How many have the score, but no level."""

    @property
    def table(self) -> pd.DataFrame:
        """The levels that have the score, and then `WITHIN`."""
        columns = {"level": [*self.names, WITHIN], **self.levels.columns, "holds": self.levels.holds}
        table = pd.DataFrame(columns)
        return table[table["n"] > 0].reset_index(drop=True)


def level_label(column: str, level: str) -> str:
    """A code such as 2 says nothing without its column."""
    return f"{column} {level}" if level.lstrip("-").replace(".", "").isdigit() else level


def subgroup_columns(sample: Sample) -> list[str]:
    """The subgroups and category covariates in which the participants differ."""
    return [str(name) for name, values in sample.categories.items() if len(_names(values)) > 1]


def level_codes(sample: Sample, column: str) -> tuple[NDArray[np.intp], list[str]]:
    """Each participant's level as its place among the names, or −1 where it is not known."""
    values = sample.categories.get(column)
    if values is None or len(names := sorted(_names(values), key=id_order)) < 2:
        known = listed(subgroup_columns(sample)) or "none"
        raise InputError(f"'{column}' is not a subgroup of this analysis. It has {known}.")
    return pd.Index(names).get_indexer(pd.Index(values)), names


def _names(values: pd.Series) -> set[str]:
    return set(values.tolist()) - {""}


def by_level(sample: Sample, column: str, observed: Array, predicted: Array) -> ByLevel:
    """observed, predicted: repeats × participants, of a test or a composite."""
    codes, names = level_codes(sample, column)
    unknown = int((~np.isnan(observed[0]) & (codes < 0)).sum())
    return ByLevel(column, names, within_levels(observed, predicted, codes, sample.group_codes), unknown)


def cell_arrays(result: Result, network: str, test: str) -> tuple[Array, Array]:
    """Observed and predicted values, as repeats × participants."""
    row, place, arrays = result.network_names.index(network), result.tests.index(test), result.arrays
    return arrays.observed[:, place], arrays.predicted[:, row, place]


def between_columns(result: Result, found: NDArray[np.bool_]) -> list[str]:
    """For each cell that is `found`, the columns whose levels mostly account for it, with `;` between."""
    sample, cells = result.sample, np.flatnonzero(found)
    named: list[list[str]] = [[] for _ in found]
    if len(cells) and (columns := subgroup_columns(sample)):
        networks, tests = np.divmod(cells, len(result.tests))
        values = result.arrays.observed[:, tests], result.arrays.predicted[:, networks, tests]
        for column in columns:
            levels = within_levels(*values, level_codes(sample, column)[0], sample.group_codes)
            for cell in cells[levels.mostly_between].tolist():
                named[cell].append(column)
    return list(map(";".join, named))


def subgroup_table(result: Result) -> pd.DataFrame:
    """A row for each column, network, test and level that has the test, with the pooled one last."""
    sample, arrays, tables = result.sample, result.arrays, []
    if not (columns := subgroup_columns(sample)):
        raise InputError(
            "This analysis has no subgroup, and no covariate that is a category. Name a column such as a "
            "diagnosis, with --subgroups COLUMN --scores FILE."
        )
    for column in columns:
        codes, names = level_codes(sample, column)
        levels = within_levels(arrays.observed[:, None], arrays.predicted, codes, sample.group_codes)
        axes = {"network": result.network_names, "test": result.tests, "level": [*names, WITHIN]}
        table = long_table(axes, levels.columns).assign(column=column)
        tables.append(table.loc[table["n"] > 0, ["column", "level", "network", "test", *levels.columns]])
    return pd.concat(tables, ignore_index=True)
