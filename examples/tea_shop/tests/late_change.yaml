description: A file of events comes late. Its notes flow into the later change, and the orders follow the move.
runs:
  - now: 2026-03-11
    deliver:
      customers/0001.jsonl: ../landing/customers/0001.jsonl
      customers/0003.jsonl: ../landing/customers/0003.jsonl
      orders/2026-03-06.json: ../landing/orders/2026-03-06.json
      orders/2026-03-07.json: ../landing/orders/2026-03-07.json
      catalogue: ../landing/catalogue/2026-03.xlsx
    expect:
      fact_order_line: |
        order_id, tea_sk, customer_sk, city,  amount
        W-101,    ASM,    2,           Bath,  13.00
        W-101,    SEN,    2,           Bath,  9.25
        W-102,    DAR,    1,           Leeds, 23.50
        W-103,    SEN,    pending,     ,      37.00
  - deliver:
      customers: ../later/0002.jsonl
expect:
  dim_customer: |
    customer_id, city,  delivery_notes,             credit_limit, valid_from,       valid_to
    1,           Leeds, "Side door, past the bins", 250,          2026-03-01 06:00, 2026-03-04 09:30
    1,           York,  Ring twice,                 250,          2026-03-04 09:30, 2026-03-09 11:00
    1,           York,  Ring twice,                 400,          2026-03-09 11:00, 9999-12-31
    2,           Bath,  Leave with the porter,      100,          2026-03-01 06:00, 2026-03-10 16:45
    3,           Truro, ,                           50,           2026-03-05 14:10, 9999-12-31
  fact_order_line: |
    order_id, tea_sk, city
    W-101,    ASM,    Bath
    W-101,    SEN,    Bath
    W-102,    DAR,    York
    W-103,    SEN,    Truro
