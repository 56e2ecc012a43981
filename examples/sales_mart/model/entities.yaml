entities:
  Customer:
    description: Someone who has bought from the shop, or may
    key: [Customer Identifier]
    attributes:
      Customer Identifier: {domain: identifier, description: The customer's number in the CRM}
      Full Name: person_name
      City: {type: string, description: Where the customer lives}
      Loyalty Tier: {type: string, description: 'Bronze, Silver or Gold'}
  Order:
    description: One purchase, by one customer
    key: [Order Identifier]
    attributes:
      Order Identifier: {domain: identifier, description: The number on the receipt}
      Order Time: {name: order_ts, type: timestamp, required: true, description: When the order was placed}
  Order Line:
    description: One product on one order
    key: [Line Number]
    attributes:
      Line Number: int
      Quantity: {type: int, description: Units bought}
      Unit Price: {domain: money, description: What one unit cost}
  Product:
    description: Something that the shop sells
    schema: silver # a table, which Starloom fills from the catalog
    source: product_catalog
    key: [Product Identifier]
    attributes:
      Product Identifier: {domain: identifier, description: The product's code in the catalog}
      Product Name: string
      Category: string

relationships:
  - {parent: Customer, verb: places, child: Order}
  - {parent: Order, verb: lists, child: Order Line, identifying: true, cardinality: one_or_more}
  - {parent: Product, verb: is sold on, child: Order Line}
  - {parent: Order, verb: contains, child: Product, through: Order Line}
