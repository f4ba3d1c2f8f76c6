select island, passengers
from {{ source('harbour', 'crossings') }}
join {{ ref('routes') }} on route = code
