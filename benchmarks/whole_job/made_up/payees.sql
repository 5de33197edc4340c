-- Every draw is a hash of the seed, a row's number and a salt, so threads cannot change the result.
CREATE MACRO bits(n, salt) AS hash(hash(n::BIGINT * 256 + salt) // 2 + getvariable('seed')::UBIGINT);
CREATE MACRO draw(n, salt) AS ((bits(n, salt) >> 11)::DOUBLE + 0.5) / 9007199254740992;
CREATE MACRO below(top, n, salt) AS floor(draw(n, salt) * top)::BIGINT;
CREATE MACRO pick(choices, n, salt) AS choices[1 + below(len(choices), n, salt)];
CREATE MACRO favourite(choices, n, salt) AS
    choices[1 + floor(pow(draw(n, salt), 1.6) * len(choices))::BIGINT];
CREATE MACRO bell(n, salt) AS sqrt(-2 * ln(draw(n, salt))) * cos(2 * pi() * draw(n, salt + 128));
CREATE MACRO capitalised(word) AS upper(word[1]) || word[2:];
CREATE MACRO made_up_name(n, salt) AS capitalised(
    pick(getvariable('syllables'), n, salt) || pick(getvariable('syllables'), n, salt + 1)
    || if(draw(n, salt + 2) < 0.6, pick(getvariable('syllables'), n, salt + 3), ''));
CREATE MACRO any_category(n, salt) AS
    (floor(pow(draw(n, salt), 1.5) * getvariable('categories'))::BIGINT * 13)
    % getvariable('categories');
CREATE MACRO neighbour(category, n, salt) AS
    (category + getvariable('categories') + pick([-2, -1, -1, 1, 1, 2], n, salt))
    % getvariable('categories');

CREATE TABLE payees AS
WITH drawn AS (
    SELECT n AS payee, any_category(n, 1) AS main_category, made_up_name(n, 2) AS stem,
        if(draw(n, 6) < 0.07 AND n > 10, 'EUR', 'GBP') AS currency
    FROM range(getvariable('payees')) AS numbers(n)
), named AS (
    SELECT drawn.*, usual_amount,
        stem || ' ' || if(draw(payee, 7) < 0.55, pick(trades, payee, 8),
            pick(getvariable('any_trade'), payee, 8)) AS short_name,
        short_name || if(currency = 'EUR', pick([' GmbH', ' B.V.', ' SARL'], payee, 9),
            pick([' Ltd', ' Ltd', ' Limited', ' plc', ' LLP', ''], payee, 9)) AS name
    FROM drawn JOIN categories ON category = main_category
)
SELECT payee, name, short_name, currency, main_category,
    if(draw(payee, 10) < 0.6, neighbour(main_category, payee, 11), any_category(payee, 11))
        AS second_category,
    CASE
        WHEN draw(payee, 12) < 0.04 THEN upper(made_up_name(payee, 13)) || ' FINANCE'  -- a factor
        WHEN draw(payee, 12) < 0.45 THEN upper(strip_accents(name))[:18].trim()
        WHEN draw(payee, 12) < 0.65 THEN upper(strip_accents(short_name))
        ELSE upper(name).replace('LIMITED', 'LTD')
    END AS name_at_bank,
    if(draw(payee, 17) < 0.15, 'GBP', currency) AS paid_in,
    pick(['INV-', 'INV-', 'INV', 'SI', '', '', 'year', upper(stem[:2]) || '/'], payee, 18) AS prefix,
    pick([0, 0, 6, 7], payee, 19) AS padded_to,
    floor(pow(10, 2.3 + 3.9 * draw(payee, 20)))::BIGINT AS first_serial,
    pick([1, 3, 10, 40], payee, 21) AS serial_step,
    10000 + below(990000, payee, 22) AS customer_number,
    pick([3, 7, 14, 14, 30, 30, 30, 45], payee, 23) AS terms_days,
    exp(0.5 * bell(payee, 24)) AS dearness,
    round(usual_amount * exp(0.7 * bell(payee, 25)) * 100)::BIGINT + 100 AS list_price_cents
FROM named
ORDER BY payee;
