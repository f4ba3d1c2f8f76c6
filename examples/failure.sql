-- One bad row stops a pipeline: readers keep the
-- last good version while the lag climbs. Five
-- failures in a row suspend the table.
CREATE OR REPLACE TABLE uploads (id INT, size TEXT);

INSERT INTO uploads VALUES (1, '120'), (2, '64');

CREATE OR REPLACE DYNAMIC TABLE parsed
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT id, size::INT AS size FROM uploads;

CREATE OR REPLACE DYNAMIC TABLE disk_use
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT COUNT(*) AS files, SUM(size) AS size
  FROM parsed;

SELECT SYSTEM$WAIT(2, 'MINUTES');
INSERT INTO uploads VALUES (3, 'huge');
SELECT SYSTEM$WAIT(2, 'MINUTES');
SELECT * FROM disk_use;
