sources:
  orders:
    path: ${landing}/orders
    key: [order_id]
    sequence: revision
    columns:
      {order_id: string, revision: int, ordered_at: timestamp, customer_id: string, store_id: string, payment: string, is_gift: boolean}
  order_lines:
    path: ${landing}/order_lines
    key: [order_id, line]
    columns: {order_id: string, line: int, product_id: string, promotion_id: string, quantity: int, unit_price: "decimal(18,2)"}
  sales:
    query: |
      select l.order_id, l.line, l.product_id, l.promotion_id, l.quantity, l.unit_price,
        o.ordered_at, o.customer_id, o.store_id, o.payment, o.is_gift
      from order_lines l join orders o on o.order_id = l.order_id
    columns:
      {order_id: string, line: int, product_id: string, promotion_id: string, quantity: int, unit_price: "decimal(18,2)",
       ordered_at: timestamp, customer_id: string, store_id: string, payment: string, is_gift: boolean}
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
    source: sales
    grain: [order_id, line]
    event_time: ordered_at
    columns:
      quantity:
      unit_price: {additive: none}
      amount: {type: "decimal(18,2)", sql: quantity * unit_price}
    lookups:
      order_date_sk: {dimension: dim_date}
      order_time_sk: {dimension: dim_time}
      customer_sk: {dimension: dim_customer}
      profile_sk: {dimension: dim_profile}
      store_sk: {dimension: dim_store, copy: [region_name]}
      product_sk: {dimension: dim_product}
      promotion_sk: {dimension: dim_promotion, reserved: {Not applicable: promotion_id is null}}
      order_flags_sk: {dimension: dim_order_flags}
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
