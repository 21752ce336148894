"""Edits that come from pages drawn at different times."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cohorts import analysed, simulate
from ttt_core import Measure, Network
from ttt_core.base.changes import Change, StudyChanged
from ttt_core.base.errors import InputError
from ttt_core.confirmation.record import history, release, set_aside
from ttt_core.data.choices import Rule
from ttt_core.data.options import TableOptions
from ttt_core.networks.editing import added, changed, renamed, without
from ttt_core.workspace.analyses import rename_analysis
from ttt_core.workspace.removal import delete_study
from ttt_core.workspace.studies import open_study, rename_study
from ttt_core.workspace.study_columns import COVARIATE, TEST, UNUSED, edit_columns, roles_of
from ttt_core.workspace.study_networks import edit_networks, set_atlas, undo
from ttt_core.workspace.study_tables import add_tables, remove_table, set_matching, set_table_options

COLUMNS = "memory", "speed", "noise"


def facts(study):
    """Everything that the edits below can touch, as small statements that are true or not."""
    found = {("name",): study.name}
    for network in study.networks:
        found |= {("node", network.name, node): True for node in network.nodes}
    for column in COLUMNS:
        measure = study.measures.get(column, Measure())
        found["role", column] = roles_of(study.choices).get(column, UNUSED)
        found |= {("label", column): measure.label, ("minutes", column): measure.minutes}
    for table in study.tables:
        found["table", table.file.rpartition("/")[2]] = True
    found |= {("code", code): True for code in study.tables[0].options.missing_codes}
    found |= {("filter", rule.value): True for rule in study.choices.where}
    return {fact: value for fact, value in found.items() if value is not None}


def random_edit(rng, drawn, now, word, folder):
    """Make one edit as the page of `drawn` would, and return what it must change in `now`. None is gone."""
    seen, column, network = facts(drawn), rng.choice(COLUMNS), rng.choice(drawn.networks)
    nodes = [fact for fact in now if fact[:2] == ("node", network.name)]

    def toggled(kind, item):
        old = [fact[-1] for fact in seen if fact[:-1] == kind]
        return Change(old, list(set(old) ^ {item})), {(*kind, item): None if item in old else True}

    match rng.randrange(10):
        case 0:
            edit_networks(drawn, lambda stored: added(stored, [Network(word, (1, 2))], word))
            return {("node", word, 1): True, ("node", word, 2): True}
        case 1 if network.name != "front":
            edit_networks(drawn, lambda stored: without(stored, [network]))
            return dict.fromkeys(nodes)
        case 2 if network.name != "front":
            edit_networks(drawn, lambda stored: renamed(stored, {network.name: word}))
            return dict.fromkeys(nodes) | {("node", word, fact[2]): True for fact in nodes}
        case 3:
            change, expected = toggled(("node", network.name), rng.randint(4, 9))
            edit_networks(drawn, lambda stored: changed(stored, network.name, nodes=change))
            return expected
        case 4 | 5:
            role = rng.choice([one for one in (TEST, COVARIATE, UNUSED) if one != seen["role", column]])
            field, value = rng.choice([("role", role), ("label", word), ("minutes", 1 + rng.random())])
            edit_columns(drawn, {column: {field: Change(seen.get((field, column)), value)}})
            assert now.get((field, column)) in (seen.get((field, column)), value), "it overwrote unseen"
            return {(field, column): value}
        case 6 if drawn.tables[1:]:
            remove_table(drawn.id, table := rng.choice(drawn.tables[1:]))
            return {("table", table.file.rpartition("/")[2]): None}
        case 6:
            (folder / f"{word}.csv").write_text(
                f"id,{word}\n" + "".join(f"sub-{n:03},a\n" for n in range(1, 31))
            )
            add_tables(drawn.id, [(folder / f"{word}.csv", TableOptions())])
            return {("table", f"{word}.csv"): True}
        case 7:
            change, expected = toggled(("code",), rng.choice(["777", "888", "555"]))
            set_table_options(drawn.id, drawn.tables[0], missing_codes=change)
            return expected
        case 8:
            change, expected = toggled(("filter",), rng.choice(["east", "north", "west"]))
            set_matching(drawn.id, where=change.map(lambda sites: [Rule("site", "=", one) for one in sites]))
            return expected
    rename_study(drawn.id, Change(drawn.name, word))
    assert now["name",] == drawn.name, "it overwrote unseen"
    return {("name",): word}


@pytest.mark.parametrize("seed", range(4))
def test_edits_from_stale_views_are_all_kept_or_refused_aloud(seed, tmp_path):
    rng, study = random.Random(seed), simulate(n=30).study()
    tabs, expected, stale_kept, refused = [study] * 3, facts(study), 0, 0
    for step in range(80):
        tab = rng.randrange(len(tabs))
        is_stale = facts(tabs[tab]) != expected
        try:
            expected |= random_edit(rng, tabs[tab], expected, f"w{step}", tmp_path)
            stale_kept += is_stale
        except StudyChanged:
            assert is_stale
            refused += 1
        expected = {fact: value for fact, value in expected.items() if value is not None}
        assert facts(open_study(study.id)) == expected
        if rng.random() < 0.4:
            tabs[tab] = open_study(study.id)
    assert stale_kept > 30
    assert refused > 3


def test_simultaneous_edits_are_all_kept():
    study = simulate().study()

    def add(number):
        edit_networks(study, lambda stored: added(stored, [Network(f"n{number}", (1, 2))], "tab"))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, range(18)))
    assert len(open_study(study.id).networks) == 20


def test_undo_and_a_new_atlas_never_pass_over_anothers_change():
    study = simulate().study()
    step = edit_networks(study, lambda stored: without(stored, study.networks))
    undo(study.id, step)
    assert open_study(study.id).networks == study.networks
    step = edit_networks(study, lambda stored: without(stored, study.networks[:1]))
    edit_networks(study, lambda stored: renamed(stored, {"back": "rear"}))
    for refused in lambda: undo(study.id, step), lambda: set_atlas(study, "shen268", None):
        with pytest.raises(StudyChanged):
            refused()
    assert [network.name for network in open_study(study.id).networks] == ["rear"]


def test_only_the_sample_that_was_shown_is_released():
    first = set_aside(simulate(n=90).study().id)
    release(first)
    second = set_aside(first.id)
    with pytest.raises(StudyChanged):
        release(first)
    assert open_study(first.id).set_aside == second.set_aside
    assert [event.kind for event in history(first)] == ["drawn", "released", "drawn"]


def test_an_edit_to_a_deleted_study_names_no_path_and_leaves_no_file(tmp_path, workspace):
    cohort = simulate()
    study, _ = cohort.study(), cohort.save(tmp_path)
    analysis = analysed(study, repeats=1, permutations=0)
    delete_study(study.id)
    for edit in (
        lambda: add_tables(study.id, [(tmp_path / "scores.csv", TableOptions())]),
        lambda: set_atlas(study, str(tmp_path / "scores.csv"), None),
        lambda: rename_study(study.id, Change(study.name, "New")),
        lambda: rename_analysis(analysis.id, Change(analysis.name, "New")),
        lambda: release(study),
    ):
        with pytest.raises(InputError, match=r"^This (study|analysis) no longer exists\.[^/]*$"):
            edit()
    assert not [*(workspace / "studies").iterdir(), *(workspace / "analyses").iterdir()]
