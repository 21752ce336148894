from pages.compare_parts.analysis import show_other_analysis
from pages.compare_parts.cohort import show_second_cohort
from pages.widgets.context import results_page
from pages.widgets.text import explained
from pages.widgets.view import choose_between

opened = results_page("Compare")
questions = {"cohort": "Does it hold in another cohort?", "analysis": "Does it hold with other settings?"}
question = choose_between("Question", "with", questions, label_visibility="collapsed")
with explained():
    (show_second_cohort if question == "cohort" else show_other_analysis)(opened)
