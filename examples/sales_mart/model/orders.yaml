sources:
  order_lines:
    path: ${landing}/order_lines
    entity: Order Line
    columns:
      order_ts: timestamp
      customer_id: identifier

facts:
  fact_order_line:
    description: One row per line of an order
    source: order_lines
    grain: [order_id, line_number]
    event_time: order_ts
    cluster_by: [order_date]
    columns:
      order_date:
        type: date
        sql: cast(order_ts as date)
      quantity:
        check: quantity > 0
      net_amount:
        domain: money
        sql: quantity * unit_price
    lookups:
      customer_sk:
        dimension: dim_customer
      product_sk:
        dimension: dim_product
