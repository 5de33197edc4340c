{% test adds_up(model, payments='payments', rows='true') %}
select currency
from (
    select currency, {{ payments }} as payments, amount from {{ model }} where {{ rows }}
    union all
    select currency, -1, -amount from {{ source('worked', 'ruled') }}
    where role = 'orders' and status = 'included'
)
group by currency
having sum(payments) <> 0 or sum(amount) <> 0
{% endtest %}
