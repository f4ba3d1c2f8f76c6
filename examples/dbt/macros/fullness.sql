{% macro fullness(passengers) -%}
  round(100 * avg({{ passengers }}) / {{ var('seats') }})
{%- endmacro %}
