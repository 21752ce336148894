"""ABIDE's real connectomes (Di Martino et al. 2014), for planting scores in. `TTT_ABIDE` names the folder."""

import os
import re
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import ttt_core
from ttt_core.base.questions import OpenQuestions

FOLDER = Path(os.environ.get("TTT_ABIDE", Path(__file__).parents[2] / "shared" / "data" / "abide"))


@dataclass
class Abide:
    series: list
    """Each participant's time × nodes."""
    table: pd.DataFrame
    """Their `id`, `age`, `sex` and `site`."""
    networks: dict

    @classmethod
    def read(cls):
        """Without the few who have a flat node."""
        with zipfile.ZipFile(FOLDER / "timeseries.zip") as archive:
            names = [name for name in archive.namelist() if re.search(r"_\d{7}_", name)]
            series = {int(re.search(r"_(\d{7})_", name)[1]): np.loadtxt(archive.open(name)) for name in names}
        series = {key: one for key, one in sorted(series.items()) if one.std(axis=0).all()}
        rows = pd.read_csv(FOLDER / "phenotypes.csv", index_col="SUB_ID").loc[list(series)]
        table = pd.DataFrame(
            {"age": rows["AGE_AT_SCAN"], "sex": rows["SEX"].map({1: "M", 2: "F"}), "site": rows["SITE_ID"]}
        )
        table = table.reset_index(drop=True).assign(id=[f"p{number:04}" for number in range(len(rows))])
        networks = pd.read_csv(FOLDER / "networks.csv").groupby("network")["node"].apply(list).to_dict()
        return cls(list(series.values()), table, networks)

    def matrices(self, part=0, parts=1):
        """participants × nodes × nodes in Fisher z, from all of each series or from one part of it."""
        r = np.array([np.corrcoef(np.array_split(one, parts)[part].T) for one in self.series])
        return np.arctanh(r * (1 - np.eye(r.shape[-1]))).astype(np.float32)


def planted(edges, share, count, rng):
    """participants × count scores, with this share of their variance in a random weighting of these edges."""
    signal = edges @ rng.normal(size=(edges.shape[1], count))
    signal = (signal - signal.mean(axis=0)) / signal.std(axis=0)
    return np.sqrt(share) * signal + np.sqrt(1 - share) * rng.normal(size=signal.shape)


def answering(call, *inputs, **options):
    """Make the call, answering that a planted score is true however far out it lies."""
    try:
        return call(*inputs, **options)
    except OpenQuestions as asked:
        answers = [answer for question in asked.questions for answer in question.answers]
        true = [value for answer in answers if answer.option == "true_values" for value in answer.value]
        return call(*inputs, true_values=true, **options)


rank_tests = partial(answering, ttt_core.rank_tests)
