description: A late supplier reweights its product, and a late parent joins two branches
runs:
  - deliver:
      product_suppliers:
        - {product_id: P1, supplier_id: V1, share: 3}
      categories: |
        category_id, parent_id
        HOME,
        KETTLES,     KITCHEN
    expect:
      bridge_product_supplier:
        - {supplier_id: V1, weight: 1}
      bridge_category:
        contains:
          - {ancestor_category_id: KITCHEN, descendant_sk: KETTLES, ancestor_sk: pending}
  - deliver:
      product_suppliers:
        - {product_id: P1, supplier_id: V2, share: 1}
      categories:
        - {category_id: KITCHEN, parent_id: HOME}
expect:
  bridge_product_supplier:
    - {supplier_id: V1, weight: 0.75}
    - {supplier_id: V2, weight: 0.25}
  bridge_category: |
    ancestor_sk, descendant_sk, depth, is_root, is_leaf
    HOME,        HOME,          0,     true,    false
    HOME,        KITCHEN,       1,     true,    false
    HOME,        KETTLES,       2,     true,    true
    KITCHEN,     KITCHEN,       0,     false,   false
    KITCHEN,     KETTLES,       1,     false,   true
    KETTLES,     KETTLES,       0,     false,   true
