"""Networks from masks, probability or z maps, and label images."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ttt_core.base.errors import InputError, NeedsAnswer
from ttt_core.base.limits import MAX_NETWORKS, check_limit
from ttt_core.base.wording import listed
from ttt_core.data.network import Network
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.options import ImageKind, NetworkOptions
from ttt_core.networks.placement import place
from ttt_core.networks.reading import Reading, node_numbers
from ttt_core.networks.volume import read_image, sample, stem, whole_numbers

# "Most of the atlas", set above a half because one hemisphere can be 51% of it.
_BACKGROUND_SHARE = 0.55
_WHOLE_ATLAS_SHARE = 0.95
_PROBABILITY_THRESHOLD = 0.5
_MOST_USUAL_LABELS = 20
# A z or t map with nothing between 0 and this (p = 0.05, one-tailed) has been thresholded already.
_SMALLEST_SIGNIFICANT = 1.6


@dataclass(frozen=True, eq=False)
class _Overlay:
    """One volume's value at each of the atlas's points, with the node (from 0) that each point is in."""

    source: str
    name: str
    values: NDArray[Any]
    nodes: NDArray[np.intp]
    sizes: NDArray[np.intp]

    def coverage(self, inside: NDArray[np.bool_]) -> NDArray[np.float64]:
        return np.bincount(self.nodes[inside], minlength=len(self.sizes)) / self.sizes


def read_image_networks(path: Path, atlas: Atlas, options: NetworkOptions) -> Reading:
    image = read_image(path)
    count = image.data.shape[3]
    check_limit(path.name, count, MAX_NETWORKS, "volumes", "Give masks or maps, not a scan.")
    parcels = None if options.by_centres else atlas.volume()
    affine, notes = place(image, parcels, options.orientation)
    if parcels:
        points, nodes = parcels.points(), parcels.nodes
    else:
        nodes = np.flatnonzero(np.isfinite(atlas.centres[:, 0]))
        points = atlas.centres[nodes].T.astype(np.float32)
        notes += (f"{path.name}: matched by node centres alone, as you chose. This is approximate.",)
    sizes = np.bincount(nodes, minlength=atlas.n_nodes).clip(1)
    readings = []
    for index in range(count):
        volume = image.data[..., index]
        part = f" volume {index + 1}" if count > 1 else ""
        overlay = _Overlay(path.name + part, stem(path) + part, sample(volume, affine, points), nodes, sizes)
        readings.append(_read_volume(volume, overlay, options))
    if options.threshold is not None and readings[0].kind != "map":
        notes += (f"{path.name} was read as a {readings[0].kind}, so the threshold was not applied to it.",)
    return Reading(
        readings[0].kind,
        tuple(network for reading in readings for network in reading.networks),
        (*notes, *(note for reading in readings for note in reading.notes)),
        {name: shares for reading in readings for name, shares in reading.coverage.items()},
    )


def _read_volume(volume: NDArray[Any], overlay: _Overlay, options: NetworkOptions) -> Reading:
    flat = volume.ravel(order="F")
    filled = flat[flat != 0]
    if not filled.size:
        raise InputError(f"{overlay.source} is empty: every voxel is 0 or missing. Remove that volume.")
    kind = options.kind or _guess_kind(volume, filled, options.threshold is not None)
    if kind == "map":
        inside, note = _threshold(overlay, filled, options.threshold)
        return _mask(overlay, inside, options, "map", (note,))
    if kind == "mask":
        return _mask(overlay, overlay.values != 0, options, "mask", ())
    if not whole_numbers(filled):
        raise InputError(f"{overlay.source} cannot hold labels: it has fractions. Read it as a map.")
    labels = np.unique(np.rint(filled)).astype(np.int64)
    check_limit(overlay.source, len(labels), MAX_NETWORKS, "labels", "If this is the atlas, give it as that.")
    return _labels(overlay, labels, options)


def _guess_kind(volume: NDArray[Any], filled: NDArray[Any], has_threshold: bool) -> ImageKind:
    """A threshold does not settle it, because one threshold may be given for maps and masks together."""
    if not whole_numbers(filled):
        return "mask" if filled.min() == filled.max() else "map"
    if filled.max() - filled.min() < 12:
        return "labels"
    if has_threshold and len(np.unique(filled)) > _MOST_USUAL_LABELS:
        return "map"
    # Probabilities are often stored as 0-100 or 0-255. Unlike labels, they change from voxel to voxel.
    both = (volume[1:] != 0) & (volume[:-1] != 0)
    changes = np.count_nonzero(both & (volume[1:] != volume[:-1]))
    return "map" if changes > 0.5 * np.count_nonzero(both) else "labels"


def _threshold(
    overlay: _Overlay, filled: NDArray[Any], threshold: float | None
) -> tuple[NDArray[np.bool_], str]:
    """Which points pass, and a note that says by what rule."""
    low, high = float(filled.min()), float(filled.max())
    described = f"{overlay.source} is a map with values from {low:.3g} to {high:.3g}"
    reason = ""
    if threshold is None:
        if low > -1e-3 and high < 1.001:
            threshold, reason = _PROBABILITY_THRESHOLD, ", taken for probabilities"
        elif np.abs(filled).min() > _SMALLEST_SIGNIFICANT and high > 0 and not whole_numbers(filled):
            threshold, reason = 0, ", thresholded already"
        else:
            raise NeedsAnswer(
                f"{described}. Give a threshold, such as 3.1 for z values or 50 for percentages.", "threshold"
            )
    if threshold < 0:
        return overlay.values <= threshold, f"{described}. Voxels of {threshold:g} or less count."
    rule = f"of {threshold:g} or more" if threshold else "above 0"
    negatives = "; negative ones do not" if low < -1e-3 else ""
    inside = (overlay.values >= threshold) & (overlay.values > 0)
    return inside, f"{described}{reason}. Voxels {rule} count{negatives}."


def _mask(
    overlay: _Overlay, inside: NDArray[np.bool_], options: NetworkOptions, kind: str, notes: tuple[str, ...]
) -> Reading:
    coverage = overlay.coverage(inside)
    if not (nodes := node_numbers(coverage >= options.coverage)):
        raise _no_node(overlay, coverage, options, notes)
    return Reading(kind, (Network(overlay.name, nodes, options.rule),), notes, {overlay.name: coverage})


def _labels(overlay: _Overlay, labels: NDArray[np.int64], options: NetworkOptions) -> Reading:
    """Each node goes to its largest label, where labels together cover enough of it."""
    inside = overlay.values != 0
    rows = np.searchsorted(labels, np.rint(overlay.values[inside]).astype(np.int64))
    n_nodes = len(overlay.sizes)
    counts = np.bincount(rows * n_nodes + overlay.nodes[inside], minlength=len(labels) * n_nodes)
    counts = counts.reshape(len(labels), n_nodes)
    shares = counts.sum(axis=1) / len(overlay.nodes)
    notes: tuple[str, ...] = ()
    if options.kind is None and len(labels) == 1 and shares[0] > _WHOLE_ATLAS_SHARE:
        raise InputError(
            f"{overlay.source} marks no network: its only label covers {shares[0]:.0%} of the atlas, so "
            "it is background. For every node, use the 'whole-brain' set."
        )
    if options.kind is None and len(labels) > 1 and shares.max() > _BACKGROUND_SHARE:
        largest = shares.argmax()
        notes = (
            f"{overlay.source}: label {labels[largest]} covers {shares[largest]:.0%} of the atlas, so it was "
            "taken for background.",
        )
        labels, counts = np.delete(labels, largest), np.delete(counts, largest, axis=0)
    if len(labels) == 1:
        return _mask(overlay, np.rint(overlay.values) == labels[0], options, "mask", notes)
    covered = counts.sum(axis=0) / overlay.sizes
    winner = np.where(covered >= options.coverage, counts.argmax(axis=0), -1)
    if (winner < 0).all():
        raise _no_node(overlay, covered, options, notes)
    names = {int(row): f"{overlay.name} {labels[row]}" for row in np.unique(winner[winner >= 0])}
    notes += (
        f"{overlay.source} has {len(labels)} labels. Each node went to its largest label, if labels "
        f"cover {options.coverage:.0%} of it: {(winner >= 0).sum()} of {n_nodes} nodes.",
    )
    if unused := [label for row, label in enumerate(labels) if row not in names]:
        notes += (
            f"{overlay.source}: labels that won no node make no network: {listed(map(str, unused), 12)}.",
        )
    networks = tuple(Network(name, node_numbers(winner == row), options.rule) for row, name in names.items())
    coverage = {name: counts[row] / overlay.sizes for row, name in names.items()}
    return Reading("label image", networks, notes, coverage)


def _no_node(
    overlay: _Overlay, coverage: NDArray[np.float64], options: NetworkOptions, notes: tuple[str, ...]
) -> InputError:
    cause = (
        f"it covers at most {coverage.max():.1%} of one (node {coverage.argmax() + 1}), and "
        f"{options.coverage:.0%} is needed. Lower the coverage, or use a larger mask."
        if coverage.any()
        else "it reaches none of them. Check that it is in the atlas's space, and any threshold."
    )
    return InputError(" ".join([f"{overlay.source} takes no node: {cause}", *notes]))
