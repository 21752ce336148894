"""A card: what is known about one test or one network, in a few sentences and a table."""

from dataclasses import dataclass

import pandas as pd

from ttt_core.composites.composite import residual_sds
from ttt_core.controls.verdicts import is_complete, with_verdicts
from ttt_core.results.ranking import OTHER, Side, names_of, place_of, standing
from ttt_core.results.result import Result
from ttt_core.results.sentences import sample_sentences
from ttt_core.results.verdict_sentences import leading, sentences_on_network, sentences_on_test
from ttt_core.workspace.tasks import Context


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
        The verdict, led by the size of the effect.
    sentences : tuple of str
        What qualifies it.
    basis : tuple of str
        Who it rests on, and what it does not show.
    table : DataFrame
        A row for each network of a test, or each test of a network, best first, with the columns of
        `Result.statistics`, `found`, `specific` and `tied_with_leader`, and the figures behind those.
    leader : str
        The network of a test, or the test of a network, that the headline is about.
    """

    side: Side
    name: str
    headline: str
    sentences: tuple[str, ...]
    basis: tuple[str, ...]
    table: pd.DataFrame
    leader: str

    @property
    def found(self) -> bool:
        return bool(self.table["found"].any())


def card(result: Result, *, test: str | None = None, network: str | None = None) -> Card:
    """Sum up one test or one network in a few sentences and a table.

    Parameters
    ----------
    result : Result
        The analysis. If it was loaded from a folder, the verdicts that were computed there count.
    test, network : str, optional
        The card's subject. Name exactly one of them.

    Returns
    -------
    Card
        The sentences and the table.
    """
    if (test is None) == (network is None):
        raise TypeError("Name either a test or a network.")
    if result.folder and not is_complete(result):
        result = with_verdicts(Context(result.folder, result))
    return card_of(result, "test", test) if test is not None else card_of(result, "network", str(network))


def card_of(result: Result, side: Side, name: str) -> Card:
    name = names_of(result, side)[place_of(result, side, name)]
    table = standing(result, side, name)
    basis = sample_sentences(result, table, covariate_share(result, name) if side == "test" else None)
    headline, *sentences = (sentences_on_test if side == "test" else sentences_on_network)(result, name)
    return Card(
        side, name, headline, tuple(sentences), tuple(basis), table, leading(result, table)[OTHER[side]]
    )


def covariate_share(result: Result, test: str) -> float:
    """The share of the test's variance that regression on the covariates removes, among all who have it."""
    return max(0.0, float(1 - residual_sds(result, (test,))[0] ** 2 / result.sample.scores[test].var()))
