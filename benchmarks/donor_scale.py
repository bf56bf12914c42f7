"""A million donors: python -m benchmarks.donor_scale [--donors N] [--features-only]"""

import argparse
import os
import statistics
import tempfile
from functools import partial
from pathlib import Path

import duckdb
from streamlit.testing.v1 import AppTest

import dashboard
from benchmarks.measuring import isolated, timed
from core.donors.job import JOB
from core.donors.prepare import prepare
from core.donors.settings import DonorSettings
from core.files.table import Source
from core.runs import store

LOGS = ("gifts", "contacts")


def write_files(folder: Path, donors: int) -> None:
    """Five contacts a donor over twenty mailings, with responses that follow a hidden warmth."""
    duckdb.sql(f"""
        CREATE MACRO lot(a, b, salt) AS (hash(a * 1000 + b * 10 + salt) % 1000003) / 1000003;
        CREATE TABLE donors AS SELECT range AS n, printf('%08d', range) AS donor_id,
            lot(range, 0, 0) ** 3 AS warmth, 5 * (1 + floor(30 * lot(range, 0, 1) ** 3)) AS usual
            FROM range({donors});
        CREATE TABLE contacts AS SELECT donors.*, k,
            DATE '2020-02-01' + (91 * (4 * k + floor(4 * lot(n, k, 2))))::INT AS date
            FROM donors, range(5) AS years(k);
        COPY (SELECT donor_id, date FROM contacts ORDER BY lot(n, k, 3)) TO '{folder}/contacts.csv';
        COPY (SELECT donor_id, date + (60 * lot(n, k, 4))::INT AS date, usual AS amount
                FROM contacts
                WHERE lot(n, k, 5) < 0.01 + 0.16 * warmth
            UNION ALL SELECT donor_id, DATE '2018-01-01' + (2600 * lot(n, k, 6))::INT, usual
                FROM contacts WHERE k = 0 OR lot(n, k, 7) < 0.6 * warmth) TO '{folder}/gifts.csv';
        COPY (SELECT donor_id, (n / 1.05)::INT || ' Example Street' AS address, 60601 AS postcode,
            lot(n, 0, 8) < 0.02 AS deceased FROM donors) TO '{folder}/people.csv';
    """)


def sources(folder: Path, tables: tuple[str, ...]) -> dict[str, Source]:
    return {table: Source(paths=(folder / f"{table}.csv",)) for table in tables}


def read_and_sort(folder: Path) -> float:
    sorting = (f"CREATE TABLE {t} AS FROM '{folder}/{t}.csv' ORDER BY donor_id, date" for t in LOGS)
    return timed(partial(duckdb.sql, ";".join(sorting)))[1]


def features(folder: Path) -> float:
    return timed(lambda: prepare(JOB.load_tables(sources(folder, LOGS)), DonorSettings()))[1]


def whole_study(folder: Path) -> float:
    os.environ["CAMPAIGNLENS_HOME"] = str(folder)
    files, settings = sources(folder, (*LOGS, "people")), DonorSettings(models=("rfm", "logistic"))
    result, seconds = timed(lambda: JOB.study(JOB.load_tables(files), settings))
    store.save_run(JOB, files, settings, "benchmark", True, result)
    return seconds


def slider(folder: Path) -> float:
    """The median time that the campaign page takes to run again after its cost slider moves."""
    os.environ["CAMPAIGNLENS_HOME"] = str(folder)
    script = Path(dashboard.__file__).with_name("views") / "donors" / "campaign.py"
    page = AppTest.from_file(script, default_timeout=120).run()
    moves = [timed(page.slider[0].set_value(cents / 100).run)[1] for cents in range(20, 110, 10)]
    assert not page.exception
    return statistics.median(moves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--donors", type=int, default=1_000_000)
    parser.add_argument("--features-only", action="store_true")
    options = parser.parse_args()
    work = {
        "DuckDB reading and sorting the logs": read_and_sort,
        "From the logs to features": features,
    }
    if not options.features_only:
        work |= {
            "The whole study, the rule and logistic regression": whole_study,
            "A campaign slider": slider,
        }
    with tempfile.TemporaryDirectory() as scratch:
        isolated(write_files, Path(scratch), options.donors)
        print("| Work | Seconds | Peak GB |\n|---|---|---|")
        for name, measure in work.items():
            seconds, peak = isolated(measure, Path(scratch))
            print(f"| {name} | {seconds:.2f} | {peak:.2f} |", flush=True)


if __name__ == "__main__":
    main()
