"""The server and the saved runs, on the simulated charity."""

import http.client
from urllib.parse import urlsplit

import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.driving import (
    click,
    downloaded,
    free_port,
    go_to,
    headline,
    serving,
    settle,
    wait_for_result,
)


@pytest.mark.parametrize(
    ("headers", "status"),
    [({}, 200), ({"Host": "example.invalid"}, 400), ({"Origin": "http://example.invalid"}, 403)],
)
def test_only_this_machines_names_are_served(address, headers, status):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(address).port)
    connection.request("GET", "/", headers=headers)
    assert connection.getresponse().status == status
    connection.close()


def test_the_server_listens_on_loopback_only(address):
    sockets = [s for child in psutil.Process().children(True) for s in child.net_connections()]
    listening = [
        s.laddr for s in sockets if s.status == "LISTEN" and s.laddr.port == urlsplit(address).port
    ]
    assert [where.ip for where in listening] == ["127.0.0.1"]


def test_every_page_says_what_to_do_when_there_is_no_run(page):
    links = page.get_by_test_id("stSidebarNav").get_by_role("link")
    assert links.count() > 10
    for place in range(links.count()):
        links.nth(place).click()
        settle(page)
        next_steps = "Try the example", "No runs yet", "Nothing to show yet", "Template"
        assert any(step in page.get_by_test_id("stMain").inner_text() for step in next_steps)


def test_an_example_survives_a_cancel_a_restart_and_a_second_tab(browser, executable, home):
    port = free_port()
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        with serving(executable, home, port) as address:
            page.goto(address)
            click(page, "Try the example")
            click(page, "Cancel")
            expect(page.get_by_text("This run was cancelled")).to_be_visible()
            click(page, "Resume")
            expect(page.get_by_test_id("stProgress")).to_contain_text("Fitting")
            link = page.url
        with serving(executable, home, port):
            other = context.new_page()
            for tab in (page, other):
                tab.goto(link)
            wait_for_result(page)
            expect(page.get_by_text("Simulated data")).to_be_visible()
            expect(headline(other)).to_have_text(headline(page).inner_text())
            assert len(pd.read_csv(downloaded(page, "Ranked list (CSV)"))) == 8000

            go_to(page, "runs")
            page.get_by_label("Name").fill("Spring appeal")
            page.keyboard.press("Enter")
            settle(page)
            page.get_by_role("combobox", name="Compare runs").click()
            page.get_by_role("option", name="Spring appeal").click()
            page.keyboard.press("Escape")
            expect(page.get_by_text("Runs side by side")).to_be_visible()
            click(page, "Delete")
            click(page, "Delete for good")
            expect(page.get_by_text("No runs yet")).to_be_visible()
            assert not list((home / "runs").iterdir())
