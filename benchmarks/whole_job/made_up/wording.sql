-- The rows as people type them, in pdq's field names and with spending positive.
CREATE MACRO money(cents) AS (cents::DECIMAL(16, 0) * 0.01)::DECIMAL(18, 2);
CREATE MACRO contract_number(contract) AS 'C' || (20000 + contract * 3);
CREATE MACRO mistyped(text, share, n, salt) AS if(draw(n, salt) < share,
    slipped(text, 2 + below(length(text) - 2, n, salt + 1), n, salt + 2), text);
CREATE MACRO transaction_id(n) AS 'T' || lpad(hex((n::HUGEINT * 25214903917 % (1::BIGINT << 44))::BIGINT), 11, '0');

CREATE TABLE ledger AS
WITH worded AS (
    SELECT orders.*, payees.name, short_name, currency,
        -- One in twenty is booked to a category beside the one that its words suggest.
        if(draw(item, 70) < 0.05, neighbour(category, item, 71), category) AS booked,
        draw(item, 72) < 0.025 AS is_not_spending,
        mistyped(CASE
            WHEN is_not_spending THEN favourite(getvariable('not_spending'), item, 73)
            WHEN draw(item, 72) < 0.2 THEN favourite(getvariable('vague_goods'), item, 73)
            WHEN draw(item, 72) < 0.35
                THEN favourite(goods, item, 73) || ' and ' || pick(goods, item, 74)
            ELSE favourite(goods, item, 73)
        END, 0.06, n, 75) AS bought,
        CASE WHEN draw(item, 78) < 0.45 THEN favourite(getvariable('places'), item, 79) END AS place,
        CASE WHEN draw(n, 80) < 0.92 THEN
            if(is_credit, pick(['Credit note ', 'CN ', 'refund '], n, 81),
                pick(['Invoice ', 'Inv ', 'inv. ', 'Inv no ', 'ref ', '#', '', ''], n, 81))
            || if(draw(n, 82) < 0.25, typed_number(invoice, n, 83), invoice)
        END AS reference,
        CASE
            WHEN contract IS NOT NULL
                THEN strftime(day, '%b %Y') || ' contract ' || contract_number(contract)
            WHEN draw(n, 86) < 0.25 THEN 'PO ' || (400000 + below(600000, n, 87))
            WHEN draw(n, 86) < 0.35 THEN 'w/e ' || strftime(day - 5, '%d.%m.%y')
        END AS aside,
        CASE below(3, n, 88)
            WHEN 0 THEN concat_ws(' ', reference, bought, place, aside)
            WHEN 1 THEN concat_ws(', ', capitalised(bought), place, reference, aside)
            ELSE concat_ws(' - ', place, bought, aside, reference)
        END AS typed
    FROM orders JOIN payees USING (payee) JOIN categories USING (category)
)
SELECT id, day AS paid_on, money(cents) AS amount, currency,
    CASE
        WHEN draw(n, 89) < 0.04 THEN short_name
        WHEN draw(n, 89) < 0.06 THEN upper(worded.name)
        ELSE mistyped(worded.name, 0.01, n, 90)
    END AS payee,
    trim(CASE below(10, n, 93) WHEN 0 THEN upper(typed) WHEN 1 THEN lower(typed) ELSE typed END[:80])
        AS description,
    pick(getvariable('cost_centres'), item, 94) AS cost_centre,
    categories.name AS category, dealing
FROM worded JOIN categories ON categories.category = booked
ORDER BY id;
DROP TABLE orders;

CREATE TABLE statement AS
WITH worded AS (
    SELECT payouts.*, name_at_bank, paid_in,
        if(lines > 1 OR draw(payee, 100) < 0.7, pick(['FPS', 'BACS', 'TRF', 'PAYMENT'], payee, 101),
            NULL) AS channel,
        concat_ws(' ',
            if(cents < 0, 'REFUND', channel),
            CASE WHEN draw(payee, 102) < 0.2 THEN 'ACC ' || customer_number END,
            CASE WHEN invoices IS NOT NULL THEN pick(['', '', 'INV ', 'REF '], n, 103) END
                || if(lines > 1, replace(invoices, ' ', pick([' ', ', ', '; '], n, 104)), invoices),
            CASE WHEN draw(contract, 105) < 0.7 THEN contract_number(contract) END,
            CASE WHEN parts > 1 AND draw(n, 106) < 0.5
                THEN if(part = parts - 1, 'BALANCE', pick(['PART', 'ON ACCOUNT'], n, 107)) END,
            CASE WHEN draw(n, 108) < 0.2 THEN 'RUN ' || strftime(day, '%y%m%d') END
        ) AS typed
    FROM payouts JOIN payees USING (payee)
)
SELECT transaction_id(n) AS id, day AS paid_on, money(cents) AS amount, paid_in AS currency,
    CASE WHEN draw(n, 109) < 0.97 THEN name_at_bank END AS payee,
    nullif(trim(typed[:if(channel IS NULL, 18, if(draw(n, 110) < 0.3, 35, 140))]), '') AS description,
    dealing
FROM worded
ORDER BY paid_on, id;
DROP TABLE payouts;
