import streamlit as st

from pages.build_parts.builder import show_builder
from pages.build_parts.subscores import show_subscores
from pages.widgets.context import results_page
from pages.widgets.view import choose_between

VIEWS = {"own": "Combine tests", "subscores": "Take a published total apart"}

opened = results_page("Build")
# A link that names tests is for the builder, whichever view this session last had.
first = "own" if {"tests", "test"} & set(st.query_params) else None
if choose_between("What to do", "view", VIEWS, first=first, label_visibility="collapsed") == "own":
    show_builder(opened)
else:
    show_subscores(opened)
