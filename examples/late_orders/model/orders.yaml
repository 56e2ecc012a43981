sources:
  customers:
    path: landing/customers
    columns:
      customer_id: string
      customer_name: string
      city: string
      tier: string
      changed_at: timestamp
  orders:
    path: landing/orders
    columns:
      order_id: string
      customer_id: string
      product: string
      amount: decimal(18,2)
      ordered_at: timestamp

dimensions:
  dim_customer:
    source: customers
    key: [customer_id]
    scd: 2
    effective_at: changed_at
    columns:
      customer_name:
      city:
      tier:

facts:
  fact_order:
    source: orders
    grain: [order_id]
    event_time: ordered_at
    columns:
      product:
      amount:
    lookups:
      customer_sk:
        dimension: dim_customer
        copy: [customer_name, city, tier]
        late_flag: is_late
        give_up_after: 7d
