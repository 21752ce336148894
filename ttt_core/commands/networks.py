"""`ttt networks`"""

from argparse import ArgumentParser, Namespace
from typing import get_args

import pandas as pd

from ttt_core.api import gather
from ttt_core.commands.console import note, show
from ttt_core.data.network import EdgeRule
from ttt_core.data.provenance import Orientation
from ttt_core.networks.options import ImageKind, NetworkOptions, Numbering
from ttt_core.networks.resolve import choose_atlas, resolve_networks


def add_network_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("how networks are read (docs/formats.md#atlases)").add_argument
    add(
        "--atlas",
        metavar="NAME|FILE",
        help="such as schaefer400-7, aal116 or power264; a label image; or node coordinates; default: "
        "shen268 for 268 nodes",
    )
    add("--atlas-labels", metavar="FILE", help="its table of labels: dseg.tsv, a LUT, or AAL's or FSL's XML")
    add("--download", action="store_true", help="a named atlas, or the Shen volume, if it is not here yet")
    add("--coverage", type=float, metavar="SHARE", help="of a node by a mask; default: 0.25")
    add("--threshold", type=float, metavar="X", help="for a probability or z map")
    add("--image-kind", choices=get_args(ImageKind), help="what an image holds")
    directions = get_args(Orientation)
    add("--orientation", choices=directions, help="of a mask with a wrong header")
    add("--atlas-orientation", choices=directions, help="likewise for the atlas")
    add("--by-centres", action="store_true", help="approximate; needs no atlas volume")
    add("--numbering", choices=get_args(Numbering), help="what a node list's numbers are")
    add("--edge-rule", choices=get_args(EdgeRule), help="one end in the network, or both")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a file, a folder of masks, a built-in set, or atlas-networks",
    )
    add_network_options(parser)


def run(options: Namespace) -> None:
    reading = gather(NetworkOptions, vars(options))
    atlas = choose_atlas(options.atlas, None, reading)
    assert atlas  # with no connectomes to go by, it is Shen-268
    networks = resolve_networks(options.files, atlas, reading)
    note([*atlas.sentences, *dict.fromkeys(line for network in networks for line in network.notes)])
    rows = [(network.name, node) for network in networks for node in network.nodes]
    show(pd.DataFrame(rows, columns=["network", "node"]))
