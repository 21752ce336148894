"""From `--networks` and `--atlas` to the networks of an analysis."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.data.network import Network
from ttt_core.data.provenance import Orientation
from ttt_core.networks.atlas import SHEN, Atlas, load_atlas, match_atlas
from ttt_core.networks.builtin import DEFAULT_SET, SETS, SHEN_NODES, builtin_networks
from ttt_core.networks.carrying import carry_set
from ttt_core.networks.options import DEFAULTS, NetworkOptions
from ttt_core.networks.volume import stem


def choose_atlas(
    source: str | Path | None, n_nodes: int | None, orientation: Orientation | None
) -> Atlas | None:
    """The atlas that was named, or else Shen-268 where the connectomes have its size or there are none."""
    if source is not None:
        atlas = load_atlas(source, orientation)
        return match_atlas(atlas, n_nodes or atlas.n_nodes)
    return load_atlas(SHEN) if n_nodes in (None, SHEN_NODES) else None


def resolve_networks(
    specs: Sequence[str | Path], atlas: Atlas | int, options: NetworkOptions = DEFAULTS
) -> tuple[Network, ...]:
    """Each of `specs` is a built-in set, a file or a folder of files. With no atlas, give the node count."""
    sourced: list[tuple[str, Network]] = []
    for spec in dict.fromkeys(map(str, specs or [DEFAULT_SET])):
        if (name := spec.lower()) in SETS:
            sourced += [(name, network) for network in _builtin(name, atlas, options)]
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


def _builtin(name: str, atlas: Atlas | int, options: NetworkOptions) -> list[Network]:
    if SETS[name].n_nodes and isinstance(atlas, Atlas) and not atlas.is_shen:
        return list(carry_set(name, atlas, options).networks)
    networks = builtin_networks(name, atlas if isinstance(atlas, int) else atlas.n_nodes)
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
