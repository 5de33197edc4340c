models:
  - name: payments
    data_tests:
      - grain: {arguments: {columns: [payment]}}
  - name: spending_by_category_month
    data_tests:
      - grain: {arguments: {columns: [category, paid_month, currency]}}
      - adds_up
  - name: spending_by_payee
    data_tests:
      - grain: {arguments: {columns: [payee, currency]}}
      - adds_up
  - name: reconciliation
    data_tests:
      - grain: {arguments: {columns: [payment]}}
      - adds_up: {arguments: {payments: "1", rows: "role = 'orders'"}}
  - name: actuality
    data_tests:
      - grain: {arguments: {columns: [order_key, payout_key]}}
