"""Imports, analyses, saves and copies studies until it is killed. It prints when it is about to start."""

import io
import itertools
import sys
from pathlib import Path

from tests.cohorts import analysed, update_study
from ttt_core.readers.connectomes import read_connectomes
from ttt_core.workspace.studies import create_study, keep_file, open_study
from ttt_core.workspace.transfer import export, import_file

folder, first, activity = Path(sys.argv[1]), open_study(sys.argv[2]), sys.argv[3]
export(first.id, exported := io.BytesIO())
print("ready", flush=True)
for count in itertools.count():
    if activity == "import":
        create_study("New", lambda into: read_connectomes(folder / "connectomes.npz", into=into))
        import_file(exported, "copy")
    elif activity == "save":
        keep_file(first.folder, "more.csv", b"id\n%d" % count)
        update_study(first.id, name=f"Name {count}")
    else:
        analysed(first, repeats=150, permutations=300, seed=count)
