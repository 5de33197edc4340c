select
    category, date_trunc('month', paid_on)::date as paid_month, currency,
    count(*) as payments, sum(amount) as amount
from {{ ref('int_included_orders') }}
group by all
