# yaml-language-server: $schema=../.schemas/scenario.schema.json
# `starloom test` plays this in memory; `--shuffle` tries other orders too.
description: An order waits for its customer, and then links to the version of its own time
runs:
  - deliver:
      orders:
        - {order_id: 1001, ordered_at: 2026-03-10, customer_id: C1, amount: 120}
    expect:
      fact_order:
        - {order_id: 1001, customer_sk: pending}

  - deliver:
      customers: |
        customer_id, city,   changed_at
        C1,          Lisbon, 2026-01-01
        C1,          Porto,  2026-04-01
    expect:
      fact_order:
        - {order_id: 1001, amount: 120.00, customer_sk: {customer_id: C1, city: Lisbon}}
