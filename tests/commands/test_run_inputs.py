"""Users' files through `ttt run` and `ttt networks`."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.cohorts import simulate
from tests.dashboard import ROOT
from ttt_core.cli import main

QUICK = ["--repeats", "1", "--permutations", "0"]


def test_a_copied_connectome_is_always_reported_and_named_on_request(tmp_path, capsys):
    cohort = simulate()
    arguments = ["run", *cohort.save(tmp_path), *QUICK, "--out", str(tmp_path / "out")]
    assert not main(arguments)
    assert "same connectome" not in capsys.readouterr().err
    cohort.matrices[7, 1] = cohort.matrices[2, 0].round(3)
    cohort.save(tmp_path)
    assert not main(arguments)
    assert "2 participants were left out for having the same connectome" in capsys.readouterr().err
    assert not main([*arguments, "--quality"])
    copies = pd.read_csv(tmp_path / "out/quality.csv").query("finding == 'copied connectome'")
    assert copies[["participant", "where"]].to_numpy().tolist() == [["sub-003", "run0"], ["sub-008", "run1"]]


def test_the_manuals_command_for_the_papers_cohort(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rng, people = np.random.default_rng(0), [f"sub-pa{number:04}" for number in range(24)]
    texts = []
    for _ in people:
        upper = np.triu(rng.normal(0.2, 0.4, (268, 268)).round(2), 1)
        rows = (upper + upper.T + 6.103 * np.eye(268)).tolist()
        texts.append("".join("\t".join(map(str, row)) + "\t\n" for row in rows))
    tasks = ["rest", "card", "eyes", "gradCPT", "movies", "nBack", "SST", "rest"]
    for person, text in zip(people, texts, strict=True):
        folder = tmp_path / f"ds007286/derivatives/MC_Shen268/{person}/ses-01/func"
        folder.mkdir(parents=True)
        for run, task in enumerate(tasks, 2):
            name = f"{person}_ses-01_task-{task}_run-{run:02}_atlas-shen268_desc-bis_matrix.tsv"
            (folder / name).write_text(text)
    (tmp_path / "ds007286/phenotype").mkdir()
    for name in "wais", "dkefs":
        table = pd.DataFrame({"participant_id": people, f"{name}_total": rng.normal(100, 15, 24)})
        table.to_csv(f"ds007286/phenotype/{name}.tsv", sep="\t", index=False)
    manual = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    command = re.search(r"ttt (run --connectomes ds007286.*?)```", manual, re.DOTALL)[1].replace("\\\n", "")
    assert not main([*shlex.split(command), *QUICK])
    summary = pd.read_csv("results/summary.csv")
    assert (len(summary), set(summary["test"]), set(summary["n"])) == (
        12,
        {"wais_total", "dkefs_total"},
        {24},
    )
    assert "Atlas: shen268, assumed" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("```csv\nnetwork,node\nA,3\nA,4\nB,5\n```\n", "A,3 A,4 B,5"),
        ("network,node\n,-\nA,3\nA,4\nB,5\n", "A,3 A,4 B,5"),
        ("network,node\nZoe\u0308,3\nZo\u00eb,4\nB,5\n", "Zoë,3 Zoë,4 B,5"),
        ("network,node\nA.,3\nA,4\nA,5\n", "A,3 A,4 A,5"),
        ("network,node\nＡ,3\nA,4\nA,5\n", "A,3 A,4 A,5"),
        (
            "A a\tB\n1\t2\n" + "\n".join("3456789") + "\n10\n",
            " ".join(f"A a,{n}" for n in (1, *range(3, 11))) + " B,2",
        ),
    ],
    ids=["fence", "units", "accents", "full stop", "full width", "ragged tabs"],
)
def test_node_lists_as_people_save_them(text, expected, tmp_path, capsys):
    (tmp_path / "list.txt").write_text(text, encoding="utf-8")
    assert not main(["networks", str(tmp_path / "list.txt")])
    assert " ".join(capsys.readouterr().out.splitlines()[1:]) == expected


@pytest.mark.parametrize("first", ["A,about 32", "C,about 32", "A,not sure"])
def test_a_stray_word_in_the_first_row_is_named(first, tmp_path, capsys):
    (tmp_path / "list.csv").write_text(f"network,node\n{first}\nA,4\nB,5\nB,6\n")
    assert main(["networks", str(tmp_path / "list.csv")]) == 2
    assert f"list.csv, row 2, column 'node': '{first[2:]}' is not a number" in capsys.readouterr().err
