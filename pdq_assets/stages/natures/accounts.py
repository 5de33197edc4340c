"""The project's own accounts: a source, or each account that a source's statements are of."""

from pdq_assets.history.adopted import adopted_contracts
from pdq_assets.history.deliveries import deliveries, other_headers
from pdq_assets.history.journal import digest
from pdq_assets.project.folder import Project
from pdq_assets.project.headers import header_key
from pdq_assets.readers.words import header_words
from pdq_assets.readers.words.headers import LIKELY, any_mentions, rank
from pdq_assets.stages.natures.vocabulary import CARD, CARD_BILL, folded, says
from pdq_resources.sql import Connection, literals

# Tells a row's account, in a join with `sources`. A ledger's `account` is a code in its chart.
ACCOUNT = "if(is_statement, coalesce(own_account, account, part, ''), '')"
# Past this many, a source's `account` is no account of the firm's.
MOST_ACCOUNTS = 200


def define_accounts(connection: Connection, project: Project) -> str:
    """Makes `sources`, and `accounts` with the numbers and names by which a text may point to each.

    Gives a digest of them.
    """
    known, sources = deliveries(project), []
    for name, adopted in adopted_contracts(project).items():
        contract = adopted.contract
        others = other_headers(file for file in known if file.source == name and file.in_force)
        headers = [*others, *contract.columns.get("account", ())]
        cards = [header for header in headers if any_mentions(header_words.CARD, [header])]
        is_statement = contract.kind == "statement"
        types = [header for header in others if rank("kind", header) >= LIKELY]
        keys = (list(map(header_key, some)) for some in (cards, types))
        sources.append((name, is_statement, contract.sign > 0, *keys))
    connection.execute("""
        CREATE TABLE contracted (
            source VARCHAR, has_income BOOLEAN, counts_debt BOOLEAN, card_columns VARCHAR[],
            type_columns VARCHAR[]
        )
    """)
    connection.executemany("INSERT INTO contracted VALUES (?, ?, ?, ?, ?)", sources)
    connection.execute(f"""
        CREATE TABLE sources AS
        SELECT source, card_columns, type_columns,
            {says(f"{CARD}, *card, {CARD_BILL}", folded("source"))} OR len(card_columns) > 0
                OR (has_income AND counts_debt) AS is_card,
            has_income OR is_card AS is_statement
        FROM contracted
    """)
    statements = connection.execute("SELECT source FROM sources WHERE is_statement").fetchall()
    connection.execute(rf"""
        CREATE TABLE accounts AS
        WITH given AS (
            SELECT DISTINCT source, {ACCOUNT} AS account,
                concat_ws(';', own_account, account,
                    array_to_string([other[key] FOR key IN card_columns], ';')) AS written
            FROM recorded_rows JOIN sources USING (source)
            WHERE source IN {literals(name for (name,) in statements)} AND standing = 'current'
        ),
        listed AS (
            FROM given QUALIFY count(*) OVER (PARTITION BY source) <= {MOST_ACCOUNTS}
            UNION SELECT source, '', '' FROM sources
        ),
        gathered AS (
            SELECT source, account, concat_ws(';', source, string_agg(written, ';')) AS written
            FROM listed GROUP BY source, account
        )
        SELECT hash(source, account) AS holder, source, account,
            list_sort(list_distinct(
                regexp_extract_all(regexp_replace(written, '[ .-]', '', 'g'), '\d{{4,}}')
            )) AS numbers,
            list_sort(list_distinct(regexp_extract_all(
                {folded("concat_ws(' ', source, if(account ~ '^[A-Z]{2}[0-9]', '', account))")},
                '\pL{{3,}}'
            ))) AS names
        FROM gathered
    """)
    found = "FROM accounts JOIN sources USING (source) ORDER BY source, account"
    return digest(connection.execute(found).fetchall())
