select
    payment, role, id, paid_on, amount, currency, payee, description,
    coalesce(ruled.category, rule_category, predictions.category) as category,
    status,
    coalesce('rule:' || rule, 'default') as status_by,
    case
        when ruled.category is not null then 'source'
        when rule_category is not null then 'rule'
        when predictions.category is not null then 'model'
    end as category_by,
    confidence,
    coalesce(confidence < 0.8, false) as needs_review
from {{ source('worked', 'ruled') }} as ruled
left join {{ source('worked', 'predictions') }} as predictions using (payment)
