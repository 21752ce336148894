import pytest

from ttt_core.cli import main


@pytest.fixture
def run_to_folder(tmp_path):
    """`ttt run` on a simulated cohort, quickly scaled so that the controls' numbers must equal its own."""

    def run(cohort, *options, name="out"):
        usual = [
            "--covariates",
            "age,site",
            "--repeats",
            "2",
            "--permutations",
            "0",
            "--edge-scaling",
            "cohort",
        ]
        files = cohort.save(tmp_path)
        assert main(["run", *files, *usual, *options, "--out", str(tmp_path / name)]) == 0
        return tmp_path / name

    return run
