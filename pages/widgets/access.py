"""Without the token, a visitor may use the demo and nothing else."""

import streamlit as st

from ttt_core.server import ACCESS, SIGN_IN
from ttt_core.workspace import jobs

_FORM = f"""<form method="post" action="{SIGN_IN}" style="display:flex;gap:.5rem;align-items:center">
<label for="code">Access code</label>
<input id="code" name="token" type="password" required autocomplete="off" style="padding:.35rem;width:16rem">
<button type="submit" style="padding:.35rem .9rem">Sign in</button></form>"""


def signed_in() -> bool:
    return ACCESS.signed_in(st.context.cookies)


def submit(request: jobs.Request) -> jobs.Job:
    return jobs.submit(request, by_visitor=not signed_in())


def may_stop(job: jobs.Job) -> bool:
    return signed_in() or job.by_visitor


def offer_sign_in() -> None:
    if "refused" in st.query_params:
        st.error("That access code is not the current one. A new one is made each time the program starts.")
    st.write(
        "To use your own data, sign in: open the link printed in the window where this program was started, "
        "or enter the code that follows `token=` in that link. In Docker, `docker logs` shows it."
    )
    st.html(_FORM)


def require_sign_in() -> None:
    """Stop here for a visitor. Every page that shows a path, an upload or other studies calls this first."""
    if not signed_in():
        offer_sign_in()
        st.stop()
