"""From `--networks` and `--atlas` to the networks of an analysis."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.base.wording import listed
from ttt_core.data.network import Network
from ttt_core.networks import shen
from ttt_core.networks.atlas import SHEN, Atlas, check_node_names, load_atlas, match_atlas, wrong_size
from ttt_core.networks.builtin import DEFAULT_SET, SETS, SHEN_NODES, WHOLE_BRAIN, builtin_networks
from ttt_core.networks.carrying import carry_set
from ttt_core.networks.common_atlases import COMMON_ATLASES, of_size
from ttt_core.networks.name_parts import networks_in
from ttt_core.networks.options import DEFAULTS, NeedsDownload, NetworkOptions
from ttt_core.networks.own_networks import OWN_SET, own_networks
from ttt_core.networks.volume import stem


def choose_atlas(
    source: str | Path | None,
    n_nodes: int | None,
    options: NetworkOptions = DEFAULTS,
    node_names: Sequence[str] | None = None,
) -> Atlas | None:
    """The atlas that was named, or else Shen-268 where it is assumed or there are no connectomes.

    `n_nodes` and `node_names` are the connectomes', which the atlas must fit.
    """
    if source is None and n_nodes is not None and not assumes_shen(n_nodes, node_names):
        if options.atlas_labels is not None:
            raise InputError(
                f"{Path(options.atlas_labels).name}: a table of labels needs its atlas. Give that too, or "
                "give the table as the networks."
            )
        return None
    if n_nodes and (common := COMMON_ATLASES.get(str(source).lower())) and n_nodes not in common.sizes:
        raise wrong_size(common.title, common.sizes[0], n_nodes)  # before any download
    atlas = load_atlas(
        SHEN if source is None else source, options.atlas_orientation, options.atlas_labels, options.download
    )
    atlas = match_atlas(atlas, n_nodes or atlas.n_nodes)
    if source is not None:
        check_node_names(atlas, node_names)
    return atlas


def assumes_shen(n_nodes: int, node_names: Sequence[str] | None) -> bool:
    """The only atlas that is inferred from its size, and not against names that belong to another."""
    return n_nodes == SHEN_NODES and not networks_in(node_names)


def resolve_networks(
    specs: Sequence[str | Path],
    atlas: Atlas | int,
    options: NetworkOptions = DEFAULTS,
    node_names: Sequence[str] | None = None,
) -> tuple[Network, ...]:
    """Each of `specs` is a built-in set, a file or a folder of files. With no atlas, give the node count.

    `node_names` are those in the connectomes' headers, which may carry the atlas's own networks.
    """
    sourced: list[tuple[str, Network]] = []
    for spec in dict.fromkeys(map(str, specs or [DEFAULT_SET])):
        if (name := spec.lower()) in (*SETS, OWN_SET):
            sourced += [(name, network) for network in _builtin(name, atlas, options, node_names)]
            continue
        from ttt_core.networks.files import read_networks  # needs pandas, which built-in sets do not

        notes: list[str] = []
        for path in _files(Path(spec).expanduser(), notes):
            found = read_networks(path, atlas, options).networks
            sourced += [(stem(path), replace(one, notes=(*notes, *one.notes))) for one in found]
    check_limit("The networks", len(sourced), MAX_NETWORKS, "networks", "Analyse fewer at a time.")
    networks = name_apart(sourced)
    for network in networks:
        check_has_edges(network)
    return networks


def check_has_edges(network: Network) -> None:
    if network.pairs is None and network.rule == "within" and len(network.nodes) < 2:
        raise InputError(
            f"Network '{network.name}' has one node, so no edge lies within it. Add nodes, or use the "
            "edges that touch it."
        )


def name_apart(sourced: Sequence[tuple[str, Network]]) -> tuple[Network, ...]:
    """The networks of (source, network) pairs. Those that share a name get their source added to it."""
    counts = Counter(network.name.casefold() for _, network in sourced)
    renamed: dict[str, Network] = {}
    for source, network in sourced:
        tells_apart = counts[network.name.casefold()] > 1 and source != network.name
        name = wanted = f"{network.name} ({source})" if tells_apart else network.name
        copy = 1
        while name.casefold() in renamed:
            copy += 1
            name = f"{wanted} ({copy})"
        renamed[name.casefold()] = replace(network, name=name)
    return tuple(renamed.values())


def _builtin(
    name: str, atlas: Atlas | int, options: NetworkOptions, node_names: Sequence[str] | None
) -> Sequence[Network]:
    if name == OWN_SET:
        if own := own_networks(atlas if isinstance(atlas, Atlas) else None, node_names, options.rule):
            return own
        raise InputError(
            f"'{OWN_SET}' needs nodes with names such as 7Networks_LH_Vis_1, or a table of labels with a "
            "column 'network', and neither the atlas nor the connectomes have them. Give the atlas's table "
            "of labels, or choose other networks."
        )
    if SETS[name].n_nodes and isinstance(atlas, int) and not assumes_shen(atlas, node_names):
        raise _needs_atlas(name, atlas, node_names)
    if SETS[name].n_nodes and isinstance(atlas, Atlas) and not atlas.is_shen:
        if atlas.has_volume and not (options.by_centres or options.download or shen.find_shen_volume()):
            raise NeedsDownload(f"'{name}' is carried over by overlap. {shen.download_notice()}", True)
        return carry_set(name, atlas, options).networks
    networks = builtin_networks(name, atlas if isinstance(atlas, int) else atlas.n_nodes)
    return [replace(network, rule=options.rule) for network in networks]


def _needs_atlas(name: str, n_nodes: int, node_names: Sequence[str] | None) -> InputError:
    known = [one.name for one in of_size(n_nodes)]
    by_name = f" or by name (of this size: {listed(known)}, though others have it too)" if known else ""
    own = f", or '{OWN_SET}' for those that the nodes' names carry" if networks_in(node_names) else ""
    return InputError(
        f"The network set '{name}' is for the {SHEN_NODES}-node Shen atlas, but the connectomes have "
        f"{n_nodes} nodes of an atlas that was not given. Give `atlas` as a file{by_name}, and the set is "
        f"carried over to it. Or give a node list, or use '{WHOLE_BRAIN}'{own}."
    )


def _files(path: Path, notes: list[str]) -> Iterator[Path]:
    from ttt_core.networks.files import NETWORK_SUFFIXES

    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise InputError(
            f"'{path}' is neither a file nor a built-in network set ({', '.join([*SETS, OWN_SET])})."
        )
    # An .img is read through the .hdr beside it.
    entries = [p for p in sorted(path.iterdir()) if p.name[0] not in ".~" and p.suffix.lower() != ".img"]
    files = [p for p in entries if p.is_file() and p.name.lower().endswith(NETWORK_SUFFIXES)]
    files = [p for p in files if not p.name.lower().startswith(("readme", "license", "licence"))]
    if not files:
        raise InputError(f"{path}: the folder holds no masks or node lists. Check the path.")
    check_limit(str(path), len(files), MAX_NETWORKS, "files", "Give a folder that holds only the networks.")
    if skipped := [entry.name for entry in entries if entry not in files]:
        notes.append(f"{path.name}: not read as networks: {', '.join(skipped)}.")
    yield from files
