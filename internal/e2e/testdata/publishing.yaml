# A model with every kind of relationship, and text that means something to HTML, Mermaid, DBML, Jinja and spreadsheets.
x-markup: &markup |-
  </title></script><img src=x onerror="document.title='run'"> <b>bold</b> & 'it''s' \ `a` %%{init: 1}%% direction LR
  {{ env_var('X') }} {% if %} ~a~ #35; '''

standards:
  glossary: {Identifier: id, Number: "no"}
  exempt: [at]
domains:
  money: {type: "decimal(18,2)", description: *markup, check: value >= 0}
  email: {type: string, tags: [pii]}

entities:
  Customer:
    description: *markup
    schema: silver
    key: [Customer Identifier]
    attributes:
      Customer Identifier: string
      Email: email
      City: {type: string, description: "=HYPERLINK(A1)"}
      Changed At: timestamp
  Passport:
    attributes: {Passport Number: {type: string, required: true}}
  Order:
    key: [Order Number]
    attributes: {Order Number: int}
  Order Line:
    key: [Line Number]
    attributes: {Line Number: int, Price: money}
  Product:
    key: [Product Identifier]
    attributes: {Product Identifier: string, 'Größe "cm"': {name: größe, type: int}, PK: int}
  'The "R&D" <b>lab':
    name: lab
relationships:
  - {parent: Customer, verb: places, child: Order}
  - {parent: Customer, verb: holds, child: Passport, identifying: true, cardinality: zero_or_one}
  - {parent: Customer, verb: refers, child: Customer, optional: true, role: Referring}
  - {parent: Order, verb: lists, child: Order Line, identifying: true, cardinality: one_or_more}
  - {parent: Product, verb: is sold on, child: Order Line}
  - {parent: Order, verb: contains, child: Product, through: Order Line}
  - {parent: 'The "R&D" <b>lab', verb: <b>"tests", child: Product, cardinality: many_to_many}

sources:
  customers: {entity: Customer}
  orders:
    path: landing/${env.LANDING_TOKEN}
    columns: {order_no: int, at: timestamp, customer_id: string, payer_id: string, store_id: string, quantity: int, price: money}

dimensions:
  dim_customer:
    description: *markup
    source: customers
    key: [customer_id]
    scd: 2
    effective_at: changed_at
    columns:
      email:
      city:
  dim_store:
    table: other.stores
    key: [store_id]
    columns:
      store_id: {type: string, from: code}

facts:
  fact_order:
    description: Signed with ${env.LANDING_TOKEN}
    source: orders
    grain: [order_no]
    event_time: at
    columns:
      net: {domain: money, sql: quantity * price}
      gross: {domain: money, sql: "net + length('${env.LANDING_TOKEN}')"}
    lookups:
      customer_sk: {dimension: dim_customer, copy: {buyer_email: email}}
      payer_sk: {dimension: dim_customer, key: [payer_id]}
      store_sk: {dimension: dim_store}

subject_areas:
  Selling: {entities: [Order, Order Line, Product]}
  ../Gold <b>: {description: *markup, tables: [dim_*, fact_order]}
grants:
  analysts: [fact_order]
