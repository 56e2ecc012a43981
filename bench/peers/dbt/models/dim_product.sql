{{ config(incremental_strategy='delete+insert', unique_key='product_id') }}

select (hash(product_id) >> 1)::bigint as product_sk, product_id, title, category
from {{ landed('products') }}
where delivered = {{ today() }}
