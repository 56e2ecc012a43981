sources:
  # The shop's PostgreSQL table, as Debezium sends it without schemas.
  customers:
    path: landing/customers
    format: json
    envelope: debezium
    columns:
      customer_id: int
      city: string
      delivery_notes: string # long, so an update that leaves it alone sends it as unavailable
      joined_on: date
      credit_limit: {type: "decimal(10,2)", format: base64(2)}

  # The checkout sends the whole order again whenever it changes.
  orders:
    path: landing/orders
    format: json
    explode: lines
    columns:
      order_id: string
      revision: int
      placed_at: {type: timestamp, format: epoch_ms}
      customer_id: {type: int, from: buyer.id}
      sku: {type: string, from: lines.sku}
      packs: {type: int, from: lines.packs}
      unit_price: {type: "decimal(10,2)", from: lines.price.amount}

  # The buyers' workbook has a title above its table and a total below.
  catalogue:
    path: landing/catalogue/*.xlsx
    sheet: Teas
    footer_rows: 1
    columns:
      sku: string
      tea: string
      origin: {type: string, from: Grown in}
      pack_cost: decimal(10,2)

dimensions:
  dim_customer:
    source: customers
    key: [customer_id]
    scd: 2
    columns: {city: , delivery_notes: , joined_on: , credit_limit: }
  dim_tea:
    source: catalogue
    key: [sku]
    sequence: _path
    columns: {tea: , origin: , pack_cost: }

facts:
  fact_order_line:
    source: orders
    grain: [order_id, sku]
    replace_by: [order_id]
    sequence: revision
    event_time: placed_at
    columns:
      packs: {check: packs > 0}
      amount: {type: "decimal(12,2)", sql: packs * unit_price}
    lookups:
      customer_sk: {dimension: dim_customer, copy: [city]}
      tea_sk: {dimension: dim_tea}
