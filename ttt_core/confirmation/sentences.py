"""The confirmation sample's record, and each look at it, in plain words."""

import time

import pandas as pd

from ttt_core.base.wording import counted, p_text, with_interval
from ttt_core.composites.sentences import formula
from ttt_core.confirmation.record import Confirmation, Event
from ttt_core.stats.chance import LEVEL


def confirmation_sentences(found: Confirmation) -> list[str]:
    row = _named_row(found)
    r2 = with_interval(row["r2"], row["r2_low"], row["r2_high"])
    if row["p"] >= LEVEL:
        verdict = (
            f"Not confirmed: {found.network} does not predict {found.composite.name} clearly better "
            "than chance"
        )
    elif row["r2"] <= 0:
        verdict = (
            f"Not confirmed: {found.network} orders people on {found.composite.name} better than chance, but "
            "its predictions are no closer than the average is"
        )
    else:
        verdict = f"Confirmed: {found.network} predicts {found.composite.name} better than chance"
    sentences = [
        f"{verdict}.",
        f"R² {r2}, {p_text(row['p'])}, in {row['n']} set-aside {found.unit}s, from models trained on the "
        f"other {found.n_trained}.",
    ]
    if "gain" in row:
        how = "no clear difference" if row["gain_p"] >= LEVEL else "a gain" if row["gain"] > 0 else "a loss"
        gain = with_interval(row["gain"], row["gain_low"], row["gain_high"], "+")
        sentences.append(
            f"Against {row['best_member']}, its best member in training, whose R² in the same people is "
            f"{row['r2'] - row['gain']:z.3f}, there is {how}: {gain}, {p_text(row['gain_p'])}."
        )
    return [*sentences, *found.notes]


def record_cautions(events: list[Event], sample: str) -> list[str]:
    """What weakens a look at this sample. Show it with every one."""
    draws = [event for event in events if event.kind == "drawn"]
    own = [event for event in draws if event.sample == sample]
    looks = [event for event in events if event.confirmation]
    here, cautions = sum(event.sample == sample for event in looks), []
    if not own:
        cautions.append("There is no record of how this sample was drawn.")
    elif own[-1].analysed_before:
        cautions.append(
            "This study had been analysed before these people were set aside. Whatever was learnt then was "
            "partly learnt from them, so this is not an independent confirmation of it."
        )
    if len(draws) > 1:
        cautions.append(
            f"A confirmation sample has been drawn {len(draws)} times in this study, with "
            f"{counted(len(looks) - here, 'look')} at the other samples."
        )
    if here > 1:
        cautions.append(
            f"This sample has had {here} looks. Report them all; to allow for them, ask for p below "
            f"{LEVEL / here:.2g} rather than {LEVEL}."
        )
    return cautions


def record_lines(events: list[Event]) -> list[str]:
    return [f"{time.strftime('%d %b %Y %H:%M', time.localtime(one.time))}: {_what(one)}" for one in events]


def _what(event: Event) -> str:
    if found := event.confirmation:
        row = _named_row(found)
        return (
            f"looked at {found.composite.name}, {formula(found.composite)}, from {found.network}: "
            f"R² {row['r2']:z.3f}, {p_text(row['p'])}."
        )
    if event.kind == "released":
        return f"released the {event.size} who were set aside."
    return f"set {event.size} aside{', after the study had been analysed' if event.analysed_before else ''}."


def _named_row(found: Confirmation) -> pd.Series:
    return found.table.set_index("network").loc[found.network]
