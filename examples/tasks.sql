-- The same totals, kept in two ways.
CREATE OR REPLACE TABLE payments (
  id INT, payer TEXT, amount INT);

-- 1. By hand: a table, a stream, and a task whose
-- MERGE must undo deletes and updates too.
CREATE OR REPLACE TABLE merged (
  payer TEXT, total INT);

CREATE OR REPLACE STREAM unmerged ON TABLE payments;

CREATE OR REPLACE TASK merge_payments
  WAREHOUSE = compute_wh SCHEDULE = '30 SECONDS'
  WHEN SYSTEM$STREAM_HAS_DATA('unmerged') AS
  MERGE INTO merged USING (
    SELECT payer, SUM(
      IFF(METADATA$ACTION = 'INSERT', 1, -1) * amount
    ) AS delta
    FROM unmerged GROUP BY payer) d
  ON merged.payer = d.payer
  WHEN MATCHED THEN UPDATE SET total = total + delta
  WHEN NOT MATCHED THEN
    INSERT (payer, total) VALUES (d.payer, delta);

ALTER TASK merge_payments RESUME;

-- 2. As a dynamic table: only the query.
CREATE OR REPLACE DYNAMIC TABLE totals
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT payer, SUM(amount) AS total
  FROM payments GROUP BY payer;

INSERT INTO payments VALUES
  (1, 'heron', 40), (2, 'otter', 25);
SELECT SYSTEM$WAIT(2, 'MINUTES');
INSERT INTO payments VALUES (3, 'heron', 10);
SELECT SYSTEM$WAIT(2, 'MINUTES');

SELECT payer, m.total AS by_task, t.total AS by_dt
FROM merged m FULL JOIN totals t USING (payer)
ORDER BY payer;
