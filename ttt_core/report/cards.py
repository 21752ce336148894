"""A card: what is known about one test or one network, in a few sentences and a table."""

from dataclasses import dataclass

import pandas as pd

from ttt_core.composites.composite import residual_sds
from ttt_core.results.ranking import Side, names_of, place_of, standing
from ttt_core.results.result import Result
from ttt_core.results.sentences import card_headline, card_sentences, sample_sentences

_MOST_PROBES = 5


@dataclass(frozen=True, eq=False)
class Card:
    """What is known about one test or one network.

    Attributes
    ----------
    side : {"test", "network"}
        Which of the two it is about.
    name : str
        The test's or the network's name.
    headline : str
        Whether anything was found.
    sentences : tuple of str
        What was found, and whether the leader can be told from the rest.
    basis : tuple of str
        Who it rests on, and what it does not show.
    table : DataFrame
        A row for each network of a test, or each test of a network, best first, with the columns of
        `Result.statistics`, `q_table`, `found`, `q_leader` and `tied_with_leader`.
    """

    side: Side
    name: str
    headline: str
    sentences: tuple[str, ...]
    basis: tuple[str, ...]
    table: pd.DataFrame

    @property
    def found(self) -> bool:
        return bool(self.table["found"].any())


def card(result: Result, *, test: str | None = None, network: str | None = None) -> Card:
    """Sum up one test or one network in a few sentences and a table.

    Parameters
    ----------
    result : Result
        The analysis.
    test, network : str, optional
        The card's subject. Name exactly one of them.

    Returns
    -------
    Card
        The sentences and the table.
    """
    if (test is None) == (network is None):
        raise TypeError("Name either a test or a network.")
    return card_of(result, "test", test) if test is not None else card_of(result, "network", str(network))


def card_of(result: Result, side: Side, name: str) -> Card:
    name = names_of(result, side)[place_of(result, side, name)]
    table = standing(result, side, name)
    basis = sample_sentences(result, table, covariate_share(result, name) if side == "test" else None)
    sentences = card_sentences(result, side, table)
    return Card(side, name, card_headline(result, side, table), tuple(sentences), tuple(basis), table)


def covariate_share(result: Result, test: str) -> float:
    """The share of the test's variance that regression on the covariates removes, among all who have it."""
    return max(0.0, float(1 - residual_sds(result, (test,))[0] ** 2 / result.sample.scores[test].var()))


def probes(result: Result, network_card: Card) -> list[tuple[str, str]]:
    """The network's highest findings, each with a line on whether the test is particular to this network."""
    lines = []
    for row in network_card.table[network_card.table["found"]].head(_MOST_PROBES).itertuples():
        networks = standing(result, "test", row.test)
        leaders = networks.loc[networks["tied_with_leader"], "network"].tolist()
        if len(networks) == 1:
            reading = ""
        elif leaders == [row.network]:
            reading = " This network predicts it better than any other does."
        elif row.network in leaders:
            reading = " Other networks may predict it as well."
        else:
            reading = f" {leaders[0]} predicts it better."
        lines.append((row.test, f"R² {row.r2:.2f} ({row.r2_low:z.2f} to {row.r2_high:.2f}).{reading}"))
    return lines
