"""What a visitor without the token can reach, on a server of the test's own."""

import http.client
import logging
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect

from pages.widgets.links import PAGES
from tests.cohorts import analysed, simulate
from tests.dashboard import TOKEN, app_test, serve, settle, text_of
from ttt_core import Settings
from ttt_core.data.choices import Choices
from ttt_core.server import Access, without_data
from ttt_core.workspace import jobs
from ttt_core.workspace.analyses import analysis_request
from ttt_core.workspace.studies import open_study

STREAMLIT = sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true", "--server.port"
EVERY_PAGE = [name for section in PAGES.values() for name in section]
SOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}


def ask(server, path, method="GET", body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=30)
    connection.request(method, path, body, headers)
    return connection.getresponse()


def private_study():
    cohort = simulate()
    cohort.table = cohort.table.rename(columns={"site": "Private site"})
    study = cohort.study("Private study", choices=Choices(tests=("memory",), covariates=("Private site",)))
    return study, analysed(study)


def test_a_visitor_sees_no_study_path_or_upload(demo_analysis, workspace):
    study, analysis = private_study()
    job = jobs.submit(analysis_request(study, Settings(repeats=2)))
    jobs.cancel(job.id)
    assert "Access code" in text_of(app_test("run", job=job.id))
    for name in EVERY_PAGE:
        for view in {}, {"study": study.id, "analysis": analysis.id, "job": job.id}:
            page = app_test(name, **view)
            shown = "".join(str(getattr(element, "proto", "")) for element in page.main)
            assert "Private" not in shown, name
            assert "sub-0" not in shown, name
            assert str(workspace) not in shown, name
            assert not page.get("file_uploader"), name
            assert not [box for box in page.text_input if "path" in box.label or "older" in box.label], name


def test_the_owner_sees_them(signed_in):
    private_study()
    assert "Private study" in app_test("overview").selectbox[0].options[0]


@pytest.mark.browser
def test_the_guards_of_streamlit_run(workspace, new_page):
    _, analysis = private_study()
    with serve(workspace, STREAMLIT) as server:
        listening = psutil.Process(server.process.pid).net_connections()
        assert {one.laddr.ip for one in listening if one.status == "LISTEN"} == {"127.0.0.1"}
        assert f"{server.url}/?token={TOKEN}" in server.log.read_text()
        assert "default-src 'self'" in ask(server, "/").getheader("Content-Security-Policy")
        for path in "/", "/media/x", "/_stcore/health":
            assert ask(server, path, Host="other.invalid").status == 400
        assert ask(server, "/_stcore/upload_file/a/b", "PUT", b"x").read() == b"Sign in to upload files."
        assert ask(server, "/?token=wrong").getheader("Set-Cookie") is None
        assert "HttpOnly" in ask(server, f"/?token={TOKEN}").getheader("Set-Cookie")
        handshake = SOCKET | {"Sec-WebSocket-Key": "A" * 22 + "=="}
        assert ask(server, "/_stcore/stream", Origin=server.url, **handshake).status == 101
        assert ask(server, "/_stcore/stream", Origin="http://127.0.0.1:1", **handshake).status == 403

        visitor = new_page()
        visitor.goto(
            f"{server.url}/overview?analysis={analysis.id}"
        )  # the server's first page is a deep link
        expect(visitor.get_by_text("This analysis is not here")).to_be_visible()
        for code in "wrong", TOKEN:
            visitor.get_by_label("Access code").fill(code)
            visitor.get_by_role("button", name="Sign in").click()
            if code != TOKEN:
                expect(visitor.get_by_text("not the current one")).to_be_visible()
        expect(visitor.get_by_text("memory").first).to_be_visible()  # the page that the link was for
        assert f"/overview?analysis={analysis.id}" in visitor.url

        owner = new_page()
        owner.goto(server.link(f"test?analysis={analysis.id}&metric=r"))
        expect(owner.locator(".boxlayer path").first).to_be_attached()
        settle(owner)
        assert "metric=r&" in owner.url + "&"
        assert TOKEN not in owner.url


def test_a_ticket_works_once():
    access = Access(None)
    ticket = access.ticket()
    assert [access.accepts(code) for code in ("", ticket, ticket, access.token)] == [False, True, False, True]
    assert access.token != Access(None).token
    assert not access.signed_in({access.cookie_name: access.token})


def test_logs_keep_the_place_of_an_error_and_not_its_text(caplog):
    (logger := logging.getLogger("filtered")).addFilter(without_data)
    participant = "-".join(["sub", "0042"])
    try:
        raise KeyError(participant)
    except KeyError:
        logger.exception("Uncaught")
    assert "test_access.py" in caplog.text
    assert "KeyError" in caplog.text
    assert participant not in caplog.text


def test_a_visitor_can_stop_only_visitors_jobs(demo_analysis):
    def labels():
        return [button.label for button in app_test("studies").button]

    request = analysis_request(open_study("demo"), Settings(repeats=1000))
    job = jobs.submit(request, by_visitor=True)
    try:
        assert labels() == ["Cancel"]
        jobs.submit(request)  # the owner wants it too
        jobs.submit(request, by_visitor=True)
        assert labels() == []
        assert not app_test("run", job=job.id).button
    finally:
        jobs.cancel(job.id)
    assert labels() == ["Resume"]


@pytest.mark.browser
def test_downloads_need_the_cookie_unless_they_were_offered_to_a_visitor(workspace, demo_analysis, new_page):
    _, analysis = private_study()

    def download(page, label):
        with page.expect_download() as caught:
            page.get_by_role("button", name=label).first.click()
        return caught.value

    with serve(workspace) as server:
        owner, visitor = new_page(), new_page()
        owner.goto(server.link(f"report?analysis={analysis.id}"))
        owner.get_by_text("Include participants' IDs").click()
        expect(owner.get_by_text("These files will identify")).to_be_visible()
        settle(owner)
        assert b"sub-0" in (report := download(owner, "Download the report")).path().read_bytes()
        assert visitor.request.get(report.url).status == 403
        owner.goto(server.link("studies"))
        owner.get_by_role("button", name="Export").first.click()
        export = download(owner, "Download (")
        for url in export.url, export.url.rpartition(".")[0], export.url.replace("/media/", "/%6Dedia/"):
            for headers in {}, {"Range": "bytes=0-99"}:
                assert visitor.request.get(url, headers=headers).text() == "Sign in to download this file."
        assert owner.request.get(export.url).body() == export.path().read_bytes()

        visitor.goto(f"{server.url}/report")
        assert b"These data are simulated" in download(visitor, "Download the report").path().read_bytes()
        visitor.goto(f"{server.url}/checks?control=reliability")
        table = download(visitor, "Download the table")
        assert table.suggested_filename.endswith(".csv")
        assert b"Picture naming" in table.path().read_bytes()

        visitor.goto(f"{server.url}/studies")  # as the owner finds it after a restart
        expect(visitor.get_by_text("You are not signed in")).to_be_visible()
        for code, answer in ("wrong", "not the current one"), (TOKEN, "All of this is kept in"):
            visitor.get_by_label("Access code").fill(code)
            visitor.get_by_role("button", name="Sign in").click()
            expect(visitor.get_by_text(answer)).to_be_visible()
        assert visitor.url == f"{server.url}/studies"
