"""What each row is: the recorded natures, overlaid with people's decisions."""

from pdq_assets.model.splits import chosen_categories
from pdq_assets.readers.result import UNMOVED
from pdq_resources.sql import MONEY, literals, no_rows

NOT_PAYMENTS = ("transfer", *UNMOVED)  # never linked, and never learnt from
NATURE_NAMES = ("spending", "refund", "income", *NOT_PAYMENTS)

# Of a recorded row `r` that has its row of `natures`, if any, as `found`.
NATURE = """coalesce(found.nature,
    CASE WHEN r.money_in THEN 'income' WHEN r.amount < 0 THEN 'refund' ELSE 'spending' END)"""

# A subquery for the keys of the rows whose nature is among NOT_PAYMENTS.
NO_PAYMENTS = f"(SELECT payment FROM natures WHERE nature IN {literals(NOT_PAYMENTS)})"

# Holds for the rows of `payments` that would move spending, were they what is suspected.
IN_DOUBT = """suspected IS NOT NULL
    AND if(suspected = 'refund', status_by = 'money-in', status = 'included')"""

# What `natures_sql` comes to where no nature was recorded or decided. It needs no planning.
NO_NATURES = no_rows(
    dict.fromkeys(("payment", "nature", "suspected", "reason", "paired"), "VARCHAR")
    | {"fee": MONEY, "follows": "BOOLEAN", "event": "BIGINT", "paired_counts": "BOOLEAN"}
    | dict.fromkeys(("paired_payee", "paired_category", "paired_choice"), "VARCHAR")
    | {"paired_choice_event": "BIGINT", "paired_rule_category": "VARCHAR"}
    | {"paired_prediction": "VARCHAR", "paired_confidence": "DOUBLE"}
)


def natures_sql(verdicts: str = "recorded_verdicts") -> str:
    """A subquery. Its `nature` is null where the row's sign says what it is.

    A refund `follows` what it undoes, and the `paired_` columns give what was said of that. A leg
    of a transfer, or a reversal, goes with whatever a person says of the row that it is tied to.
    """
    decided = "(FROM decisions WHERE topic = '{}')".format
    return f"""(
        WITH overlaid AS (
            SELECT recorded.* EXCLUDE (payment, nature, suspected, reason), payment,
                recorded.nature AS recorded_nature,
                coalesce(recorded.nature, suspected) AS likely,
                likely IN ('transfer', 'cancelled') AS is_tied,
                CASE
                    WHEN own.event IS NOT NULL THEN own.event
                    WHEN said.action = 'include' AND recorded.nature IN {literals(NOT_PAYMENTS)}
                        AND (recorded.nature <> 'pending' OR paired IS NULL) THEN said.event
                    WHEN is_tied AND theirs.event IS NOT NULL THEN theirs.event
                    WHEN is_tied AND their_status.action = 'include' THEN their_status.event
                END AS event,
                coalesce(own.event, said.event, if(is_tied, theirs.event, NULL),
                    if(is_tied, their_status.event, NULL)) IS NOT NULL AS is_decided,
                own.value AS own_value, theirs.value AS their_value, said.event AS status_event,
                their_status.action AS their_action,
                coalesce(their_status.event, theirs.event) AS paired_event,
                suspected, recorded.reason
            FROM recorded_natures AS recorded FULL JOIN {decided("nature")} AS own USING (payment)
            LEFT JOIN {decided("status")} AS said USING (payment)
            LEFT JOIN {decided("nature")} AS theirs ON theirs.payment = paired
            LEFT JOIN {decided("status")} AS their_status ON their_status.payment = paired
        ),
        settled AS (
            SELECT *, CASE
                    WHEN event IS NULL THEN recorded_nature
                    WHEN own_value IS NOT NULL THEN own_value
                    WHEN their_value = likely AND event IS DISTINCT FROM status_event THEN likely
                    WHEN is_credit AND recorded_nature = 'transfer' THEN 'income'
                END AS nature
            FROM overlaid
        )
        SELECT settled.payment, nature, if(is_decided, NULL, suspected) AS suspected,
            CASE
                WHEN settled.event IS NULL AND is_decided AND nature IS NULL THEN NULL
                WHEN settled.event IS NULL THEN settled.reason
                WHEN own_value IS NOT NULL OR settled.event = status_event THEN 'a person said so'
                ELSE 'it follows what a person said of ' || paired
            END AS reason,
            if(nature = likely OR NOT is_decided, paired, NULL) AS paired,
            if(nature = 'transfer', fee, NULL) AS fee,
            coalesce(nature = 'refund' AND likely = 'refund' AND paired IS NOT NULL, false)
                AS follows,
            coalesce(settled.event, if(follows, paired_event, NULL)) AS event,
            if(follows, coalesce(their_action = 'include',
                coalesce(their_value, 'spending') = 'spending' AND verdict.included), NULL)
                AS paired_counts,
            coalesce(fix.payee, settled.payee) AS paired_payee,
            settled.category AS paired_category,
            if(follows, chosen.value, NULL) AS paired_choice,
            if(follows, chosen.event, NULL) AS paired_choice_event,
            if(follows, verdict.category, NULL) AS paired_rule_category,
            predicted.category AS paired_prediction, predicted.confidence AS paired_confidence
        FROM settled
        LEFT JOIN {chosen_categories()} AS chosen ON chosen.payment = paired
        LEFT JOIN corrections AS fix ON fix.payment = paired
        LEFT JOIN (FROM {verdicts} WHERE row_id IN (SELECT paired_row FROM recorded_natures))
            AS verdict ON verdict.row_id = paired_row
        LEFT JOIN (FROM recorded_predictions WHERE payment IN (SELECT paired FROM recorded_natures))
            AS predicted ON predicted.payment = paired
    )"""
