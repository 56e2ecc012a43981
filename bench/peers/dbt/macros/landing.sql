{# An environment variable, unlike --vars, leaves partial parsing on. #}
{% macro today() %}DATE '{{ env_var("DELIVERED") }}'{% endmacro %}

{% macro landed(feed) %}read_parquet('landing/{{ feed }}/*/*.parquet', hive_partitioning = true){% endmacro %}

{# Moves the loaded orders of today's customers to the version that now holds. On DuckDB 2.0 an UPDATE of text takes minutes. #}
{% macro relink(customers) %}
  create or replace temp table moved as
  select f.* replace (c.customer_sk as customer_sk, c.name as name, c.city as city, c.tier as tier), f.rowid as place
  from {{ this }} as f, {{ customers }} as c
  where c.rebuilt = {{ today() }} and c.customer_id = f.customer_id and c.customer_sk <> f.customer_sk
    and f.ordered_at >= c.valid_from and f.ordered_at < c.valid_to
    and f.ordered_at >= (select min(changed_at) from {{ landed('customers') }} where delivered = {{ today() }});
  delete from {{ this }} where rowid in (select place from moved);
  insert into {{ this }} select * exclude (place) from moved
{% endmacro %}

{# Times start-up alone. #}
{% macro idle() %}{% do run_query('select 1') %}{% endmacro %}
