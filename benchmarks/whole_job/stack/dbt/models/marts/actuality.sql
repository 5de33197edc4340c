select
    orders.payment as order_key, orders.id as order_id,
    'payouts:' || payout_id as payout_key, payout_id,
    category, (status = 'included')::int as flag, status, status_by as cause
from {{ ref('payments') }} as orders
left join {{ source('worked', 'links') }} as links on links.order_id = orders.id
where role = 'orders'
