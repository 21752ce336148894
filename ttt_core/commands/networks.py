"""`ttt networks`"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from typing import get_args

import pandas as pd

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.commands.console import gather, note, show
from ttt_core.data.network import EdgeRule
from ttt_core.networks.options import ImageKind, NetworkOptions, Numbering, Orientation
from ttt_core.networks.resolve import ResolvedNetworks, resolve_networks


def add_network_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how networks are read (docs/networks.md)").add_argument
    add(
        "--atlas",
        metavar="shen268|FILE",
        help="a label image or node coordinates; default: shen268 for 268 nodes",
    )
    add(
        "--coverage",
        dest="network_coverage",
        type=float,
        metavar="SHARE",
        help="of a node by a mask; default: 0.25",
    )
    add("--threshold", dest="network_threshold", type=float, metavar="X", help="for a probability or z map")
    add("--image-kind", dest="network_kind", choices=get_args(ImageKind), help="what an image holds")
    directions = get_args(Orientation)
    add("--orientation", dest="network_orientation", choices=directions, help="of a mask with a wrong header")
    add(
        "--atlas-orientation",
        dest="network_atlas_orientation",
        choices=directions,
        help="likewise for the atlas",
    )
    add(
        "--by-centres",
        dest="network_by_centres",
        action="store_true",
        help="approximate; needs no atlas volume",
    )
    add(
        "--numbering",
        dest="network_numbering",
        choices=get_args(Numbering),
        help="what a node list's numbers are",
    )
    add(
        "--edge-rule", dest="network_rule", choices=get_args(EdgeRule), help="one end in the network, or both"
    )


def networks_from(options: Namespace, sources: Sequence[str], n_nodes: int | None) -> ResolvedNetworks:
    try:
        return resolve_networks(sources, n_nodes, options.atlas, gather(NetworkOptions, options, "network_"))
    except NeedsAnswer as question:
        flag = "image-kind" if question.option == "kind" else question.option.replace("_", "-")
        raise InputError(f"{question} The option is --{flag}.") from None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="a file, a folder of masks, or a built-in set"
    )
    add_network_options(parser)


def run(options: Namespace) -> None:
    resolved = networks_from(options, options.files, None)
    note(resolved.notes)
    rows = [(network.name, node) for network in resolved.networks for node in network.nodes]
    show(pd.DataFrame(rows, columns=["network", "node"]))
