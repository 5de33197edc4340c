"""Applies a rule set to rows: the first rule that matches wins."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from pdq_assets.history.events import RulesAdopted
from pdq_assets.project import yaml_file
from pdq_assets.project.folder import RULES_FILE
from pdq_assets.project.rules import Rule, RuleSet
from pdq_assets.stages.actuality.columns import IN_FORCE, ROW_ID, as_rules_see
from pdq_assets.stages.actuality.syntax import Syntax, names_read
from pdq_resources.errors import PdqError
from pdq_resources.sql import Connection, count, first_line, literal, literals

# With fewer rows times rules than this, the search would not repay the rewriting and its imports.
SEARCH_FROM_TESTS = 2_000_000


def refusal(adopted: RulesAdopted, rule: Rule, cause: str, remedy: str) -> PdqError:
    steps: list[str | int] = ["rules", adopted.rules.rules.index(rule), "when"]
    place = yaml_file.locate(adopted.text, RULES_FILE, steps)
    return PdqError(f"rule {rule.name}: {cause}", place=place, remedy=remedy)


def apply_rules(connection: Connection, adopted: RulesAdopted, relation: str, into: str) -> None:
    """Makes the table `into`, with the columns of VERDICTS, for the recorded rows given."""
    rules = adopted.rules
    try:
        with evaluating(connection, rules.rules, relation) as (conditions, rows):
            connection.execute(_verdicts_sql(rules, conditions, rows, into))
    except (duckdb.DataError, duckdb.ProgrammingError):
        _refuse_if_a_payment_fails(connection, adopted, f"(FROM {relation} WHERE {IN_FORCE})")
        # Only rows that were replaced or withdrawn are at fault, and they hold nothing up.
        with evaluating(connection, rules.rules, relation) as (conditions, rows):
            connection.execute(_verdicts_sql(rules, list(map(forgiving, conditions)), rows, into))


@contextmanager
def evaluating(
    connection: Connection, rules: Sequence[Rule], relation: str
) -> Iterator[tuple[list[str], str]]:
    """Gives SQL for each rule's condition, and for the rows to try it on."""
    conditions = [rule.when for rule in rules]
    trees = Syntax(connection).parse(conditions)
    rows = as_rules_see(relation, (name for tree in trees for name in names_read(tree)))
    if count(connection, relation) * len(rules) < SEARCH_FROM_TESTS:
        yield conditions, rows
    else:
        from pdq_assets.stages.actuality.speedup.rewriting import sped_up

        with sped_up(connection, conditions, rows) as faster:
            yield faster


def first_match(conditions: Sequence[str]) -> str:
    """SQL for the number of the first condition that holds, counted from 1, or else 0."""
    # A condition may end in a comment, so each has its own line.
    cases = " ".join(f"WHEN ({when}\n) THEN {n}" for n, when in enumerate(conditions, start=1))
    return f"CASE {cases} ELSE 0 END" if cases else "0"


def forgiving(condition: str) -> str:
    """The condition does not match a row on which it would raise an error."""
    return f"try({first_match([condition])}) = 1"


def _verdicts_sql(rules: RuleSet, conditions: Sequence[str], rows: str, into: str) -> str:
    outcomes = [rules.default, *(rule.then for rule in rules.rules)]
    categories = ", ".join(literal(r.category) if r.category else "NULL" for r in rules.rules)
    return f"""
        CREATE OR REPLACE TABLE {into} AS
        SELECT row_id,
            {[outcome == "include" for outcome in outcomes]}[matched + 1] AS included,
            ({literals(rule.name for rule in rules.rules)}::VARCHAR[])[matched] AS rule,
            ([{categories}]::VARCHAR[])[matched] AS category
        FROM (SELECT {ROW_ID} AS row_id, {first_match(conditions)} AS matched FROM {rows})
    """


def _without_values(error: duckdb.Error) -> str:
    """The message is kept in the log, and the cell that it quotes may be sensitive."""
    return re.sub(r"""['"](.*['"]|.*)""", "…", first_line(error))


def _refuse_if_a_payment_fails(
    connection: Connection, adopted: RulesAdopted, relation: str
) -> None:
    rules = adopted.rules.rules
    with evaluating(connection, rules, relation) as (conditions, rows):
        failing = connection.execute(
            f"SELECT {ROW_ID} FROM {rows} WHERE try({first_match(conditions)}) IS NULL LIMIT 1"
        ).fetchall()
    if not failing:
        return
    connection.execute(
        f"CREATE OR REPLACE TABLE failing_row AS FROM {relation} WHERE row_id = {failing[0][0]}"
    )
    [(file, row)] = connection.execute("SELECT file, row FROM failing_row").fetchall()
    with evaluating(connection, rules, "failing_row") as (conditions, rows):
        for rule, condition in zip(rules, conditions, strict=True):
            try:
                connection.execute(f"SELECT {first_match([condition])} FROM {rows}").fetchall()
            except (duckdb.DataError, duckdb.ProgrammingError) as error:
                raise refusal(
                    adopted,
                    rule,
                    f"it fails on {file}, row {row} ({_without_values(error)})",
                    "Make its `when` allow for such values, as try_cast() and try() do;"
                    " or correct or withdraw the file.",
                ) from None
