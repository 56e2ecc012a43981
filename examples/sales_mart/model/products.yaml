sources:
  products:
    path: ${landing}/products
    format: jsonl
    columns:
      product_id: string
      product_name: string
      category: string

dimensions:
  dim_product:
    description: One row per product, with its latest values
    source: products
    key: [product_id]
    scd: 1
    columns:
      product_name:
      category:
