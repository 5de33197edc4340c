"""The review queue, with the answers that are worth most first."""

from dataclasses import dataclass, fields
from decimal import Decimal
from typing import Any, Literal, get_args

from pdq_assets.model.natures import IN_DOUBT
from pdq_assets.model.scope import WHOLE, Scope
from pdq_assets.model.suppliers import SUPPLIER_DOUBTS
from pdq_assets.model.view import View
from pdq_assets.queries.duplicates.findings import define_duplicates
from pdq_assets.queries.review.ranking import define_gains
from pdq_resources.errors import PdqError
from pdq_resources.sql import MONEY, has_table, identifier, literal, literals, records

DoubtKind = Literal[
    "category", "link", "status", "twin", "nature", "supplier", "duplicate", "spot-check"
]
KINDS = get_args(DoubtKind)
ASKING_CATEGORY = ("category", "spot-check")
WITH_FEE = 1.05  # how much of a payout its orders may come to


@dataclass(frozen=True)
class Group:
    group: str  # changes with the members or the suggestion, so nobody settles what they never saw
    kind: str
    suggestion: str | None  # a category, a nature, a supplier, `link`, `include` or `exclude`
    payments: int
    amount: Decimal
    in_doubt: Decimal  # each amount, unsigned, times the chance that it now stands wrongly
    currency: str
    confidence: float | None
    payee: str | None
    description: str | None
    reason: str | None


COLUMNS = tuple(field.name for field in fields(Group))

_FACTS = "payment, id, paid_on, currency, payee, description"

_DOUBTS = rf"""
WITH excluded AS (SELECT payment FROM decisions WHERE action = 'exclude'),
-- Nobody is asked about the links of a row that a person has left out.
open_links AS (
    FROM {{links}}
    WHERE accepted OR ("order" NOT IN (FROM excluded) AND payout NOT IN (FROM excluded))
),
claimed AS (
    SELECT payout,
        abs(sum(links.amount)) <= abs(paid.amount) * {WITH_FEE}
            AND bool_and(links.currency = paid.currency) AS has_room,
        abs(sum(links.amount) FILTER (linked_by = 'person' AND links.currency = paid.currency))
            >= abs(paid.amount) AS is_spent
    FROM open_links AS links JOIN {{scope.rows}} AS paid ON paid.payment = payout
    WHERE payout IN (SELECT payout FROM {{scope.links}} WHERE NOT accepted)
        AND paid.standing = 'current'
    GROUP BY payout, paid.amount
),
resembling AS MATERIALIZED {SUPPLIER_DOUBTS},
-- Every payment that a branch below may want, so that the view is worked out once for them all.
asked AS MATERIALIZED (
    SELECT {_FACTS}, amount, role, standing, status, status_by, category, category_by, confidence,
        needs_review, copy, file, row, suspected, nature_reason, supplier
    FROM {{payments}}
    WHERE needs_review OR copy > 1 OR suspected IS NOT NULL
        OR supplier IN (SELECT supplier FROM resembling) OR payment IN (
            SELECT payment FROM recorded_spot_checks UNION SELECT payment FROM recorded_suggestions
        )
),
doubtful AS (
    SELECT 'category' AS kind, if(category_by IS NULL, NULL, category) AS suggestion, {_FACTS},
        amount, NULL AS payout, confidence, 1 - coalesce(confidence, 0) AS doubt,
        coalesce(because, 'it has no category yet') AS reason
    FROM asked LEFT JOIN (SELECT payment, because FROM {{scope.predictions}}) USING (payment)
    WHERE needs_review AND {{counts}}
    UNION ALL
    SELECT 'spot-check', category, {_FACTS}, amount, NULL, confidence, 1 - confidence,
        'it passed without review, and was drawn at random to measure the error'
    FROM asked SEMI JOIN recorded_spot_checks USING (payment)
    WHERE category_by = 'model' AND {{counts}}
    UNION ALL
    SELECT 'status', action, {_FACTS}, amount, NULL, found.confidence, found.confidence, because
    FROM recorded_suggestions AS found JOIN asked USING (payment)
    WHERE status_by <> 'person' AND status = if(action = 'include', 'excluded', 'included')
    UNION ALL
    SELECT 'twin', if(status = 'twin', 'exclude', 'include'), {_FACTS}, amount, NULL, NULL, 0.5,
        'row ' || row || ' of ' || file || ' is the same as an earlier row, in every column'
    FROM asked
    WHERE copy > 1 AND role = 'orders' AND status_by <> 'person'
        AND (standing = 'twin' OR status = 'included')
    UNION ALL
    SELECT 'nature', suspected, {_FACTS}, amount, NULL, NULL, 0.5, nature_reason
    FROM asked WHERE role = 'orders' AND {IN_DOUBT}
    UNION ALL
    SELECT 'supplier', resembled, payment, id, paid_on, currency, supplier, description, amount,
        NULL, found.confidence, found.confidence, reason
    FROM asked JOIN resembling AS found USING (supplier) WHERE {{counts}}
    UNION ALL
    -- An exact repeat within a file is asked about as a twin.
    SELECT 'duplicate', 'exclude', {_FACTS}, amount, other, confidence, confidence,
        'like ' || coalesce(other_id, other) || ': ' || reason
    FROM duplicates WHERE copy = 1
    UNION ALL
    SELECT 'link', 'link', payment, id, paid_on, links.currency, payee, description,
        links.amount, payout, confidence, confidence,
        'payout ' || coalesce(payout_id, payout) || ': ' || reason
    FROM open_links AS links JOIN {{scope.rows}} ON payment = "order"
    WHERE NOT accepted AND standing = 'current'
        AND payout IN (SELECT payout FROM claimed WHERE is_spent IS NOT true)
),
keyed AS (
    SELECT doubtful.*, (kind, suggestion, currency, CASE
        -- Orders that fit in a payout together stand or fall together. Rivals are asked apart.
        WHEN payout IN (SELECT payout FROM claimed WHERE has_room) THEN payout
        WHEN kind = 'link' THEN payout || payment
        WHEN kind IN ('duplicate', 'spot-check') THEN payment
        WHEN kind = 'supplier' THEN payee
        WHEN kind = 'twin' THEN md5((id, paid_on, amount, payee, description)::VARCHAR)
        WHEN concat(payee, description) = '' THEN payment
        ELSE concat(
            if(kind = 'nature', sign(amount), NULL),
            regexp_replace(
                lower(coalesce(if(kind = 'category', supplier, NULL), payee)),
                '[^\pL\pM\pN]+', '', 'g'
            ), ' ',
            regexp_replace(lower(description), '[^\pL\pM]+', '', 'g')
        )
    END) AS likeness
    FROM doubtful LEFT JOIN suppliers USING (payee)
)
SELECT * REPLACE (md5_number(likeness::VARCHAR) AS likeness) FROM keyed
"""

