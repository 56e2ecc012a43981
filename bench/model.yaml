sources:
  customers:
    path: landing/customers
    format: parquet
    columns: {customer_id: string, name: string, city: string, tier: string, changed_at: timestamp}
  products:
    path: landing/products
    format: parquet
    columns: {product_id: string, title: string, category: string, changed_at: timestamp}
  orders:
    path: landing/orders
    format: parquet
    columns: {order_id: bigint, ordered_at: timestamp, customer_id: string, product_id: string, quantity: int, amount: "decimal(18,2)"}

dimensions:
  dim_customer:
    source: customers
    key: [customer_id]
    scd: 2
    effective_at: changed_at
    columns: {name: , city: , tier: }
  dim_product:
    source: products
    key: [product_id]
    effective_at: changed_at
    columns: {title: , category: }

facts:
  fact_order:
    source: orders
    grain: [order_id]
    event_time: ordered_at
    columns: {quantity: {check: quantity > 0}, amount: }
    lookups:
      customer_sk: {dimension: dim_customer, copy: [name, city, tier]}
      product_sk: {dimension: dim_product}
