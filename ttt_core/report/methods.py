"""The methods paragraph, written from a result's own settings."""

from ttt_core import __version__
from ttt_core.base.wording import counted, listed
from ttt_core.data.network import Network
from ttt_core.networks.atlas import SHEN
from ttt_core.networks.builtin import SETS, builtin_networks
from ttt_core.networks.carrying import CARRIED
from ttt_core.networks.common_atlases import copied_from
from ttt_core.networks.own_networks import OWN_SOURCE
from ttt_core.report.sample import reasons_left_out, scores_table
from ttt_core.results.result import Result
from ttt_core.results.sentences import group_sentences, parameter_words, people, shape_words, within_sentences
from ttt_core.results.subgroups import subgroup_columns
from ttt_core.stats.intervals import SMALL_SAMPLE

CITATION = (
    "Samardzija A, Shen X, Luo W, Greene AS, Mehta S, Tokoglu F, Arora J, Woods SW, Katz RB, Sanacora G, "
    "Srihari VH, Scheinost D, Constable RT. Using connectome-based predictive models to reveal the systems "
    "standardized tests and clinical symptoms are reflecting. Nature Communications 17, 7650 (2026). "
    "doi:10.1038/s41467-026-73941-0"
)
_KERNELS = {
    "gaussian": "a Gaussian kernel, exp(−σ · squared distance / number of edges)",
    "linear": "a linear kernel, the dot product over the number of edges",
}


def methods_paragraph(result: Result) -> str:
    """It names no participant, and no file but the atlas."""
    return " ".join(methods_parts(result))


def methods_parts(result: Result) -> list[str]:
    """The same as three paragraphs: on the data, the model and the statistics."""
    return [" ".join(part(result)) for part in (_data, _model, _inference)]


def _data(result: Result) -> list[str]:
    sample, counts = result.sample, result.sample.counts
    sentences = [
        f"We analysed {counted(len(result.tests), 'test')} in {people(result)} with "
        f"Testing the Tests {__version__}, following Samardzija et al. (2026)."
    ]
    if selection := result.provenance.selection:
        sentences.append(f"Participants were selected by {' and '.join(selection)}.")
    if sample.left_out:
        others = ("other person", "other people") if sample.people is None else ("other scan",)
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in reasons_left_out(result))
        sentences.append(f"We left out {counted(len(sample.left_out), *others)} ({reasons}).")
    sentences.append(_sizes(result))
    runs = "" if result.run_names == ("1",) else f" ({', '.join(result.run_names)})"
    nodes = f"{result.n_nodes:,} nodes{_atlas(result)}"
    sentences.append(f"Connectomes had {nodes} and {counted(len(result.run_names), 'run')}{runs}.")
    if dropped := counts.get("edges_dropped"):
        sentences.append(f"We dropped {counted(dropped, 'edge')} that over half of the participants lacked.")
    if filled := counts.get("values_filled"):
        sentences.append(f"We filled {counted(filled, 'missing value')} with the edge's mean.")
    rules: dict[str, list[str]] = {}
    for network in result.networks:
        rules.setdefault(_rule(network), []).append(f"{network.name}, {counted(len(network.nodes), 'node')}")
    kinds = ", or ".join(f"{rule} ({'; '.join(networks)})" for rule, networks in rules.items())
    sources: dict[str, list[str]] = {}
    for network in result.networks:
        sources.setdefault(_source(network, result), []).append(network.name)
    origins = "; ".join(f"{listed(names, len(names))} from {source}" for source, names in sources.items())
    joined = ", concatenated over runs" if len(result.run_names) > 1 else ""
    return [*sentences, f"The networks were {origins}.", f"A network's features were {kinds}{joined}."]


def _sizes(result: Result) -> str:
    """Only the tests that someone lacks are named."""
    table = scores_table(result)
    fewer = table[table["n"] < len(result.sample.rows)]
    if fewer.empty:
        return "Everyone had every test."
    tests = fewer.groupby("n")["test"].agg(", ".join).sort_index(ascending=False)
    each = "; ".join(f"{n:,} for {names}" for n, names in tests.items())
    rest = " Everyone had the other tests." if len(fewer) < len(table) else ""
    return f"With missing scores, n was {each}.{rest}"


