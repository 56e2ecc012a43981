sources:
  customers:
    path: ${landing}/customers
    entity: Customer
    columns:
      loyalty_tier: {optional: true} # older files lack it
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
      loyalty_tier:
    unknown_member:
      full_name: Unknown Customer
