sources:
  regions:
    path: ${landing}/regions
    columns: {region_id: string, region_name: string}
  stores:
    path: ${landing}/stores
    columns: {store_id: string, store_format: string, region_id: string, changed_at: date}

dimensions:
  dim_region:
    description: One row per sales region
    source: regions
    key: [region_id]
    columns: {region_name: }
  dim_store:
    description: One row per store, with the format that it had before
    source: stores
    key: [store_id]
    scd: 3
    effective_at: changed_at
    columns:
      store_format:
      previous_format: {previous: store_format}
    lookups:
      region_sk: {dimension: dim_region, copy: [region_name]} # an outrigger
