"""The titles under which pages and the report show a table's columns. Files keep the columns' own names."""

_TITLES = {
    **{"n": "Participants", "r2": "R²", "r2_low": "R², 95% from", "r2_high": "R², 95% to"},
    **{"r": "r", "r_low": "r, 95% from", "r_high": "r, 95% to", "low": "95% from", "high": "95% to"},
    **{"p": "p", "q": "q (adjusted p)", "p_adjusted": "Adjusted p", "p_bonferroni": "p, corrected"},
    **{"q_tests": "q across tests", "q_networks": "q across networks", "q_table": "q across the table"},
    **{"q_leader": "q against the leader", "tied_with_leader": "Cannot be told from the leader"},
    **{"found": "A finding", "p_published": "p, as published", "p_as_published": "p, as published"},
    **{"specific": "Beats random networks", "p_specific": "p against random networks"},
    **{"detectable": "Detectable share", "sd": "SD"},
    **{"between": "Mostly a difference in", "holds": "Clearly above 0", "level": "Group"},
    # A second cohort, and a second analysis
    **{"r_first": "r in the first cohort", "same_order": "Networks' rank correlation"},
    **{"finding": "A finding", "n_first": "Participants, first", "n_second": "Participants, second"},
    **{f"r2_low_{side}": "95% from" for side in ("first", "second")},
    **{f"r2_high_{side}": "95% to" for side in ("first", "second")},
    # Comparisons
    **{"a": "First", "b": "Second", "r2_a": "R² of the first", "r2_b": "R² of the second"},
    # Composites and searches
    **{"isolated_difference": "Lead over other networks", "r2_refit": "R² when refitted"},
    **{"gain_low": "Gain, 95% from", "gain_high": "Gain, 95% to", "gain_p": "Gain, p"},
    **{"action": "Step", "change": "Change in R²", "state_as_published": "State, as published"},
    **{"r2_held_out": "Held-out R²", "r2_random": "Random tests", "r2_worst": "Worst tests"},
    **{"r2_single": "Best single test's R²"},
    **{"first": "Test", "second": "With", "positive": "Beats other networks", "top_r2": "Top 5% by R²"},
    **{"top_isolated": "Top 5% by isolated difference", "beats_members": "Beats both tests"},
    # Controls and brain maps
    **{"random_median": "Random sets, median", "random_low": "Random, from", "random_high": "Random, to"},
    **{"r2_first": "R², first", "r2_second": "R², second", "mean_r2": "Mean R²", "sigma": "σ", "ridge": "λ"},
    **{"r2_networks": "R², networks", "r2_whole_brain": "R², whole brain", "corrected": "R², corrected"},
    **{"corrected_low": "95% from", "corrected_high": "95% to", "node_a": "Node", "node_b": "Other node"},
    **{"its_error": "Its error (SD)", "typical_error": "Typical error (SD)"},
}


def column_title(column: str) -> str:
    return _TITLES.get(column, column.replace("_", " ").capitalize())


def is_p_value(column: str) -> bool:
    """Whether the column holds p or q values, as `p`, `q_tests` and `gain_p` do."""
    return not {"p", "q"}.isdisjoint(column.split("_"))
