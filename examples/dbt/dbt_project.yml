name: ferries
profile: ferries

vars:
  seats: 40

models:
  ferries:
    +materialized: dynamic_table
    +snowflake_warehouse: compute_wh
    staging:
      +materialized: ephemeral
