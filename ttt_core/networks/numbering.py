"""Whether the numbers in a list are nodes from 1, nodes from 0, or an atlas's label values."""

from collections.abc import Collection, Sequence

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.networks.options import Numbering

_WORDING: dict[Numbering, str] = {
    "nodes": "node numbers, counted from 1",
    "from-zero": "node numbers, counted from 0",
    "labels": "the atlas's label values",
}


def node_of_number(
    source: str,
    numbers: Collection[int],
    labels: Sequence[int],
    answer: Numbering | None,
    header: Numbering | None = None,
) -> tuple[dict[int, int], tuple[str, ...]]:
    """The node that each number means, and notes. `header` is what the column's name suggests."""
    n_nodes = len(labels)
    schemes: dict[Numbering, Sequence[int]] = {
        "nodes": range(1, n_nodes + 1),
        "labels": labels,
        "from-zero": range(n_nodes),
    }
    has_gaps = tuple(labels) != tuple(schemes["nodes"])
    fitting = [name for name, known in schemes.items() if set(numbers) <= set(known)]
    if answer is None and fitting == ["from-zero"]:
        raise NeedsAnswer(
            f"{source}: it has a node 0, but nodes are counted from 1. Add 1 to every number, or set the "
            "numbering to 'from-zero'. If 0 only fills empty cells, clear them.",
            "numbering",
            {"from-zero": _WORDING["from-zero"].capitalize()},
        )
    from_one = [name for name in fitting if name != "from-zero"]
    if answer is None and header is None and len(from_one) == 2 and any(labels[n - 1] != n for n in numbers):
        raise NeedsAnswer(
            f"{source}: the atlas has gaps in its labels, so these numbers mean different nodes as node "
            "numbers and as label values. Name the column 'node' or 'label', or set the numbering to 'nodes' "
            "or 'labels'.",
            "numbering",
            {name: _WORDING[name].capitalize() for name in from_one},
        )
    # A column named for labels holds labels, but people also call their labels nodes.
    chosen = answer or ("labels" if header == "labels" or from_one == ["labels"] else "nodes")
    meaning = {number: node for node, number in enumerate(schemes[chosen], 1)}
    if unknown := sorted(set(numbers) - set(meaning)):
        known = schemes[chosen]
        cause = (
            f"the atlas has no label {unknown[0]}"
            if chosen == "labels" and has_gaps
            else f"there is no node {unknown[0]}: nodes are numbered {known[0]} to {known[-1]}"
        )
        raise InputError(f"{source}: {cause}. Use a list that was made for the connectomes' atlas.")
    notable = has_gaps or chosen == "from-zero"
    return meaning, (f"{source}: the numbers were read as {_WORDING[chosen]}.",) if notable else ()
