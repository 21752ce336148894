"""The parts of the Find page."""
