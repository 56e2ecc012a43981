name: one transaction gives one version
runs:
  - deliver:
      customers:
        - {_op: c, _committed_at: 2026-03-01, customer_id: 7, city: Hull, delivery_notes: Top flat, credit_limit: 1000}
        - {_committed_at: 2026-03-05, customer_id: 7, city: Derbie, delivery_notes: __debezium_unavailable_value, credit_limit: 1000}
        - {_committed_at: 2026-03-05, customer_id: 7, city: Derby, delivery_notes: __debezium_unavailable_value, credit_limit: 1000}
  - deliver:
      customers:
        - {_op: d, _committed_at: 2026-03-20, customer_id: 7}
expect:
  dim_customer: |
    city,  delivery_notes, credit_limit, valid_from, valid_to
    Hull,  Top flat,       1000,         2026-03-01, 2026-03-05
    Derby, Top flat,       1000,         2026-03-05, 2026-03-20
---
name: a cancelled order loses its lines
runs:
  - deliver:
      catalogue:
        - {sku: ASM, tea: Assam breakfast, origin: India, pack_cost: 2.80}
      orders: |
        order_id, revision, placed_at,     customer_id, sku, packs, unit_price
        W-1,      1,        1772359200000, 7,           ASM, 2,     6.50
        W-2,      1,        1772359200000, 7,           ASM, 1,     6.50
  - deliver:
      orders:
        - {order_id: W-1, revision: 2, placed_at: 1772359200000, customer_id: 7}
expect:
  fact_order_line:
    - {order_id: W-2, amount: 6.50, tea_sk: {tea: Assam breakfast}, customer_sk: pending}
