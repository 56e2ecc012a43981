sources:
  customers:
    path: ${landing}/customers
    columns:
      customer_id: string
      full_name: {type: string, tags: [pii]}
      address_id: string
      channel: string
      spend: int
      newsletter: boolean
      changed_at: timestamp
  addresses:
    path: ${landing}/addresses
    key: [address_id]
    effective_at: changed_at # every change is kept
    columns: {address_id: string, street: {type: string, tags: [pii]}, city_id: string, changed_at: timestamp}
  cities:
    path: ${landing}/cities
    key: [city_id]
    columns: {city_id: string, city_name: string}

dimensions:
  dim_customer:
    description: One row per version of a customer
    source: customers
    key: [customer_id]
    scd: 7 # versions, a durable key, and the view dim_customer_current
    effective_at: changed_at
    joins:
      address: {source: addresses}
      city: {source: cities, key: [address.city_id]}
    columns:
      full_name: {scd: 1}
      first_channel: {from: channel, scd: 0}
      street: {from: address.street}
      city: {from: city.city_name}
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
