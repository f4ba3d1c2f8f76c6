-- Bronze holds trips as they land, silver cleans
-- them, and gold answers questions. Only gold has
-- a target lag: it sets the pace for the rest.
CREATE OR REPLACE TABLE bronze_trips (
  id INT, dock TEXT, minutes TEXT);

CREATE OR REPLACE TABLE bronze_docks (
  code TEXT, district TEXT);

INSERT INTO bronze_docks VALUES
  ('A', 'Harbour'), ('B', 'Harbour'),
  ('C', 'Old Town'), ('D', 'University');

-- 240 trips, of which every 20th has no length.
INSERT INTO bronze_trips
SELECT n, SUBSTR('abcd', n % 4 + 1, 1),
  IFF(n % 20 = 0, 'n/a', (n % 37 + 3)::TEXT)
FROM (SELECT ROW_NUMBER() OVER (ORDER BY SEQ4()) n
      FROM TABLE(GENERATOR(ROWCOUNT => 240)));

CREATE OR REPLACE DYNAMIC TABLE silver_trips
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT id, district,
    TRY_TO_NUMBER(minutes) AS minutes
  FROM bronze_trips
  JOIN bronze_docks ON UPPER(dock) = code
  WHERE TRY_TO_NUMBER(minutes) IS NOT NULL;

CREATE OR REPLACE DYNAMIC TABLE gold_long_trips
  TARGET_LAG = '5 minutes' WAREHOUSE = compute_wh AS
  SELECT id, district, minutes FROM silver_trips
  WHERE minutes >= 39;

CREATE OR REPLACE DYNAMIC TABLE gold_districts
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT district, COUNT(*) AS trips,
    SUM(minutes) AS minutes
  FROM silver_trips GROUP BY district;

-- A task stands in for the outside world.
CREATE OR REPLACE SEQUENCE trip_ids START = 1000;
CREATE OR REPLACE TASK riders
  SCHEDULE = '3 MINUTES' AS
  INSERT INTO bronze_trips
  SELECT trip_ids.NEXTVAL, 'c', '18';

ALTER TASK riders RESUME;

SELECT SYSTEM$WAIT(8, 'MINUTES');
SELECT * FROM gold_districts ORDER BY district;
