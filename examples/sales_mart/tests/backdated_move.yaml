description: A move that is reported late takes the later order with it, and a new name reaches every version
runs:
  - deliver:
      product_catalog:
        - {product_id: P1, product_name: Kettle, category: Home}
      customers:
        - {customer_id: C1, full_name: Asha Nair, city: Pune, changed_at: 2025-01-01}
      order_lines: |
        order_id, line_number, order_ts,   customer_id, product_id, quantity, unit_price
        O1,       1,           2025-02-10, C1,          P1,         2,        10.25
        O2,       1,           2025-03-05, C1,          P1,         1,        50

  - deliver:
      customers:
        - {customer_id: C1, full_name: Asha Menon, city: Mumbai, changed_at: 2025-03-01}

expect:
  dim_customer: |
    customer_id, full_name,  city,   valid_from, valid_to
    C1,          Asha Menon, Pune,   2025-01-01, 2025-03-01
    C1,          Asha Menon, Mumbai, 2025-03-01, 9999-12-31
  fact_order_line:
    - {order_id: O1, net_amount: 20.5, product_sk: P1, customer_sk: {customer_id: C1, city: Pune}}
    - {order_id: O2, net_amount: 50, product_sk: P1, customer_sk: {customer_id: C1, city: Mumbai}}
