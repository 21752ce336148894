"""From `--networks` and `--atlas` to the networks of an analysis."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.data.network import Network
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas, match_atlas
from ttt_core.networks.builtin import DEFAULT_SET, SETS, SHEN_NODES, builtin_networks
from ttt_core.networks.options import DEFAULTS, NetworkOptions
from ttt_core.networks.volume import stem


@dataclass(frozen=True)
class ResolvedNetworks:
    networks: tuple[Network, ...]
    atlas: Atlas | None
    notes: tuple[str, ...]


def resolve_networks(
    specs: Sequence[str], n_nodes: int | None, atlas: str | None = None, options: NetworkOptions = DEFAULTS
) -> ResolvedNetworks:
    """Each of `specs` is a built-in set, a file or a folder of files.

    `n_nodes` is the connectomes'. Where there are none, pass None: the atlas then sets it.
    """
    chosen, notes = _choose_atlas(atlas, n_nodes, options)
    n_nodes = chosen.n_nodes if chosen else n_nodes or 0
    sourced: list[tuple[str, Network]] = []
    for spec in dict.fromkeys(map(str, specs or [DEFAULT_SET])):
        if (name := spec.lower()) in SETS:
            sourced += [(name, network) for network in _builtin(name, n_nodes, chosen, options)]
            continue
        from ttt_core.networks.files import read_networks  # needs pandas, which built-in sets do not

        for path in _files(Path(spec).expanduser(), notes):
            reading = read_networks(path, chosen or n_nodes, options)
            sourced += [(stem(path), network) for network in reading.networks]
            notes += reading.notes
    check_limit("The networks", len(sourced), MAX_NETWORKS, "networks", "Analyse fewer at a time.")
    networks = name_apart(sourced)
    for network in networks:
        check_has_edges(network)
    return ResolvedNetworks(networks, chosen, tuple(notes))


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


def _choose_atlas(
    source: str | None, n_nodes: int | None, options: NetworkOptions
) -> tuple[Atlas | None, list[str]]:
    if source is not None:
        atlas = load_atlas(source, options.atlas_orientation)
        atlas = match_atlas(atlas, n_nodes or atlas.n_nodes)
        return atlas, [f"Atlas: {atlas.name}, {atlas.n_nodes} nodes.", *atlas.notes]
    if n_nodes not in (None, SHEN_NODES):
        return None, []
    reason = f"the connectomes have {SHEN_NODES} nodes" if n_nodes else "no other was given"
    return load_atlas(SHEN), [f"Atlas: {SHEN}, assumed because {reason}."]


def _builtin(name: str, n_nodes: int, atlas: Atlas | None, options: NetworkOptions) -> list[Network]:
    networks = builtin_networks(name, n_nodes)
    if SETS[name].n_nodes and atlas and not atlas.is_shen:
        raise InputError(
            f"The network set '{name}' is for the Shen atlas. {atlas.name} also has {n_nodes} nodes, but "
            "they lie elsewhere. Give masks or a node list for this atlas."
        )
    return [replace(network, rule=options.rule) for network in networks]


def _files(path: Path, notes: list[str]) -> Iterator[Path]:
    from ttt_core.networks.files import NETWORK_SUFFIXES

    if path.is_file():
        yield path
        return
    if not path.is_dir():
        raise InputError(f"'{path}' is neither a file nor a built-in network set ({', '.join(SETS)}).")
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
