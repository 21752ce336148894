"""`python -m ttt_core` is `ttt`."""

import sys

from ttt_core.cli import main

sys.exit(main())
