"""Window functions over a table, by DuckDB."""

import tempfile

import duckdb
import pandas as pd


def query(sql: str, rows: pd.DataFrame, **parameters: int) -> pd.DataFrame:
    """The SQL knows the table as `given`."""
    # Left alone, DuckDB spills into the working folder, for anyone to read.
    with (
        tempfile.TemporaryDirectory() as private,
        duckdb.connect(config={"temp_directory": private}) as database,
    ):
        database.register("given", rows)
        return database.execute(sql, parameters).df()
