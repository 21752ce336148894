"""Simulated REDCap exports, with a row for each participant and event."""

import numpy as np
import pandas as pd
import pytest

from ttt_core.data.choices import Choices
from ttt_core.readers.connectomes import from_array
from ttt_core.readers.matching.cohort import build_cohort
from ttt_core.readers.matching.rows import SeveralRows
from ttt_core.readers.tables import read_table

PEOPLE = 12
IDS = [f"MR{number:03}" for number in range(PEOPLE)]
AGE, SPAN, RACE = np.arange(20.0, 20 + PEOPLE), np.arange(PEOPLE) % 5 + 0.5, np.arange(PEOPLE) % 2


def event(name, **columns):
    arms = [f"{name}_arm_{1 + record % 2}" for record in range(PEOPLE)]
    return pd.DataFrame({"record_id": range(501, 501 + PEOPLE), "redcap_event_name": arms, **columns})


ENROLMENT = event("enrolment", mri_id=IDS, age=AGE, iq=AGE + 80, race___1=RACE, intake_complete=2)
VISIT = event("visit_1", span=SPAN, race___1=0, tests_complete=[0, 2] * 6)


@pytest.fixture
def build(tmp_path):
    noise = np.random.default_rng(0).normal(size=(PEOPLE, 6, 6))

    def build(*events, **choices):
        pd.concat(events).to_csv(tmp_path / "redcap.csv", index=False)
        table = read_table(tmp_path / "redcap.csv")
        return build_cohort(from_array(noise + noise.swapaxes(1, 2), IDS), [table], Choices(**choices))

    return build


@pytest.mark.parametrize("events", [(ENROLMENT, VISIT), (VISIT[::-1], ENROLMENT)])
@pytest.mark.parametrize("where", [(), ("redcap_event_name=visit_1_arm_1,visit_1_arm_2",), ("age>1",)])
def test_what_was_entered_once_holds_for_every_event(build, events, where):
    cohort = build(*events, covariates=("age", "race___1"), where=where)
    assert cohort.participants == tuple(IDS)
    assert cohort.scores.to_dict("list") == {"span": list(SPAN), "iq": list(AGE + 80)}
    assert list(cohort.covariates["age"]) == list(AGE)
    assert list(cohort.covariates["race___1"].astype(float)) == list(RACE)


def test_columns_in_another_order_and_a_date_at_each_event(build):
    events = [
        one.assign(seen=f"2024-0{month}-01").iloc[:, ::-1] for month, one in enumerate([ENROLMENT, VISIT], 1)
    ]
    where = ("redcap_event_name=visit_1_arm_1,visit_1_arm_2", "intake_complete=2")
    assert list(build(*events, covariates=("iq",), where=where).covariates["iq"]) == list(AGE + 80)


def test_states_and_checkboxes_are_no_tests_without_events_either(build):
    cohort = build(ENROLMENT.drop(columns="redcap_event_name").assign(words_complete=AGE))
    assert list(cohort.scores) == ["age", "iq", "words_complete"]


def test_a_visits_scores_stay_with_that_visit(build):
    first = VISIT.assign(naming=SPAN + 9, sex=RACE)
    second = event("visit_2", span=np.where(RACE, np.nan, SPAN + 1))
    with pytest.raises(SeveralRows, match="such as redcap_event_name=visit_1"):
        build(ENROLMENT, first, second)
    where = ("redcap_event_name=visit_2_arm_1,visit_2_arm_2",)
    cohort = build(ENROLMENT, first, second, covariates=("age", "sex"), where=where)
    assert list(cohort.scores) == ["iq", "span"]
    np.testing.assert_array_equal(cohort.scores["span"], second["span"])


def test_a_repeating_instrument(build):
    plain, form = (one.drop(columns="redcap_event_name") for one in (ENROLMENT, VISIT))
    forms = [
        form.assign(redcap_repeat_instrument="tests", redcap_repeat_instance=n, span=SPAN + n) for n in (1, 2)
    ]
    assert list(build(plain, forms[0]).scores["span"]) == list(SPAN + 1)
    with pytest.raises(SeveralRows, match="such as redcap_repeat_instance="):
        build(plain, *forms)
    cohort = build(plain, *forms, covariates=("age",), where=("redcap_repeat_instance=2",))
    assert list(cohort.scores["span"]) == list(SPAN + 2)
