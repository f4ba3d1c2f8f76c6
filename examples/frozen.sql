-- A frozen region keeps closed days as they were
-- billed. BACKFILL FROM supplies them, although
-- their readings are long gone.
CREATE OR REPLACE TABLE readings (
  meter TEXT, day DATE, kwh INT);

INSERT INTO readings VALUES
  ('north', '2026-01-04', 14),
  ('south', '2026-01-04', 22),
  ('north', '2026-01-05', 6);

CREATE OR REPLACE TABLE billed (day DATE, kwh INT);

INSERT INTO billed VALUES
  ('2026-01-01', 41),
  ('2026-01-02', 38),
  ('2026-01-03', 44);

CREATE OR REPLACE DYNAMIC TABLE daily_usage
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
  FROZEN WHERE (day < '2026-01-04')
  BACKFILL FROM billed AS
  SELECT day, SUM(kwh) AS kwh
  FROM readings GROUP BY day;

SELECT SYSTEM$WAIT(4, 'MINUTES');
SELECT day, kwh, METADATA$IS_FROZEN
FROM daily_usage ORDER BY day;
