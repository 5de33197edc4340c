"""What a team would otherwise assemble: dlt, SQL rules, Splink, LightGBM and dbt-duckdb.

Each stage runs as `python -m benchmarks.whole_job.stack.STAGE BOOKS`, in the stack's own folder.
"""

WAREHOUSE = "warehouse.duckdb"
