-- Replacing the day's delivery makes a rerun safe, and costs less than a merge on the grain.
{{ config(incremental_strategy='append', pre_hook=[
  "{% if is_incremental() %} delete from {{ this }} where delivered = {{ today() }} {% endif %}",
  "{% if is_incremental() %} {{ relink(ref('dim_customer')) }} {% endif %}",
]) }}

select o.*, coalesce(c.customer_sk, -1) as customer_sk, c.name, c.city, c.tier, coalesce(p.product_sk, -1) as product_sk
from {{ landed('orders') }} as o
left join {{ ref('dim_customer') }} as c on c.customer_id = o.customer_id and o.ordered_at >= c.valid_from and o.ordered_at < c.valid_to
left join {{ ref('dim_product') }} as p on p.product_id = o.product_id
where o.delivered = {{ today() }}
