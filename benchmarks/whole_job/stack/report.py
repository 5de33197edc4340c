"""Prints spending by category from the marts, as `pdq report` does."""

import csv
import sys

import duckdb

from benchmarks.whole_job.stack import WAREHOUSE

if __name__ == "__main__":
    with duckdb.connect(WAREHOUSE, read_only=True) as database:
        report = database.sql("""
            SELECT category, currency, sum(payments) AS payments, sum(amount) AS amount
            FROM spending_by_category_month GROUP BY ALL ORDER BY currency, amount DESC""")
        csv.writer(sys.stdout).writerows([report.columns, *report.fetchall()])
