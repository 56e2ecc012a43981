# Few tables and columns, with many features, to keep the golden plans short.
sources:
  customers:
    path: customers
    columns: {customer: string, city: string, changed_at: timestamp, op: string}
  stores:
    table: erp.stores
    columns: {store: int, region: string, listed_on: date}
  orders:
    path: s3://lake/orders
    format: parquet
    key: [order_id]
    columns: {order_id: int, customer: string, store: int, ordered_at: timestamp}
  lines:
    path: lines
    key: [order_id, line]
    bad_rows: quarantine
    columns: {order_id: int, line: int, cents: int}
  sales:
    query: select * from lines join orders using (order_id)
    columns: {order_id: int, line: int, cents: int, customer: string, store: int, ordered_at: timestamp}

dimensions:
  dim_customer:
    source: customers
    key: [customer]
    scd: 2
    effective_at: changed_at
    deleted_when: op = 'D'
    columns:
      city: {tags: [pii]}
  dim_store:
    source: stores
    key: [store]
    scd: 1
    feed: snapshots
    snapshot_at: listed_on
    reserved_members: {Online: -2}
    columns:
      region:

facts:
  fact_sale:
    source: sales
    grain: [order_id, line]
    event_time: ordered_at
    columns:
      amount: {type: "decimal(18,2)", sql: cents / 100, check: amount >= 0}
    lookups:
      customer_sk: {dimension: dim_customer, copy: [city], late_flag: is_late, give_up_after: 7d}
      store_sk: {dimension: dim_store, missing: infer, reserved: {Online: store = 0}}
