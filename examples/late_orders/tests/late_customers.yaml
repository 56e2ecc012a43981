name: customer comes late
runs:
  - now: 2026-06-01
    deliver:
      customers: ../landing/customers/1-known.csv
      orders: |
        order_id, customer_id, amount, ordered_at
        O1,       C101,        850,    2026-05-31 09:15:00
        O2,       C777,        320,    2026-05-31 09:25:00
    warns: late_pct is 50
    expect:
      fact_order: |
        order_id, customer_sk, city,   is_late
        O1,       C101,        Mumbai, false
        O2,       pending,     ,       true

  - deliver:
      customers: ../later/2-ravi.csv
    expect:
      fact_order: |
        order_id, customer_sk, city,   is_late
        O1,       C101,        Mumbai, false
        O2,       C777,        Jaipur, false
      fact_order.pending: []
---
name: customer never comes
runs:
  - now: 2026-06-01
    deliver:
      orders:
        - {order_id: O3, customer_id: C888, amount: 280, ordered_at: 2026-05-31}
  - now: 2026-06-08
    warns: gave up on 1
expect:
  fact_order:
    - {order_id: O3, customer_sk: unknown, is_late: false}
  fact_order.given_up:
    - {order_id: O3, customer_id: C888}
