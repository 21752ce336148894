"""Giving a finished analysis other subgroups. They describe its predictions, so nothing is run again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import pandas as pd

from ttt_core.base.errors import InputError
from ttt_core.data.choices import Choices
from ttt_core.readers.matching.cohort import join
from ttt_core.readers.matching.filters import own_column
from ttt_core.readers.matching.joining import Joined, join_tables
from ttt_core.readers.matching.values import read_subgroups
from ttt_core.readers.tables import Table
from ttt_core.results.result import Result
from ttt_core.workspace.studies import open_study


def with_study_subgroups(result: Result) -> Result:
    """With the subgroups that its study has now. While those cannot be read, it keeps its own."""
    with suppress(InputError):
        if result.study:
            study = open_study(result.study)
            columns, own = study.choices.subgroups, result.provenance.choices
            if columns != own.subgroups:
                rows = replace(study.choices, where=own.where)  # of a session, where a person has several
                joined = join(study.connectomes, study.read_tables(), rows)
                return _with_subgroups(result, _read(result, joined, columns, result.sample.rows.tolist()))
    return result


def with_table_subgroups(result: Result, tables: Sequence[Table], columns: Sequence[str]) -> Result:
    """With these columns too, from tables that have the participants' IDs."""
    ids, own = result.sample.participants, result.provenance.choices
    if own.match_by_order:
        raise InputError(
            "This analysis matched its rows by order. Repeat its 'ttt run' with --subgroups, which takes the "
            "predictions from the cache."
        )
    rules = tuple(rule for rule in own.where if any(own_column(table, rule.column) for table in tables))
    joined = join_tables(ids, len(ids), tables, Choices(where=rules))
    added = _read(result, joined, columns, range(len(ids)))
    earlier = result.sample.subgroups
    return _with_subgroups(result, added if earlier is None else earlier.assign(**dict(added.items())))


def _read(result: Result, joined: Joined, columns: Sequence[str], places: Sequence[int]) -> pd.DataFrame:
    return read_subgroups(list(map(joined.column, columns)), places, result.sample.scores.index)


def _with_subgroups(result: Result, subgroups: pd.DataFrame) -> Result:
    choices = replace(result.provenance.choices, subgroups=tuple(subgroups))
    sample = replace(result.sample, subgroups=subgroups)
    return replace(result, sample=sample, provenance=replace(result.provenance, choices=choices))
