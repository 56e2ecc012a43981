-- A snapshot cannot splice in a backdated change, so each delivered customer's history is rebuilt.
{{ config(incremental_strategy='delete+insert', unique_key='customer_id') }}

with changes as (
  select * from {{ landed('customers') }}
  {% if is_incremental() %}
  where customer_id in (select customer_id from {{ landed('customers') }} where delivered = {{ today() }})
  {% endif %}
  qualify (name, city, tier) is distinct from lag((name, city, tier)) over (partition by customer_id order by changed_at)
)

select
  (hash(customer_id, changed_at, name, city, tier) >> 1)::bigint as customer_sk, customer_id, name, city, tier,
  changed_at as valid_from,
  lead(changed_at, 1, timestamp '9999-12-31') over (partition by customer_id order by changed_at) as valid_to,
  {{ today() }} as rebuilt
from changes
