description: Lines wait for their header, and the highest revision of a header corrects them
runs:
  - deliver:
      order_lines: |
        order_id, line, product_id, promotion_id, quantity, unit_price
        O1,       1,    P1,         ,             2,        40.00
    expect:
      fact_sale: []
  - deliver:
      orders:
        - {order_id: O1, revision: 2, ordered_at: 2026-03-10 10:15:30, customer_id: C1, store_id: S1, payment: card, is_gift: true}
    expect:
      fact_sale:
        - {order_id: O1, amount: 80, customer_sk: pending, promotion_sk: reserved, order_date_sk: 2026-03-10}
  - deliver:
      orders:
        - {order_id: O1, revision: 1, ordered_at: 2026-03-10 10:15:30, customer_id: C9, store_id: S1, payment: cash, is_gift: false}
      customers: |
        customer_id, address_id, channel, spend, newsletter, changed_at
        C1,          A1,         web,     200,   true,       2026-01-05
        C1,          A2,         store,   1500,  true,       2026-04-01
      addresses: |
        address_id, city_id, changed_at
        A1,         PNQ,     2026-01-05
        A2,         BOM,     2026-04-01
      cities: |
        city_id, city_name
        PNQ,     Pune
        BOM,     Mumbai
expect:
  fact_sale:
    - order_id: O1
      customer_sk: {customer_id: C1, city: Pune, current_city: Mumbai, first_channel: web}
      profile_sk: {spend_band: low, newsletter: true}
      order_flags_sk: {payment: card, is_gift: true}
      order_time_sk: {time_label: "10:15:00"}
