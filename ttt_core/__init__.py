"""Which brain networks does a test reflect? See docs/python.md."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `ttt` and a waiting job start without loading the scientific libraries.
_PUBLIC = {
    "rank_tests": "api",
    "NetworkKernelRidge": "model.estimator",
    "Composite": "composites.composite",
    "evaluate_composite": "composites.evaluate",
    "advise": "composites.advice",
    "compare_subscores": "composites.subscores",
    "scoring_sheet": "composites.sheet",
    "apply_sheet": "composites.sheet",
    "open_splits": "composites.split_store",
    "forward_search": "composites.forward",
    "specific_search": "composites.specific",
    "best_weights": "composites.weights",
    "best_batteries": "composites.battery",
    "verdicts": "controls.verdicts",
    "detectable_effects": "controls.verdicts",
    "subgroups": "api",
    "add_subgroups": "api",
    "replicate": "api.replication",
    "run_control": "controls",
    "run_brain_map": "brain_map",
    "card": "report.cards",
    "compare": "report.comparisons",
    "compare_analyses": "report.two_analyses",
    "write_report": "report.writing",
    "Result": "results.result",
    "Settings": "data.settings",
    "ConnectomeOptions": "data.options",
    "Measure": "data.choices",
    "Network": "data.network",
    "InputError": "base.errors",
    "load_result": "workspace.results",
    "write_outputs": "workspace.results",
    "read_connectomes": "readers.connectomes",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'ttt_core' has no attribute '{name}'")
    return getattr(import_module(f"ttt_core.{_PUBLIC[name]}"), name)
