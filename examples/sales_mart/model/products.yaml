sources:
  product_catalog:
    path: ${landing}/products
    format: jsonl
    entity: Product
  products:
    entity: Product # the silver table

dimensions:
  dim_product:
    description: One row per product, with its latest values
    source: products
    key: [product_id]
    scd: 1
    columns:
      product_name:
      category:
