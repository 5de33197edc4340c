select * from {{ ref('payments') }} where role = 'orders' and status = 'included'
