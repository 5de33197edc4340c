"""The table `entries`: the rows that may be paired, with what their text gives away."""

from pdq_assets.model.numbers import long_numbers_sql
from pdq_assets.project.headers import header_key
from pdq_assets.readers.formats.references import END_TO_END_ID, IS_RETURN
from pdq_assets.readers.words.months import MONTHS
from pdq_assets.stages.natures import vocabulary as words
from pdq_assets.stages.natures.accounts import ACCOUNT
from pdq_assets.stages.natures.vocabulary import folded, pattern, says
from pdq_resources.sql import Connection, count

LONGEST_TEXT = 500  # characters read of a payee or a description

# The entries that no detector has settled.
OPEN = "(FROM entries ANTI JOIN found USING (row_id))"

# A type of entry such as "Credit card" says how something was paid, so it is not read for these.
_CARD_CLUES = {"says_card": words.CARD, "says_card_bill": words.CARD_BILL}
_RARE_CLUES = {
    "says_own": words.OWN,
    "says_transfer": words.TRANSFER,
    "says_exchange": words.EXCHANGE,
    "says_repayment": words.REPAYMENT,
    "says_purchase": words.PURCHASE,
    "says_refund": words.REFUND,
    "says_bounced": words.BOUNCED,
    "says_purpose": words.PURPOSE,
}
_COMMON_CLUES = {
    "says_payment": words.PAYMENT,
    "says_billed": words.BILLED,
    "says_company": words.COMPANY,
}
# One search for all of these spares most texts a search for each.
_NOTABLE = ",".join([*_CARD_CLUES.values(), *_RARE_CLUES.values()])
# Some banks' only text is a "Reference", which is read as the row's id.
_DESCRIPTION = r"coalesce(description, if(id ~ '(^| )\pL{3,}( |$)', id, ''))"
# Such as "Transfer to account 12345678", though no file may say whose number that is.
_ROUTED = rf"""{pattern(words.TRANSFER)} || {pattern(words.TO_OR_FROM)}
    || '(?:' || {pattern(f"{words.ACCOUNTS}, xx*")} || ')* \d{{4,}} '"""


def define_entries(connection: Connection) -> int:
    """Has all of the statements' rows; of the ledgers', the credits and the debits equal to one.

    A row that its file marks as a transfer is among them, so that it can find its other leg. So is
    a ledger's row with no payee, since that is how a cash book has a transfer.
    `party` is the words that may name the other party: a row without any names no outsider.
    In `text`, each long number is 0000, so that many rows share one reading; see `numbers`.
    """
    clues = ", ".join(
        f"if({may_say}, {says(listing, text)}, false) AS {name}"
        for may_say, text, listings in (
            ("is_notable", "text", _CARD_CLUES),
            ("is_notable", "typed_text", _RARE_CLUES),
            ("true", "typed_text", _COMMON_CLUES),
        )
        for name, listing in listings.items()
    )
    names = connection.execute("SELECT DISTINCT unnest(names) FROM accounts").fetchall()
    months = (month for month in MONTHS if len(month) > 2)
    no_name = pattern(",".join([words.NO_NAME, *months, *(name for (name,) in names)]))
    connection.execute(rf"""
        CREATE VIEW moved AS
        FROM nearby JOIN sources USING (source)
        ANTI JOIN (FROM found WHERE nature IS DISTINCT FROM 'transfer') USING (row_id)
        WHERE standing = 'current' AND amount <> 0;

        CREATE TABLE chosen AS
        SELECT * EXCLUDE (written), regexp_replace(written, '\d{{4,}}', '0000', 'g') AS wording,
            {long_numbers_sql("written")} AS numbers
        FROM (
            SELECT row_id, source, role, delivery, paid_on, currency, abs(amount) AS size,
                amount < 0 AS is_credit, is_statement, is_card, money_in, counterparty_account,
                hash(source, {ACCOUNT}) AS holder,
                if(payee IS NULL, NULL, hash(lower(payee))) AS payee_key,
                mark IS NOT DISTINCT FROM 'transfer' AS is_marked,
                concat(left(payee, {LONGEST_TEXT}), ' ', left({_DESCRIPTION}, {LONGEST_TEXT}))
                    AS written,
                coalesce(array_to_string([other[key] FOR key IN type_columns], ' '), '') AS type,
                other['{header_key(END_TO_END_ID)}'] AS end_to_end,
                other['{header_key(IS_RETURN)}'] IS NOT NULL AS is_return
            FROM moved WHERE is_statement OR amount < 0 OR payee IS NULL
                OR amount IN (SELECT -amount FROM moved WHERE amount < 0)
        );

        CREATE TABLE entries AS
        WITH texts AS (
            SELECT *, {folded("wording")} AS text, text || {folded("type")} AS typed_text,
                {says(_NOTABLE, "typed_text")} AS is_notable
            FROM (SELECT DISTINCT wording, type FROM chosen)
        ),
        read AS (
            SELECT wording, type, text, {clues}, says_billed OR says_purpose AS says_trade,
                regexp_matches(text, {_ROUTED}) AS is_routed,
                regexp_extract_all(regexp_replace(text, {no_name}, ' ', 'g'), '\pL{{2,}}') AS party
            FROM texts
        )
        SELECT * EXCLUDE (wording, type) FROM chosen JOIN read USING (wording, type);
        DROP TABLE chosen
    """)
    return count(connection, "entries")
