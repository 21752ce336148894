"""Checks on what a ranking seems to say."""

from ttt_core.controls.errors import missed_most
from ttt_core.controls.record import Control
from ttt_core.controls.running import finished_controls, run_control

__all__ = ["Control", "finished_controls", "missed_most", "run_control"]
