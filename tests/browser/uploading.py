"""Uploading and confirming a table. `label` is its schema's, such as "Gift log"."""

from playwright.sync_api import expect

from tests.browser.driving import settle


def upload_box(page, label):
    title = page.locator("strong").get_by_text(label, exact=True)
    return page.locator('[class*="st-key-upload-"]').filter(has=title)


def upload(page, label, *paths, columns=None):
    """Add files, and choose any `columns` ({role's label: header}). Nothing is confirmed."""
    box = upload_box(page, label)
    box.locator("input[type=file]").set_input_files(paths)
    expect(box.get_by_role("button", name="Confirm")).to_be_visible()
    settle(page)
    for role, header in (columns or {}).items():
        choose(page, box, role, header)
    return box


def choose(page, box, label, option):
    field = box.get_by_role("combobox", name=label, exact=True)
    field.click()
    field.fill(option)
    page.get_by_role("option", name=option, exact=True).click()
    settle(page)


def answer(page, box, option):
    """Answer the first open question."""
    box.get_by_test_id("stRadio").first.get_by_text(option, exact=True).click()
    settle(page)


def confirm(page, box):
    box.get_by_role("button", name="Confirm").click()
    expect(box.get_by_role("button", name="Change")).to_be_visible()
    settle(page)


def upload_and_confirm(page, label, *paths, columns=None):
    confirm(page, upload(page, label, *paths, columns=columns))
