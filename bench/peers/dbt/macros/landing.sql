{# An environment variable, unlike --vars, leaves partial parsing on. #}
{% macro today() %}DATE '{{ env_var("DELIVERED") }}'{% endmacro %}

{% macro landed(feed) %}read_parquet('landing/{{ feed }}/*/*.parquet', hive_partitioning = true){% endmacro %}

{# Moves the loaded orders of today's customers to the version that now holds. #}
{% macro relink(customers) %}
  update {{ this }} as f set customer_sk = c.customer_sk, name = c.name, city = c.city, tier = c.tier
  from {{ customers }} as c
  where c.rebuilt = {{ today() }} and c.customer_id = f.customer_id and c.customer_sk <> f.customer_sk
    and f.ordered_at >= c.valid_from and f.ordered_at < c.valid_to
    and f.ordered_at >= (select min(changed_at) from {{ landed('customers') }} where delivered = {{ today() }})
{% endmacro %}

{# Times start-up alone. #}
{% macro idle() %}{% do run_query('select 1') %}{% endmacro %}
