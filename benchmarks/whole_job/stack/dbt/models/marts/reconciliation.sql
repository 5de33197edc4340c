with settlements as (
    select
        orders.payment,
        count(*) as payouts,
        sum(sign(payouts.amount) * least(abs(orders.amount), abs(payouts.amount))) as settled
    from {{ source('worked', 'links') }} as links
    join {{ ref('payments') }} as orders on orders.id = links.order_id and orders.role = 'orders'
    join {{ ref('payments') }} as payouts on payouts.id = links.payout_id and payouts.role = 'payouts'
    group by all
)

select
    payment, role, id, paid_on, payee, currency, amount,
    case
        when role = 'payouts' then 'no order'
        when settled is null then 'unpaid'
        when settled = amount then 'settled'
        when abs(settled) < abs(amount) then 'part-paid'
        when abs(settled) >= 1.5 * abs(amount) then 'paid twice'
        else 'overpaid'
    end as state,
    coalesce(payouts, 0) as payouts,
    coalesce(settled, 0) as settled,
    case when role = 'orders' then amount - coalesce(settled, 0) end as outstanding,
    date '{{ run_started_at.date() }}' - paid_on as age_days
from {{ ref('payments') }} as payments
left join settlements using (payment)
anti join {{ source('worked', 'links') }} as links on 'payouts:' || links.payout_id = payment
where status = 'included'
