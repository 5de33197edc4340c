"""What the two classifiers share: the orders to learn from, and those to fill in."""

from collections.abc import Callable

import duckdb
import pandas as pd
import pyarrow as pa

from benchmarks.whole_job.stack import WAREHOUSE

BATCH_ROWS = 100_000
ORDERS = """
SELECT payment, category, coalesce(description, '') AS description,
    lower(coalesce(payee, '')) AS payee, abs(amount)::DOUBLE AS amount
FROM ruled WHERE role = 'orders'
"""

# Gives each order's category, and a confidence.
Predict = Callable[[pd.DataFrame], tuple]


def categorise(train: Callable[[pd.DataFrame], Predict]) -> None:
    with duckdb.connect(WAREHOUSE) as database:
        predict = train(database.sql(f"{ORDERS} AND category IS NOT NULL ORDER BY payment").df())
        database.execute(
            "CREATE TABLE predictions (payment VARCHAR, category VARCHAR, confidence DOUBLE)"
        )
        blanks = database.cursor().sql(f"{ORDERS} AND category IS NULL AND rule_category IS NULL")
        for batch in blanks.to_arrow_reader(BATCH_ROWS):
            columns = [batch["payment"], *predict(batch.to_pandas())]
            database.from_arrow(pa.table(columns, names=["p", "c", "n"])).insert_into("predictions")
