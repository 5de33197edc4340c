"""Splink links orders to payouts, with no labels."""

import logging

import duckdb
import splink.comparison_level_library as level
import splink.comparison_library as comparison
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

from benchmarks.whole_job.stack import WAREHOUSE

LEAST_PROBABILITY = 0.5
U_PAIRS, EM_PAIRS = 1e7, 1e6

# The team knows its own files: these numbers are dates, years, or not an invoice's.
DECOYS = r"\b(RUN|ACC|PO) \d+|\bC\d{5}\b|\d\d\.\d\d\.\d\d|\b202\d\b"
CLEANED = rf"""
SELECT id AS unique_id, paid_on - DATE '2000-01-01' AS day, amount::DOUBLE AS amount, currency,
    CASE WHEN amount % 50 <> 0 THEN amount END AS unround_amount,
    nullif(trim(regexp_replace(upper(strip_accents(payee)),
        ' (LTD|LIMITED|PLC|LLP|GMBH|B\.V\.|SARL)$', '')[:18]), '') AS name,
    split_part(name, ' ', 1) AS first_word,
    nullif(regexp_extract(upper(description), '\bC\d{{5}}\b'), '') AS contract,
    nullif(regexp_extract_all(regexp_replace(upper(description), '{DECOYS}', ' ', 'g'),
        '[1-9]\d{{2,}}'), []) AS numbers,
    numbers[1] AS first_number
FROM warehouse.ruled
"""


def _levels(name: str, *levels: object) -> comparison.CustomComparison:
    made = [level.CustomLevel(each) if isinstance(each, str) else each for each in levels]
    return comparison.CustomComparison([*made, level.ElseLevel()], name)


def _settings() -> SettingsCreator:
    in_time = "r.day - l.day BETWEEN 0 AND 120"
    return SettingsCreator(
        link_type="link_only",
        retain_matching_columns=False,
        blocking_rules_to_generate_predictions=[
            block_on("first_word", "numbers", arrays_to_explode=["numbers"]),
            f"l.first_word = r.first_word AND l.amount = r.amount AND {in_time}",
            f"l.unround_amount = r.unround_amount AND {in_time}",
            f"l.first_number = r.first_number AND {in_time}",
        ],
        comparisons=[
            _levels(
                "numbers",
                level.NullLevel("numbers"),
                level.ArrayIntersectLevel("numbers", min_intersection=1),
                level.DamerauLevenshteinLevel("first_number", 1),
            ),
            comparison.JaroWinklerAtThresholds("name", [0.92]).configure(
                term_frequency_adjustments=True
            ),
            comparison.ExactMatch("contract"),
            _levels(
                "amount",
                level.ExactMatchLevel("amount", term_frequency_adjustments=True),
                level.PercentageDifferenceLevel("amount", 0.05),
                "amount_r < amount_l",
            ),
            _levels(
                "day", *(f"day_r - day_l BETWEEN 0 AND {days}" for days in (10, 25, 45, 75, 150))
            ),
        ],
    )


def link() -> None:
    with duckdb.connect() as database:
        database.execute(f"SET enable_progress_bar = false; ATTACH '{WAREHOUSE}' AS warehouse")
        backend = DuckDBAPI(database)
        sides = []
        for role in ("orders", "payouts"):  # Splink puts the earlier name on the left
            database.execute(f"CREATE TABLE clean_{role} AS {CLEANED} WHERE role = '{role}'")
            sides.append(backend.register(f"clean_{role}", table_name=f"clean_{role}"))
        linker = Linker(sides, _settings(), log_level=logging.ERROR)
        _train(linker)
        pairs = linker.inference.predict(threshold_match_probability=LEAST_PROBABILITY)
        # Strictly one to one would lose every batch and instalment.
        database.execute(f"""
            CREATE TABLE warehouse.links AS
            SELECT unique_id_l AS order_id, unique_id_r AS payout_id, match_probability
            FROM {pairs.physical_name}
            QUALIFY 1 IN (
                row_number() OVER (PARTITION BY order_id ORDER BY match_weight DESC, payout_id),
                row_number() OVER (PARTITION BY payout_id ORDER BY match_weight DESC, order_id))""")


def _train(linker: Linker) -> None:
    training = linker.training
    certain = block_on("first_number", "amount")
    training.estimate_probability_two_random_records_match([certain], recall=0.55)
    training.estimate_u_using_random_sampling(max_pairs=U_PAIRS, seed=0)
    # A contract's months share payee and amount, and EM would take them all for matches.
    one_off = "l.name = r.name AND l.amount = r.amount AND l.contract IS NULL"
    for blocking in (certain, block_on("first_number", "name"), one_off):
        training.estimate_parameters_using_expectation_maximisation(
            blocking, estimate_without_term_frequencies=True, max_pairs=EM_PAIRS
        )


if __name__ == "__main__":
    link()
