"""Where in the brain: which of a network's edges go with its prediction of a score."""

from ttt_core.brain_map.record import BrainMap
from ttt_core.brain_map.running import run_brain_map

__all__ = ["BrainMap", "run_brain_map"]
