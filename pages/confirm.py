from functools import partial

import streamlit as st

from pages.confirm_parts.scoring import sheet_section
from pages.widgets import shelf
from pages.widgets.access import require_sign_in
from pages.widgets.context import Opened, results_page, study_page
from pages.widgets.display import chart
from pages.widgets.links import link
from pages.widgets.progress import offer
from pages.widgets.questions import is_asking
from pages.widgets.state import button, confirmed_button
from pages.widgets.tables import numbers
from pages.widgets.text import bullets, md, say
from pages.widgets.view import choose, choose_between, hold
from ttt_core.composites.composite import Composite
from ttt_core.composites.evaluate import evaluate_composite
from ttt_core.composites.figures import networks_figure
from ttt_core.composites.sentences import formula
from ttt_core.confirmation import record as confirmation
from ttt_core.confirmation.sentences import confirmation_sentences, record_cautions, record_lines
from ttt_core.confirmation.task import ConfirmationTask, both_parts, find_confirmation
from ttt_core.data.choices import NO_GROUPS
from ttt_core.workspace.studies import DEMO, DEMOS, Study, open_study

STEPS = {"sample": "1. Set people aside", "confirm": "2. Confirm a composite", "sheet": "3. Scoring sheet"}


def record(study: Study) -> None:
    if events := confirmation.history(study):
        st.subheader("The record", anchor=False)
        bullets(record_lines(events))


def warn(study: Study) -> None:
    for caution in record_cautions(confirmation.history(study), confirmation.sample_name(study)):
        st.warning(md(caution))


def use_copy(demo: Study) -> None:
    hold("study", confirmation.set_aside_in_copy(demo, "My copy of the demo (simulated)", "democopy").id)


def sample_step(study: Study) -> None:
    say(
        "A composite that was chosen on some people always looks better on them than it is. Set a random "
        "third aside before you explore: no page or search will use them, and they can judge your final "
        "choice."
    )
    require_sign_in()
    if study.set_aside:
        st.success(f"A random third is set aside (n = {len(study.set_aside):,}).")
        warn(study)
        link("run", "Analyse the others", study=study.id)
        confirmed_button(
            "Release them",
            "Release, and record it",
            (study.id, study.set_aside),
            lambda: confirmation.release(study),
            "They return to new analyses. This goes on record, and is shown with every later look.",
        )
    elif study.id in DEMOS:
        st.info("Everyone can see the demo, so people are set aside in a copy of it that is yours alone.")
        button(
            "Set a random third aside in a copy of the demo", DEMO, partial(use_copy, study), type="primary"
        )
    else:
        if confirmation.has_been_analysed(study):
            st.warning(
                "This study has been analysed already, so those you set aside now have helped to shape what "
                "you have seen. Every confirmation will say so. Analyses that include them will be hidden "
                "until you release them."
            )
        if (group := study.choices.groups) != NO_GROUPS:
            say(f"Each '{group}' is kept whole." if group else "Families and a person's scans stay together.")
        label = md(f"Set a random third aside in '{study.name}'")
        button(label, study.id, lambda: confirmation.set_aside(study.id), type="primary")
    record(study)


def saved_choice(opened: Opened) -> Composite:
    saved = shelf.saved(opened, Composite)
    if not saved:
        st.info("There is no saved composite yet. Build one, name it and save it.")
        link("build", "Open the builder", analysis=opened.analysis.id, view="own")
        st.stop()
    composite = saved[choose("Saved composite", "composite", list(saved), resets=["expected"], width=360)]
    say(formula(composite))
    return composite


def confirm_step(opened: Opened) -> None:
    require_sign_in()
    if opened.analysis.study is None:
        st.info("This result was opened from a folder. A confirmation sample needs a study.")
        link("data", "Add the data as a study")
        return
    study, result = open_study(opened.analysis.study), opened.result
    if not study.set_aside:
        st.info("Nobody is set aside in this study, so there is no one to confirm a composite on.")
        link("confirm", "Set people aside", step="sample", study=study.id)
        record(study)
        return
    composite = saved_choice(opened)
    warn(study)
    event = find_confirmation(result, composite)
    if event and (found := event.confirmation):
        verdict, *details = confirmation_sentences(found)
        (st.success if verdict.startswith("Confirmed") else st.info)(md(verdict))
        say(*details)
        chart(
            networks_figure(found.table, found.network, result.simulated),
            "confirmation",
            composite.name or formula(composite),
            found.network,
        )
        st.caption(
            "Only the network that was named beforehand was put to the test. The others are for comparison."
        )
        numbers(found.table, "confirmation", result.simulated)
    else:
        # A look cannot be taken back, so the default is not whichever network another page last showed.

        network = choose(
            "The network that you expect to predict it",
            "expected",
            result.network_names,
            first=evaluate_composite(result, composite).best_network,
            help="It starts at the network that predicts this composite best in the analysed participants.",
            width=360,
        )
        say(
            f"This trains on the {len(result.sample.rows)} analysed {result.sample.unit}s and tests on the "
            f"{len(study.set_aside)} set aside. Every look goes on record for good, and each further one "
            "weakens the others, so choose first."
        )
        offer(
            ConfirmationTask(composite, network),
            opened.analysis,
            md(f"Confirm that {network} predicts '{composite.name}'"),
            # Questions about those set aside show their values, so none comes before the button is pressed.
            partial(
                is_asking, study, str(composite.tests), lambda: both_parts(study, result, composite.tests)
            ),
        )
    record(study)


# The steps stay within reach even where the heading has nothing to show and stops the page.
heading, steps = st.container(), st.container()
with steps:
    step = choose_between("Step", "step", STEPS, resets=["expected"], label_visibility="collapsed")
if step == "sample":
    with heading:
        chosen = study_page("Confirm")
    sample_step(chosen)
else:
    with heading:
        opened = results_page("Confirm")
    if step == "confirm":
        confirm_step(opened)
    else:
        sheet_section(opened.result, saved_choice(opened))
