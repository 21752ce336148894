"""The benchmarks are run by hand, so nothing else would notice that one uses a name that has gone."""

from importlib import import_module

import pytest

from tests.dashboard import ROOT


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "benchmarks").glob("*.py")))
def test_a_benchmark_can_be_imported(name):
    assert import_module(f"benchmarks.{name}").__doc__
