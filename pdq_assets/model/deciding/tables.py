"""People's decisions as tables: `decision_history`, and `decisions` for those in force."""

import json
from collections.abc import Callable

from pdq_assets.history.events import DecisionUndone, PaymentDecided
from pdq_assets.history.journal import replay, replay_json
from pdq_assets.model.categories import define_category_names
from pdq_assets.model.corrections import define_corrections
from pdq_assets.model.deciding.kinds import Kind, overlaid_kinds, recorded_kind
from pdq_assets.model.splits import define_split_parts
from pdq_assets.project.folder import Project
from pdq_resources.sql import Connection, define, literal

# Decisions on a payment that a correction took away. A withdrawn file's are only dormant.
STRANDED_DECISIONS = """(
    FROM decisions WHERE event IN (
        SELECT event FROM (SELECT event, unnest(keys) AS payment FROM decisions)
        ANTI JOIN (FROM recorded_rows WHERE standing <> 'correction') USING (payment)
    )
)"""

_DECISION = """event BIGINT, action VARCHAR, payment VARCHAR, value VARCHAR, reason VARCHAR,
    topic VARCHAR, keys VARCHAR[]"""

_MADE = """
SELECT seq AS event, * EXCLUDE (seq) FROM (
    SELECT unnest(from_json($made, '[{"seq": "BIGINT", "payload": {"action": "VARCHAR",
        "payment": "VARCHAR", "value": "VARCHAR", "reason": "VARCHAR"}}]'), recursive := true)
)
"""

_UNDONE = """
SELECT event, seq AS undone_by FROM (
    SELECT unnest(from_json($undone, '[{"seq": "BIGINT", "payload": {"event": "BIGINT"}}]'),
        recursive := true)
)
"""


def define_decisions(project: Project, connection: Connection, seq: int) -> None:
    define(connection, f"CREATE TABLE decision_history ({_DECISION}, undone_by BIGINT)")
    made = replay_json(project, PaymentDecided, seq)
    _add_to_history(connection, made, replay_json(project, DecisionUndone, seq))
    _keep_those_in_force(connection)


def extend_decisions(project: Project, connection: Connection, after: int, until: int) -> bool:
    """Brings the tables from one event to a later one. False if nothing was decided or undone."""

    def as_json(kind: type[PaymentDecided | DecisionUndone]) -> str:
        entries = replay(project, kind, after=after, until=until)
        return json.dumps([{"seq": e.seq, "payload": e.event.model_dump()} for e in entries])

    made, undone = as_json(PaymentDecided), as_json(DecisionUndone)
    if made == undone == "[]":
        return False
    _add_to_history(connection, made, "[]")
    if undone != "[]":
        connection.execute(
            f"UPDATE decision_history SET undone_by = undone.undone_by"
            f" FROM ({_UNDONE}) AS undone WHERE undone.event = decision_history.event",
            {"undone": undone},
        )
    _keep_those_in_force(connection)
    return True


def _add_to_history(connection: Connection, made: str, undone: str) -> None:
    if made != "[]":
        connection.execute(
            f"""INSERT INTO decision_history BY NAME
            SELECT *, {_by_kind(lambda kind: literal(kind.topic))} AS topic,
                {_by_kind(lambda kind: f"[{', '.join(kind.keys)}]::VARCHAR[]")} AS keys
            FROM ({_MADE}) LEFT JOIN ({_UNDONE}) USING (event)""",
            {"made": made, "undone": undone},
        )


def _keep_those_in_force(connection: Connection) -> None:
    """Planning a query costs more than running it, so none is made for a topic never decided."""
    actions = connection.execute("SELECT DISTINCT action FROM decision_history").fetchall()
    topics = {recorded_kind(action).topic for (action,) in actions}
    define(connection, f"CREATE OR REPLACE TABLE decisions ({_DECISION})")
    if topics:
        connection.execute(f"""
            INSERT INTO decisions SELECT * EXCLUDE (undone_by) FROM decision_history
            WHERE event IN (
                SELECT max(event) FROM decision_history WHERE undone_by IS NULL
                GROUP BY payment, topic, {_by_kind(lambda kind: kind.matter)}
            )
        """)
    define_category_names(connection, topics)
    define_split_parts(connection, topics)
    define_corrections(connection, topics)


def _by_kind(sql: Callable[[Kind], str]) -> str:
    whens = (f"WHEN {literal(name)} THEN {sql(kind)}" for name, kind in overlaid_kinds().items())
    return f"CASE action {' '.join(whens)} END"