def _atlas(result: Result) -> str:
    if (atlas := result.provenance.inputs.atlas) is None:
        return ""
    if common := copied_from(atlas.source):
        return f" (the atlas {common.title} of {common.citation})"
    return " (the atlas of Shen et al. 2013)" if atlas.source == SHEN else f" (the atlas '{atlas.name}')"


def _source(network: Network, result: Result) -> str:
    if network.name in result.references:
        return "all nodes, as a reference"
    if CARRIED in network.source or network.source == OWN_SOURCE:
        return network.source
    for name, known in SETS.items():
        if known.n_nodes == result.n_nodes and any(
            own.nodes == network.nodes for own in builtin_networks(name, result.n_nodes)
        ):
            return known.credit
    return f"our own {network.source or 'list of nodes'}"


def _rule(network: Network) -> str:
    if network.pairs is not None:
        return "the edges of a given mask"
    return (
        f"the edges with {'at least one end' if network.rule == 'touching' else 'both ends'} among its nodes"
    )


def _model(result: Result) -> list[str]:
    settings, sample = result.settings, result.sample
    covariates = listed(sample.covariates, sample.covariates.shape[1])
    adjusted = (
        f"regressed on {covariates}{shape_words(result)}" if covariates else "centred, with no covariates,"
    )
    scaled = (
        "both were divided by their SD in those participants"
        if settings.edge_scaling == "fold"
        else "scores were divided by their SD in those participants, and edges by theirs in the whole cohort"
    )
    folds = f"seed {settings.seed}" if sample.folds is None else f"folds from '{sample.folds.name}'"
    groups = "" if sample.groups is None else f", keeping each '{sample.groups.name}' in one fold"
    if sites := result.provenance.choices.new_sites:
        folds, groups = f"each '{sites}' held out in turn", ""
    return [
        "Each test was predicted from each network by kernel ridge regression with "
        f"{_KERNELS[settings.kernel]}, with {parameter_words(settings)}.",
        f"We ran {counted(len(result.arrays.r2), 'repeat')} of {settings.folds}-fold cross-validation "
        f"({folds}){groups}.",
        f"Edges and scores were {adjusted} in each fold's training participants; {scaled}.",
        *within_sentences(result),
        "R² and Pearson r were pooled over folds and averaged over repeats.",
    ]


def _inference(result: Result) -> list[str]:
    count, grouped = result.settings.permutations, result.sample.groups is not None
    chance = (
        f"R² was tested against {counted(count, 'permutation')} of each score's residuals"
        f"{', within and between groups of equal size' if grouped else ''} (one-sided). A prediction was "
        "claimed only where R² was positive and the Benjamini–Hochberg false discovery rates over its test, "
        "its network and the whole table, from pooled standardised permutations, were all under 5%."
    )
    small = result.statistics["n"].min() < SMALL_SAMPLE
    widened = f", and the error widened by ({SMALL_SAMPLE} / n)^¼ below that n" if small else ""
    return [
        chance if count else "No permutations were run, so nothing was tested against chance.",
        *_verdicts(result),
        "Intervals and tests of differences came from each participant's influence on R²"
        f"{', summed within groups' if grouped else ''}, with the variance doubled because participants "
        f"also train the other folds' models{widened}.",
        "Comparisons with a ranking's leader allowed for all of the ranking's pairs.",
        *group_sentences(result),
    ]


def _verdicts(result: Result) -> list[str]:
    sentences = []
    if result.random_r2 is not None:
        sentences.append(
            "A test was called specific to a network that predicted it and also beat "
            f"{len(result.random_r2) - 1:,} random networks of its size, all scored alike, with the "
            "familywise error over the test's networks held at 5% by the largest standardised R²."
        )
    if columns := subgroup_columns(result.sample):
        sentences.append(
            f"Within the levels of {listed(columns, len(columns))}, r was computed on values centred in each "
            "level. A finding was called mostly a difference between levels if the pooled r was not clearly "
            "above 0 and under half of the overall r."
        )
    if result.detectable is not None:
        sentences.append(
            "The detectable share is the least share of a simulated score's variance, planted in a "
            "network's own edges, that beat chance at the 5% level in 80% of draws."
        )
    return sentences
