sources:
  stock:
    path: ${landing}/stock
    columns: {counted_on: date, store_id: string, product_id: string, on_hand: int}
  displays:
    path: ${landing}/displays
    columns: {shown_on: date, store_id: string, product_id: string, promotion_id: string}

facts:
  fact_stock:
    description: What each store held at the end of each day
    source: stock
    kind: periodic_snapshot
    grain: [counted_on, store_id, product_id]
    replace_by: [counted_on, store_id] # a recount replaces the store's day
    columns:
      on_hand: {additive: semi, description: Units on the shelf}
    lookups:
      date_sk: {dimension: dim_date, key: [counted_on]}
      store_sk: {dimension: dim_store}
      product_sk: {dimension: dim_product}
  fact_display:
    description: Which product was on promotion where, whether or not it sold
    source: displays
    kind: factless
    grain: [shown_on, store_id, product_id]
    lookups:
      date_sk: {dimension: dim_date, key: [shown_on]}
      store_sk: {dimension: dim_store}
      product_sk: {dimension: dim_product}
      promotion_sk: {dimension: dim_promotion}
