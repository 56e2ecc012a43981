sources:
  customers:
    path: ${landing}/customers
    columns:
      customer_id: string
      full_name: string
      city: string
      changed_at: timestamp

dimensions:
  dim_customer:
    description: One row per version of a customer
    source: customers
    key: [customer_id]
    surrogate_key: customer_sk
    scd: 2
    effective_at: changed_at
    columns:
      full_name:
        scd: 1
      city:
    unknown_member:
      full_name: Unknown Customer
