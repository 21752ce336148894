"""Files of matrices, time series or edge vectors -> `Connectomes`."""

from ttt_core.data.options import CHOICES, ConnectomeOptions
from ttt_core.readers.connectomes.plan import Survey
from ttt_core.readers.connectomes.read import from_array, read_connectomes, survey

__all__ = ["CHOICES", "ConnectomeOptions", "Survey", "from_array", "read_connectomes", "survey"]
