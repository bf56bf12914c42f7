"""How long reading and exporting take: python benchmarks/files.py [--rows N]"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from core.files.clickstream import EVENTS
from core.files.export import to_csv, to_excel
from core.files.gifts import GIFTS
from core.files.load import load_table
from core.files.schema import Schema
from core.files.table import Source


def timed(name: str, work: Callable[[], object]) -> None:
    start = time.perf_counter()
    work()
    print(f"{name:<60}{time.perf_counter() - start:6.1f} s", flush=True)


def time_reading(name: str, frame: pd.DataFrame, schema: Schema, path: Path) -> None:
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        path.write_bytes(to_csv(frame))
    size = f"{len(frame):,} rows, {path.stat().st_size / 1e6:.0f} MB"
    timed(f"{name} ({size})", partial(load_table, Source(paths=(path,)), schema))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    rows = parser.parse_args().rows
    random = np.random.default_rng(0)

    def drawn(values: pd.Index | list[str]) -> pd.Index:
        return pd.Index(values).take(random.integers(len(values), size=rows))

    ids = drawn(pd.RangeIndex(rows // 5).astype("str").str.zfill(8))
    days = pd.date_range("2015-01-01", "2024-12-31")
    cents = pd.RangeIndex(100, 200_000, 25)
    gifts = pd.DataFrame({"donor_id": ids, "date": drawn(days), "amount": drawn(cents) / 100})
    crm = pd.DataFrame(
        {
            "Constituent ID": ids,
            "Gift Date": drawn(days.strftime("%m/%d/%Y")),
            "Gift Amount": drawn([f"${cent / 100:,.2f}" for cent in cents]),
            "Gift Type": drawn(["Cash"] * 80 + ["Pay-Cash"] * 14 + ["Pledge"] * 5 + ["Refund"]),
        }
    )
    micros = 1_700_000_000_000_000 + random.integers(30 * 86_400 * 10**6, size=rows)
    events = pd.DataFrame(
        {
            "user_pseudo_id": ids,
            "event_timestamp": micros,
            "event_name": drawn(["page_view"] * 60 + ["scroll"] * 39 + ["purchase"]),
            "source": drawn(["google", "bing", "facebook.com", ""]),
            "medium": drawn(["cpc", "organic", "referral", ""]),
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        csv, parquet = Path(folder, "table.csv"), Path(folder, "table.parquet")
        time_reading("Gifts, plain CSV", gifts, GIFTS, csv)
        time_reading("Gifts, Parquet", gifts, GIFTS, parquet)
        time_reading("Gifts, CRM export with refunds", crm, GIFTS, csv)
        time_reading("GA4 events, flat CSV", events, EVENTS, csv)
    mail = gifts.join(crm["Gift Type"]).assign(score=random.random(rows)).head(rows // 5)
    timed(f"Export to CSV ({len(mail):,} rows, 5 columns)", partial(to_csv, mail))
    timed(f"Export to Excel ({len(mail):,} rows, 5 columns)", partial(to_excel, mail))


if __name__ == "__main__":
    main()
