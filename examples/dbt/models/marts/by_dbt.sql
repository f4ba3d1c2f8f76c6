{# No scheduler: only dbt run refreshes it. #}
{{ config(scheduler='DISABLE') }}

select island, count(*) as trips,
  {{ fullness('passengers') }} as percent_full
from {{ ref('trips') }}
group by island
