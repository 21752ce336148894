"""The Run page's choices. They are this session's own, and change nothing in the study."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.widgets.access import signed_in
from pages.widgets.atlas import must_be_fetched
from pages.widgets.state import remember
from pages.widgets.text import bullets, explained
from ttt_core.data.choices import Choices
from ttt_core.data.network import Network
from ttt_core.data.settings import AS_PUBLISHED, RANGES, Settings
from ttt_core.networks.atlas import SHEN, Atlas
from ttt_core.networks.builtin import SETS, builtin_networks
from ttt_core.networks.carrying import carry_set
from ttt_core.readers.matching.column_names import names_site
from ttt_core.workspace.studies import Study
from ttt_core.workspace.study_tables import try_join

_OWN = "own"
_NUMBERS = {
    "repeats": ("Repeats", "How often the participants are split afresh."),
    "folds": ("Folds", "Each split has this many parts, and each part is predicted from the others."),
    "permutations": (
        "Permutations",
        "Shuffles of the scores that show what chance gives. With 0 there are no verdicts.",
    ),
    "sigma": ("Kernel scale σ", "Higher values make a prediction rest on the most similar participants."),
    "ridge": ("Ridge λ", "Higher values pull predictions towards the average."),
    "seed": ("Seed", "The same seed gives the same splits and shuffles."),
}
_WORDS = {
    "covariate_shape": (
        "Effects of age and other numbers",
        {"curved": "Remove them as curves", "linear": "Remove them as straight lines"},
        "A straight line leaves the bend in both the brain and the score, which then looks like a link.",
    ),
    "edge_scaling": (
        "Edge scaling",
        {"fold": "Exact: scale edges inside each fold", "cohort": "Quick: scale edges once, on everyone"},
        "Quick is many times faster and gives nearly the same R². Neither reads a held-out score.",
    ),
    "kernel": (
        "Kernel",
        {"gaussian": "Gaussian, as published", "linear": "Linear: plain ridge regression"},
        "How the likeness of two people's connections is measured. The linear kernel has no σ.",
    ),
}


def network_choice(study: Study) -> tuple[Network, ...]:
    n_nodes = study.connectomes.n_nodes
    titles = {_OWN: f"This study's networks ({len(study.networks)})"}
    atlas = study.load_atlas()
    titles |= {name: one.title for name, one in SETS.items() if atlas or not one.n_nodes}
    source = st.selectbox(
        "Networks", list(titles), format_func=titles.__getitem__, width=480, **_kept(study, "set")
    )
    if source == _OWN:
        return study.networks
    if atlas is None or atlas.is_shen or not SETS[source].n_nodes:
        return builtin_networks(source, n_nodes)
    return _carried(source, atlas)


def _carried(name: str, atlas: Atlas) -> tuple[Network, ...]:
    """By overlap, with the usual coverage. The Networks page has the other ways, and the download."""
    if atlas.has_volume and must_be_fetched(SHEN):
        st.caption("To carry this set over to your atlas, add it on the Networks page under *Built-in sets*.")
        return ()
    with explained():
        carried = remember("run.set", (name, atlas.source, atlas.orientation), lambda: carry_set(name, atlas))
        with st.expander("This set is carried over from the Shen-268 atlas. How well did it survive?"):
            bullets([carried.method, *(one.sentence for one in carried.survival)])
        return carried.networks
    return ()


def advanced_settings(study: Study) -> tuple[Choices, Settings, str | None]:
    """With the address of a Dask cluster, if one is given."""
    choices = study.choices
    published = st.toggle(
        "As published",
        help="The settings of Samardzija et al. 2026. Unlike the usual ones, they remove age and other "
        "numbers as straight lines, which gives false findings where their effect is curved.",
        **_kept(study, "published"),
    )
    new_sites = _new_sites(study)
    usual_runs = remember("runs", study.revision, study.runs)
    with st.expander("Advanced"):
        settings = AS_PUBLISHED if published else _model_settings(study)
        left, middle, right = st.columns(3)
        with left:
            tests = _without(study, "Tests to leave out", choices.tests or ())
        with middle:
            covariates = _without(study, "Covariates to leave out", choices.covariates)
        with right:
            runs = _without(study, "Runs to leave out", usual_runs)
        scheduler = signed_in() and st.text_input(
            "Dask cluster",
            placeholder="None: use this computer",
            help="The scheduler's address, such as tcp://host:8786. Participants' data are sent to it.",
            key="run.scheduler",
            persist_state="session",
            width=480,
        )
    chosen = replace(choices, tests=tests, covariates=covariates, new_sites=new_sites)
    if len(runs) < len(usual_runs):
        chosen = replace(chosen, runs=runs)
    return chosen, settings, (scheduler or "").strip() or None


def _new_sites(study: Study) -> str | None:
    """The column of sites, if they are to be held out."""

    def site_columns() -> list[str]:
        if (joined := try_join(study)) is None:
            return []
        places, tests = list(joined.participants), study.choices.tests or ()
        named = [one for name, one in joined.columns.items() if names_site(name) and name not in tests]
        return [column.name for column in named if len(set(column.texts(places))) > 1]

    sites = remember("sites", study.revision, site_columns)
    with st.container(horizontal=True, vertical_alignment="center"):
        wanted = st.toggle(
            "Test on sites that the model has not seen",
            disabled=not sites,
            help="Holds out each site in turn, and predicts its people from the other sites. Differences "
            "between sites are removed. It needs a column with a name such as site or centre.",
            **_kept(study, "new_sites"),
        )
        if wanted and sites:
            return st.selectbox(
                "Column of sites", sites, label_visibility="collapsed", width=240, **_kept(study, "site")
            )
    return None


def _model_settings(study: Study) -> Settings:
    numbers: dict[str, Any] = {}
    for column, (name, (label, shown, meaning)) in zip(st.columns(len(_WORDS)), _WORDS.items(), strict=True):
        numbers[name] = column.radio(
            label, list(shown), format_func=shown.__getitem__, help=meaning, **_kept(study, name)
        )
    for column, (name, (label, meaning)) in zip(st.columns(len(_NUMBERS)), _NUMBERS.items(), strict=True):
        numbers[name] = column.number_input(
            label,
            *RANGES[name],
            getattr(Settings(), name),
            help=meaning,
            disabled=name == "sigma" and numbers["kernel"] == "linear",
            **_kept(study, name),
        )
    numbers["tune"] = st.toggle(
        "Tune σ and λ",
        help="Tries values around those above in each training fold, for each score and each shuffle. "
        "It is slower, and worth trying for samples much smaller or larger than 300.",
        **_kept(study, "tune"),
    )
    return Settings(**numbers)


def _without(study: Study, label: str, names: Sequence[str]) -> tuple[str, ...]:
    unwanted = st.multiselect(label, names, placeholder="None", **_kept(study, label))
    return tuple(name for name in names if name not in unwanted)


def _kept(study: Study, name: str) -> dict[str, Any]:
    return {"key": f"run.{study.id}.{name}", "persist_state": "session"}
