"""Finding a saved result's inputs again."""

from dataclasses import replace
from pathlib import Path

from ttt_core.base.errors import InputError
from ttt_core.base.progress import Progress, silent
from ttt_core.data.choices import NO_GROUPS, Choices
from ttt_core.data.cohort import Cohort
from ttt_core.networks.atlas import Atlas
from ttt_core.networks.options import NetworkOptions
from ttt_core.networks.resolve import choose_atlas
from ttt_core.results.result import Result
from ttt_core.workspace.kept_edges import read_unless_kept
from ttt_core.workspace.studies import Setup, Study, open_study, setup_now


def reopen_cohort(result: Result, moved_to: str | Path | None = None, progress: Progress = silent) -> Cohort:
    """The result's sample with its edges: from its study, from where they were read, or from `moved_to`."""
    origin = result.provenance.inputs.connectomes
    if moved_to is None and result.study:
        connectomes = open_study(result.study).connectomes
    elif (place := moved_to or origin.path) and (path := Path(place).expanduser()).exists():
        connectomes = read_unless_kept(path, origin.options, None, progress)
    else:
        raise InputError(
            f"This needs the analysis's connectomes, which are no longer at {place or 'a known path'}. "
            "Put them back, or name their new place with --connectomes."
        )
    if connectomes.digest != origin.sha256:
        raise InputError("The connectomes have changed since this analysis was run. Run it again.")
    return Cohort(connectomes=connectomes, **vars(result.sample))


def reopen_atlas(result: Result) -> Atlas | None:
    """The atlas that the result was made with, for whatever needs more than `result.centres`."""
    if not (atlas := result.provenance.inputs.atlas):
        return None
    if not result.study:
        return choose_atlas(atlas.source, result.n_nodes, NetworkOptions(atlas_orientation=atlas.orientation))
    return replace(
        open_study(result.study), atlas=atlas.source, atlas_orientation=atlas.orientation, atlas_labels=None
    ).load_atlas()


def uses_set_aside(result: Result) -> bool:
    """Whether the result is from before its study set participants aside, and so includes them."""
    aside = open_study(result.study).set_aside if result.study else ()
    return not set(aside).isdisjoint(result.sample.rows.tolist())


def choices_as_analysed(result: Result, study: Study) -> Choices:
    """The result's choices, in the form that its study takes them in."""
    recorded, given = result.provenance.choices, study.choices.groups
    # The record names the groups that were used, so the study says whether they were the default ones.
    groups = given if recorded.new_sites else given and (recorded.groups or NO_GROUPS)
    tests = tuple(columns_of_tests(result).values())
    return replace(recorded, tests=tests, groups=groups, subgroups=study.choices.subgroups)


def columns_of_tests(result: Result) -> dict[str, str]:
    """The column behind each name that the result shows, as its study names that column now.

    A column identifies a test; its label can change.
    """
    setup, recorded = setup_now(result.study) or Setup(), result.provenance.choices.tests or ()
    labels = setup.labels_of_format_1 if result.provenance.method == 1 else {}
    return {
        name: setup.column_now(labels.get(column, column))
        for name, column in zip(result.sample.scores, recorded, strict=True)
    }
