description: An address that comes late, and then a backdated change to it, each move the sales that they concern
runs:
  - deliver:
      customers: |
        customer_id, address_id, channel, spend, newsletter, changed_at
        C1,          A1,         web,     200,   true,       2026-01-05
      cities: |
        city_id, city_name
        PNQ,     Pune
        BOM,     Mumbai
      orders: |
        order_id, revision, ordered_at, customer_id
        O1,       1,        2026-02-10, C1
        O2,       1,        2026-03-10, C1
      order_lines: |
        order_id, line, quantity, unit_price
        O1,       1,    1,        40.00
        O2,       1,    1,        25.00
    expect:
      fact_sale:
        - {order_id: O1, customer_sk: {customer_id: C1, city: null}}
        - {order_id: O2, customer_sk: {customer_id: C1, city: null}}
  - deliver:
      addresses:
        - {address_id: A1, street: 1 Hill Road, city_id: PNQ, changed_at: 2026-01-20}
  - deliver:
      addresses:
        - {address_id: A1, street: 2 Sea Face, city_id: BOM, changed_at: 2026-03-01}
expect:
  dim_customer:
    - {customer_id: C1, city: Pune, valid_from: 2026-01-05, valid_to: 2026-03-01}
    - {customer_id: C1, city: Mumbai, valid_from: 2026-03-01, is_current: true}
  fact_sale:
    - {order_id: O1, customer_sk: {city: Pune}}
    - {order_id: O2, customer_sk: {city: Mumbai}}