_GROUPS = f"""
SELECT likeness, kind, suggestion, currency, count(*) AS payments, sum(amount) AS amount,
    left(md5(concat(hex(bit_xor(md5_number(concat(payment, ' ', payout)))), kind, suggestion)), 12)
        AS "group",
    sum(abs(amount)) AS money,
    round(sum(abs(amount) * doubt::DECIMAL(4, 3)), 2)::{MONEY} AS in_doubt,
    min(confidence) AS confidence
FROM doubts WHERE {{chosen}} GROUP BY likeness, kind, suggestion, currency
"""

MEMBER_COLUMNS = (
    *("payment", "id", "paid_on", "amount", "currency", "payee", "description"),
    *("kind", "suggestion", "payout", "confidence", "reason"),
)


class GroupGone(PdqError):
    def __init__(self, group: str) -> None:
        super().__init__(
            f"No group {group} waits for review; it may have been settled or have changed",
            remedy="`pdq review` lists the groups as they are now.",
        )


def doubts_sql(view: View, scope: Scope = WHOLE, payments: str = "payments") -> str:
    """`payments` are the scope's, already worked out."""
    links, counts = view.links(scope), view.method.counts
    return _DOUBTS.format(scope=scope, payments=payments, links=links, counts=counts)


def groups_sql(chosen: str = "true") -> str:
    return _GROUPS.format(chosen=chosen)


def define_queue(view: View) -> None:
    """Makes the tables `doubts` and `doubt_groups`, unless the view has them."""
    if not has_table(view.connection, "doubt_groups"):
        define_duplicates(view)
        view.connection.execute(f"CREATE TABLE doubts AS {doubts_sql(view)}")
        view.connection.execute(f"CREATE TABLE doubt_groups AS {groups_sql()}")


def review_queue(
    view: View,
    *,
    kind: str | None = None,
    limit: int | None = None,
    skip: int = 0,
    most: Literal["in_doubt", "money"] = "in_doubt",
) -> list[Group]:
    """Currencies cannot be compared, so each one's groups are ranked apart, and they take turns."""
    define_queue(view)
    kinds = [kind] if kind else KINDS
    of_kind = f'FROM doubt_groups LEFT JOIN gains USING ("group") WHERE kind IN {literals(kinds)}'
    order = f'ORDER BY coalesce(gain, {most}) DESC, "group"'
    enough = "" if limit is None else f"LIMIT {skip + limit}"
    used = "SELECT currency FROM doubt_groups GROUP BY ALL ORDER BY count(*) DESC, currency"
    currencies = [code for (code,) in view.connection.execute(used).fetchall()]
    define_gains(view, currencies if "category" in kinds else [])
    in_turn = f"ORDER BY place, list_position({literals(currencies)}, currency)"
    leading = (
        f"({of_kind} AND currency = {literal(code)} {order} {enough})" for code in currencies
    )
    query = f"""
        WITH shown AS MATERIALIZED (
            SELECT *, row_number() OVER (PARTITION BY currency {order}) AS place
            FROM ({" UNION ALL ".join(leading) or of_kind})
            {in_turn} LIMIT ? OFFSET ?
        ),
        largest AS (
            SELECT likeness, payee, description, reason FROM doubts SEMI JOIN shown USING (likeness)
            QUALIFY row_number() OVER (PARTITION BY likeness ORDER BY abs(amount) DESC, payment) = 1
        )
        SELECT {", ".join(map(identifier, COLUMNS))} FROM shown JOIN largest USING (likeness)
        {in_turn}
    """
    return [Group(**row) for row in records(view.connection, query, limit, skip)]


def groups_by_kind(view: View) -> dict[str, int]:
    define_queue(view)
    found = view.connection.execute("SELECT kind, count(*) FROM doubt_groups GROUP BY kind")
    return dict.fromkeys(KINDS, 0) | dict(found.fetchall())


def group_members(view: View, group: str) -> list[dict[str, Any]]:
    define_queue(view)
    query = f"""
        SELECT {", ".join(MEMBER_COLUMNS)} FROM doubts
        WHERE likeness IN (SELECT likeness FROM doubt_groups WHERE "group" = ?)
        ORDER BY paid_on, payment
    """
    if members := records(view.connection, query, group):
        return members
    raise GroupGone(group)
