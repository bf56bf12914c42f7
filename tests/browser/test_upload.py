import shutil

import pandas as pd
from playwright.sync_api import expect

from tests.browser.driving import downloaded, go_to
from tests.browser.uploading import answer, choose, confirm, upload, upload_box

TYPE = "![x](trap.png) $5 to $10"
EXPORT = f"""Gift report
Ref;Gift Date;Gift Amount;Gift Type
00123;03/04/2024;1.200,50 €;Cash
123;04/04/2024;500,00 €;Pledge
123;05/04/2024;100,00 €;{TYPE}
77;05/06/2024;about 5;Cash
Total;;1.800,50 €;
"""


def test_an_export_is_questioned_reconciled_and_remembered(page, tmp_path, server_home):
    march, april = tmp_path / "march.csv", tmp_path / "april.csv"
    march.write_text(EXPORT, "cp1252")
    april.write_text(EXPORT.replace("1.200,50", "300,00"), "utf-8")
    go_to(page, "donors-data")

    box = upload(page, "Gift log", march)
    expect(box).to_contain_text("No column was found for donor_id")
    choose(page, box, "Donor id", "Ref")
    expect(box.get_by_role("button", name="Confirm")).to_be_disabled()
    answer(page, box, "3 April 2024")
    expect(box).to_contain_text("$5 to $10")
    expect(box.locator("img")).to_have_count(0)
    answer(page, box, "Count")
    expect(box).to_contain_text("3 Apr 2024 to 5 Apr 2024; a total amount of 1,300.50")
    choose(page, box, "Treat Pledge as", "count")
    confirm(page, box)

    go_to(page, "runs")
    go_to(page, "donors-data")
    expect(box).to_contain_text("3 of 6 rows used: 2 donor ids")
    box.get_by_text("What was left out").click()
    left_out = pd.read_csv(downloaded(page, "Download table"))
    assert left_out[["Row", "Value"]].to_numpy().tolist() == [
        [1, "Gift report"],
        [6, "about 5"],
        [7, "Total"],
    ]

    shutil.rmtree(server_home / "uploads")
    go_to(page, "runs")
    go_to(page, "donors-data")
    expect(upload_box(page, "Gift log")).to_contain_text("Add the file again")
    confirm(page, upload(page, "Gift log", april))
    expect(box).to_contain_text("a total amount of 900.00")
