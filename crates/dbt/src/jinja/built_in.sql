{# The macros that need no project: how dbt names things, and the cross-database helpers as they
   come out on Snowflake. #}

{% macro dbt.generate_database_name(custom=none, node=none) %}{{ custom or target.database }}{% endmacro %}
{% macro dbt.generate_alias_name(custom=none, node=none) %}{{ custom or node.name }}{% endmacro %}
{% macro dbt.generate_schema_name(custom=none, node=none) -%}
  {{ [target.schema, custom] | select | join("_") }}
{%- endmacro %}
{% macro dbt.generate_schema_name_for_env(custom=none, node=none) -%}
  {{ (target.name == "prod" and custom) or target.schema }}
{%- endmacro %}

{% macro dbt.current_timestamp() %}convert_timezone('UTC', current_timestamp()){% endmacro %}
{% macro dbt.date_trunc(datepart, date) %}date_trunc('{{ datepart }}', {{ date }}){% endmacro %}
{% macro dbt.dateadd(datepart, interval, from_date_or_timestamp) -%}
  dateadd({{ datepart }}, {{ interval }}, {{ from_date_or_timestamp }})
{%- endmacro %}
{% macro dbt.datediff(first_date, second_date, datepart) -%}
  datediff({{ datepart }}, {{ first_date }}, {{ second_date }})
{%- endmacro %}
{% macro dbt.concat(fields) %}{{ fields | join(" || ") }}{% endmacro %}
{% macro dbt.hash(field) %}md5(cast({{ field }} as text)){% endmacro %}
{% macro dbt.cast(field, type) %}cast({{ field }} as {{ type }}){% endmacro %}
{% macro dbt.string_literal(value) %}'{{ value }}'{% endmacro %}

{% macro dbt.type_string() %}text{% endmacro %}
{% macro dbt.type_int() %}integer{% endmacro %}
{% macro dbt.type_bigint() %}bigint{% endmacro %}
{% macro dbt.type_float() %}float{% endmacro %}
{% macro dbt.type_numeric() %}numeric(28, 6){% endmacro %}
{% macro dbt.type_boolean() %}boolean{% endmacro %}
{% macro dbt.type_timestamp() %}timestamp{% endmacro %}

{% macro dbt_utils.safe_divide(numerator, denominator) -%}
  ({{ numerator }}) / nullif(({{ denominator }}), 0)
{%- endmacro %}
{% macro dbt_utils.generate_surrogate_key(field_list) -%}
  md5({% for field in field_list -%}
    coalesce(cast({{ field }} as text), '_dbt_utils_surrogate_key_null_'){{ "" if loop.last else " || '-' || " }}
  {%- endfor %})
{%- endmacro %}
