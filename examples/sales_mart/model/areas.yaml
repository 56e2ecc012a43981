subject_areas:
  Source:
    description: What the shop records, normalised
    entities: ["*"]
  Sales Mart:
    description: Revenue by day, product category and the customer's city at the time
    tables: [dim_*, fact_order_line]

grants:
  analysts: [Sales Mart]
