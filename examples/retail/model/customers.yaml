sources:
  customers:
    path: ${landing}/customers
    columns:
      customer_id: string
      full_name: {type: string, tags: [pii]}
      city: string
      channel: string
      spend: int
      newsletter: boolean
      changed_at: timestamp

dimensions:
  dim_customer:
    description: One row per version of a customer
    source: customers
    key: [customer_id]
    scd: 7 # versions, a durable key, and the view dim_customer_current
    effective_at: changed_at
    columns:
      full_name: {scd: 1}
      first_channel: {from: channel, scd: 0}
      city:
      current_city: {current: city} # type 6
  dim_profile:
    description: The attributes of a customer that change often, in bands
    source: customers
    scd: 4
    describes: [customer_id]
    effective_at: changed_at
    key: [spend_band, newsletter]
    columns:
      spend_band: {type: string, sql: "case when spend >= 1000 then 'high' else 'low' end"}
