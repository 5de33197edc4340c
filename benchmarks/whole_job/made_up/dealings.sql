-- A dealing is one to six orders to a payee, and the none to three payouts that settle them.
-- Dealings start three months before the files do and are paid after they end, as in real books.
CREATE MACRO working_day(day) AS day + CASE isodow(day) WHEN 6 THEN 2 WHEN 7 THEN 1 ELSE 0 END;
CREATE MACRO in_period(day) AS day BETWEEN getvariable('first_day') AND getvariable('last_day');
CREATE MACRO any_payee(n, salt) AS floor(pow(draw(n, salt), 3) * getvariable('payees'))::BIGINT;
CREATE MACRO period_days() AS getvariable('last_day') - getvariable('first_day') + 1;
CREATE MACRO ordered_on(dealing, day, line) AS
    if(line = 0, day, working_day(day - (2 + below(18, dealing * 8 + line, 30))::INT));
CREATE MACRO settled_on(dealing, day, terms_days, part) AS working_day(day + floor(
    terms_days * exp(0.4 * bell(dealing, 31))
    + if(draw(dealing, 32) < 0.05, 70 * draw(dealing, 33), 0)
    + part * (7 + 28 * draw(dealing, 34)))::INT);

-- Of each run of 27 numbers, either all are the months of one contract or each stands alone.
CREATE TABLE possible_dealings AS
WITH drawn AS (
    SELECT n AS dealing,
        CASE WHEN draw(n // 27, 35) < 0.12 THEN n // 27 END AS contract,
        coalesce(contract * 27, n) AS subject,
        any_payee(subject, 36) AS payee,
        (getvariable('first_day') - INTERVAL 3 MONTH)::DATE AS opening,
        working_day(if(contract IS NULL,
            opening + below(getvariable('last_day') - opening + 1, n, 37)::INT,
            (opening + to_months((n % 27)::INT))::DATE + below(26, subject, 37)::INT)) AS day,
        if(contract IS NULL AND draw(n, 38) < 0.06, pick([2, 2, 2, 3, 3, 4, 5, 6], n, 39), 1)
            AS lines,
        CASE
            WHEN draw(n, 40) < 0.04 THEN 0
            WHEN draw(n, 40) < 0.09 AND lines = 1 AND contract IS NULL THEN pick([2, 2, 3], n, 41)
            ELSE 1
        END AS parts
    FROM range(getvariable('payments') * 2 // 3) AS numbers(n)
)
SELECT drawn.* EXCLUDE (opening),
    len([1 FOR line IN range(lines) IF in_period(ordered_on(dealing, day, line))])
    + len([1 FOR part IN range(parts) IF in_period(settled_on(dealing, day, terms_days, part))])
        AS rows_in_period
FROM drawn JOIN payees USING (payee)
WHERE day <= getvariable('last_day');

-- These fill 97% of the rows; payouts with no order make up the exact number.
CREATE TABLE dealings AS
SELECT * EXCLUDE (rows_in_period) FROM possible_dealings
QUALIFY sum(rows_in_period) OVER (ORDER BY dealing ROWS UNBOUNDED PRECEDING)
    <= 0.97 * getvariable('payments')
UNION ALL
SELECT n, NULL, n, any_payee(n, 36), getvariable('further_day'), 1, 0
FROM range(getvariable('payments'), getvariable('payments') + getvariable('day_rows')) AS numbers(n);
DROP TABLE possible_dealings;

CREATE MACRO invoice_number(prefix, padded_to, serial, day) AS
    if(prefix = 'year', year(day) || '/', prefix)
    || lpad(serial::VARCHAR, greatest(padded_to, length(serial::VARCHAR))::INT, '0');

CREATE TABLE orders AS
WITH lined AS (
    SELECT *, unnest(range(lines)) AS line FROM dealings
), drawn AS (
    SELECT dealing * 8 + line AS n, subject * 8 + line AS item, dealing, contract, payee,
        ordered_on(dealing, day, line) AS ordered,
        CASE
            WHEN draw(item, 42) < 0.74 THEN main_category
            WHEN draw(item, 42) < 0.93 THEN second_category
            ELSE any_category(item, 43)
        END AS category,
        contract IS NULL AND parts < 2 AND draw(dealing * 8 + line, 44) < 0.015 AS is_credit
    FROM lined JOIN payees USING (payee)
), priced AS (
    SELECT drawn.*, usual_amount * dearness * exp(bell(item, 45)) AS price,
        CASE
            WHEN contract IS NULL AND draw(item, 46) < 0.1 THEN list_price_cents
            WHEN draw(item, 46) < 0.25 THEN ceil(price / 50)::BIGINT * 5000
            ELSE round(price * 100)::BIGINT + 100
        END AS full_cents,
        first_serial + below(serial_step, n, 47)
            + serial_step * row_number() OVER (PARTITION BY payee ORDER BY ordered, n) AS serial,
        prefix, padded_to
    FROM drawn JOIN payees USING (payee) JOIN categories USING (category)
)
SELECT n, item, dealing, contract, payee, ordered AS day, category, is_credit,
    if(is_credit, -(full_cents // 4), full_cents) AS cents,
    invoice_number(prefix, padded_to, serial, ordered) AS invoice,
    'V' || (30000000 + row_number() OVER (ORDER BY ordered, bits(n, 48), n)) AS id
FROM priced;

CREATE MACRO slipped(text, place, n, salt) AS CASE below(3, n, salt)
    WHEN 0 THEN text[:place - 1] || text[place + 1:]
    WHEN 1 THEN text[:place - 1] || text[place + 1] || text[place] || text[place + 2:]
    ELSE text[:place] || text[place:]
END;
CREATE MACRO respelt(invoice, n, salt) AS CASE below(10, n, salt)
    WHEN 0 THEN translate(invoice, '-/', '')
    WHEN 1 THEN translate(invoice, '-/', '  ')
    WHEN 2 THEN regexp_extract(invoice, '\d+$')
    WHEN 3 THEN regexp_extract(invoice, '[1-9]\d*$')
    ELSE invoice
END;
CREATE MACRO typed_number(invoice, n, salt) AS if(draw(n, salt) < 0.03,
    slipped(invoice, length(invoice) - 1 - below(2, n, salt + 1), n, salt + 2),
    respelt(invoice, n, salt + 1));

CREATE TABLE due_payouts AS
WITH owed AS (
    SELECT dealing, sum(cents)::BIGINT AS owed,
        string_agg(typed_number(invoice, n, 50), ' ' ORDER BY n) FILTER (draw(n, 53) < 0.97)
            AS invoices
    FROM orders GROUP BY dealing
), parted AS (
    SELECT *, unnest(range(parts)) AS part,
        if(parts = 2, owed * pick([50, 50, 30, 25, 10 + below(80, dealing, 54)], dealing, 55) // 100,
            owed // 3) AS instalment
    FROM dealings JOIN owed USING (dealing)
)
SELECT dealing * 8 + part AS n, dealing, contract, payee, part, parts, lines,
    if(draw(dealing * 8 + part, 56) < if(contract IS NULL, 0.85, 0.4), invoices, NULL) AS invoices,
    settled_on(dealing, day, terms_days, part) AS day,
    round(if(paid_in = currency, 1, 0.84 + 0.03 * draw(dealing, 57)) * CASE
        WHEN part < parts - 1 THEN instalment
        WHEN parts > 1 THEN owed - instalment * part
        WHEN owed > 0 AND draw(dealing, 58) < 0.02 THEN owed + pick([150, 500, 1500], dealing, 59)
        WHEN owed > 0 AND draw(dealing, 58) < 0.04 THEN owed * 0.98  -- a prompt-payment discount
        ELSE owed
    END)::BIGINT AS cents
FROM parted JOIN payees USING (payee);

CREATE TABLE payouts AS
FROM due_payouts WHERE in_period(day)
UNION ALL (
    SELECT * REPLACE (getvariable('further_day') AS day)
    FROM (FROM due_payouts WHERE day > getvariable('last_day')
        ORDER BY day, n LIMIT getvariable('day_rows') * 94 // 100)
);
DROP TABLE due_payouts;
DELETE FROM orders WHERE day < getvariable('first_day');

SET VARIABLE strays = getvariable('payments')
    - (SELECT count(*) FROM orders WHERE in_period(day))
    - (SELECT count(*) FROM payouts WHERE in_period(day));
SET VARIABLE further_strays = getvariable('day_rows')
    - (SELECT count(*) FROM payouts WHERE NOT in_period(day));
INSERT INTO payouts BY NAME
WITH drawn AS (
    SELECT (2 * getvariable('payments') + getvariable('day_rows') + stray) * 8 AS n,
        any_payee(n, 60) AS payee,
        if(stray < getvariable('strays'),
            least(working_day(getvariable('first_day') + below(period_days(), n, 61)::INT),
                getvariable('last_day')),
            getvariable('further_day')) AS day
    FROM range(getvariable('strays') + getvariable('further_strays')) AS numbers(stray)
)
SELECT n, payee, day, 0 AS part, 1 AS parts, 1 AS lines,
    CASE WHEN draw(n, 62) < 0.6
        THEN invoice_number(prefix, padded_to, 1 + below(first_serial, n, 63), day) END AS invoices,
    if(draw(n, 64) < 0.1, list_price_cents, round(list_price_cents * exp(bell(n, 65)))::BIGINT + 100)
        AS cents
FROM drawn JOIN payees USING (payee);
