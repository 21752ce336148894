from pages.widgets.context import results_page
from pages.widgets.rankings import ranking_page

ranking_page(results_page("Tests ranked for a network").result, "network")
