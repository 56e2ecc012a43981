sources:
  orders:
    path: ${landing}/orders
    key: [order_id]
    sequence: revision
    columns:
      {order_id: string, revision: int, ordered_at: timestamp, customer_id: string, store_id: string, payment: string, is_gift: boolean}
  order_lines:
    path: ${landing}/order_lines
    columns: {order_id: string, line: int, product_id: string, promotion_id: string, quantity: int, unit_price: "decimal(18,2)"}
  order_events:
    path: ${landing}/order_events
    key: [order_id, status]
    columns: {order_id: string, status: string, happened_at: timestamp, store_id: string, carrier: string}

dimensions:
  dim_order_flags:
    description: The combinations of payment and gift wrapping
    source: orders
    junk: true
    key: [payment, is_gift]

facts:
  fact_sale:
    description: One row per line of an order
    source: order_lines
    grain: [order_id, line]
    joins:
      orders: {missing: wait} # a line means little without its header
    event_time: orders.ordered_at
    columns:
      quantity:
      unit_price: {additive: none}
      amount: {type: "decimal(18,2)", sql: quantity * unit_price}
    lookups:
      order_date_sk: {dimension: dim_date}
      order_time_sk: {dimension: dim_time}
      customer_sk: {dimension: dim_customer, key: [orders.customer_id]}
      profile_sk: {dimension: dim_profile, key: [orders.customer_id]}
      store_sk: {dimension: dim_store, key: [orders.store_id], copy: [region_name]}
      product_sk: {dimension: dim_product}
      promotion_sk: {dimension: dim_promotion, reserved: {Not applicable: promotion_id is null}}
      order_flags_sk: {dimension: dim_order_flags, key: [orders.payment, orders.is_gift]}
  fact_fulfilment:
    description: One row per order, filled in as it moves
    source: order_events
    grain: [order_id]
    milestone_at: happened_at
    milestones:
      placed_at: status = 'placed'
      shipped_at: status = 'shipped'
      delivered_at: status = 'delivered'
    columns:
      carrier:
      is_delivered: {type: boolean, sql: delivered_at is not null}
    lookups:
      order_date_sk: {dimension: dim_date, key: [placed_at]}
      ship_date_sk: {dimension: dim_date, key: [shipped_at], reserved: {Not yet: shipped_at is null}}
      store_sk: {dimension: dim_store}
