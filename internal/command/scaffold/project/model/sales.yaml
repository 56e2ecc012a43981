# yaml-language-server: $schema=../.schemas/model.schema.json
sources:
  customers:
    path: ${landing}/customers
    columns:
      customer_id: string
      name: string
      city: string
      changed_at: timestamp
  orders:
    path: ${landing}/orders
    columns:
      order_id: string
      ordered_at: timestamp
      customer_id: string
      amount: decimal(18,2)

dimensions:
  dim_customer:
    source: customers
    key: [customer_id]
    scd: 2                     # keep every version
    effective_at: changed_at
    columns:
      name: {scd: 1}           # a correction applies to all versions
      city:

facts:
  fact_order:
    source: orders
    grain: [order_id]
    event_time: ordered_at
    columns:
      amount: {check: amount >= 0}
    lookups:
      customer_sk:             # the version that was valid at ordered_at
        dimension: dim_customer
        copy: [city]
