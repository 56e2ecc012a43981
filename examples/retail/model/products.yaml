sources:
  categories:
    path: ${landing}/categories
    columns: {category_id: string, category_name: string, parent_id: string}
  products:
    path: ${landing}/products
    columns: {product_id: string, product_name: string, category_id: string, brand_id: string}
  brands:
    path: ${landing}/brands
    key: [brand_id]
    columns: {brand_id: string, brand_name: string}
  suppliers:
    path: ${landing}/suppliers
    columns: {supplier_id: string, supplier_name: string}
  product_suppliers:
    path: ${landing}/product_suppliers
    key: [product_id, supplier_id]
    columns: {product_id: string, supplier_id: string, share: int}
  promotions:
    path: ${landing}/promotions
    columns: {promotion_id: string, promotion_name: string}

dimensions:
  dim_category:
    description: One row per category, at any level
    source: categories
    key: [category_id]
    columns: {category_name: , parent_id: }
  dim_product:
    description: One row per product
    source: products
    key: [product_id]
    joins: {brands: }
    columns: {product_name: , category_id: , brand_name: {from: brands.brand_name}}
  dim_supplier:
    description: One row per supplier
    source: suppliers
    key: [supplier_id]
    columns: {supplier_name: }
  dim_promotion:
    description: One row per promotion, as it was first announced
    source: promotions
    key: [promotion_id]
    scd: 0
    columns: {promotion_name: }
    reserved_members: {Not applicable: -2}

facts:
  bridge_category:
    description: Each category with itself and every category above it
    hierarchy: {dimension: dim_category, parent: parent_id}
  bridge_product_supplier:
    description: The suppliers of a product, and the share of each
    source: product_suppliers
    grain: [product_id, supplier_id]
    weight: {per: [product_id], by: share}
    lookups:
      product_sk: {dimension: dim_product}
      supplier_sk: {dimension: dim_supplier}
