{# Snowflake keeps it fresh between runs. #}
{{ config(target_lag='1 minute') }}

select island, count(*) as trips,
  {{ fullness('passengers') }} as percent_full
from {{ ref('trips') }}
group by island
