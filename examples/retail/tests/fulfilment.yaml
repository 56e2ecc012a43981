description: Milestones come in any order, as do a store's formats and its region
runs:
  - deliver:
      order_events:
        - {order_id: O1, status: delivered, happened_at: 2026-03-13 16:00:00}
        - {order_id: O1, status: placed, happened_at: 2026-03-10 10:15:30, store_id: S1}
      stores:
        - {store_id: S1, store_format: flagship, region_id: W, changed_at: 2026-02-01}
    expect:
      fact_fulfilment:
        - {order_id: O1, is_delivered: true, ship_date_sk: reserved}
      dim_store:
        - {store_id: S1, previous_format: null, region_sk: pending}
  - deliver:
      order_events:
        - {order_id: O1, status: shipped, happened_at: 2026-03-11 08:00:00, carrier: rail}
      stores:
        - {store_id: S1, store_format: kiosk, region_id: W, changed_at: 2025-06-01}
      regions:
        - {region_id: W, region_name: West}
expect:
  fact_fulfilment:
    - order_id: O1
      carrier: rail
      ship_date_sk: 2026-03-11
      store_sk: {store_format: flagship, previous_format: kiosk, region_sk: W, region_name: West}
