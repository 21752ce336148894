"""The largest inputs that are accepted. Anything beyond them is refused before it is read."""

from ttt_core.base.errors import InputError

MAX_PARTICIPANTS = 20_000
MAX_NODES = 1_200
MAX_TESTS = 1_000
MAX_NETWORKS = 200
MAX_RUNS = 100
MAX_ARCHIVE_BYTES = 200 * 2**30
MAX_TABLE_BYTES = 500 * 2**20
MAX_FILE_VALUES = 2**27  # in the file of one run
MAX_VOXELS = 200_000_000
MAX_POINTS = 5_000  # in a table of coordinates


def check_limit(source: str, count: int, limit: int, unit: str, remedy: str) -> None:
    if count > limit:
        raise InputError(f"{source}: {count:,} {unit} is over the limit of {limit:,}. {remedy}")
