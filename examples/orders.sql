-- Orders arrive, get cleaned, and add up by day.
CREATE OR REPLACE TABLE orders (
  id INT, day DATE, amount NUMBER(8,2), status TEXT);

INSERT INTO orders VALUES
  (1, '2026-01-03', 180, 'paid'),
  (2, '2026-01-04', 310, 'Paid'),
  (3, '2026-01-04', 99, 'test');

CREATE OR REPLACE DYNAMIC TABLE clean
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT id, day, amount FROM orders
  WHERE LOWER(status) = 'paid';

CREATE OR REPLACE DYNAMIC TABLE revenue
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT day, COUNT(*) AS sales, SUM(amount) AS total
  FROM clean GROUP BY day;

-- SYSTEM$WAIT moves the simulated clock.
SELECT SYSTEM$WAIT(2, 'MINUTES');
INSERT INTO orders VALUES
  (4, '2026-01-05', 120, 'paid');
SELECT SYSTEM$WAIT(2, 'MINUTES');
SELECT * FROM revenue ORDER BY day;
