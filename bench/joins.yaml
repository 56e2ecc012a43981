sources:
  customers:
    path: landing/customers
    format: parquet
    columns: {customer_id: string, name: string, address_id: string, changed_at: timestamp}
  addresses:
    path: landing/addresses
    format: parquet
    key: [address_id]
    effective_at: changed_at
    columns: {address_id: string, street: string, city_id: int, changed_at: timestamp}
  cities:
    path: landing/cities
    format: parquet
    key: [city_id]
    columns: {city_id: int, name: string}
  orders:
    path: landing/orders
    format: parquet
    columns: {order_id: bigint, ordered_at: timestamp, customer_id: string, amount: "decimal(18,2)"}

dimensions:
  dim_customer:
    source: customers
    key: [customer_id]
    scd: 2
    effective_at: changed_at
    joins:
      address: {source: addresses}
      city: {source: cities, key: [address.city_id]}
    columns: {name: , street: {from: address.street}, city: {from: city.name}}

facts:
  fact_order:
    source: orders
    grain: [order_id]
    event_time: ordered_at
    columns: {amount: }
    lookups:
      customer_sk: {dimension: dim_customer, copy: [street]}
  fact_shipment:
    source: orders
    grain: [order_id]
    event_time: ordered_at
    joins:
      address: {source: addresses, key: [customer_id]}
    columns: {amount: , street: {from: address.street}}
