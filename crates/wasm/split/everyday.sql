-- Common SQL, beyond that of the examples and lessons. See everyday.js.
SELECT 1;
SELECT 1 + 1 AS two, 'hello' AS greeting, 2.5 * 4 - 1 / 3, TRUE, NULL, CURRENT_TIMESTAMP(), CURRENT_DATE();

CREATE TABLE customers (id INTEGER PRIMARY KEY, name VARCHAR(40) NOT NULL, segment STRING, active BOOLEAN);
CREATE TABLE IF NOT EXISTS orders (
  id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL, amount DECIMAL(10, 2), weight FLOAT,
  status VARCHAR DEFAULT 'new', day DATE, placed_at TIMESTAMP);

-- Enough rows for trees to split and for sorts to merge.
INSERT INTO customers
  SELECT n, 'Customer ' || n, 's' || CAST(n % 8 AS VARCHAR), n % 5 <> 0
  FROM (SELECT SEQ4() + 1 AS n FROM TABLE(GENERATOR(ROWCOUNT => 300)));
INSERT INTO orders
  SELECT n, (n * 7919) % 300 + 1, (n * 104729) % 9999 * 0.01, n / 7,
    CASE WHEN n % 4 = 0 THEN 'open' ELSE 'paid' END, DATEADD(day, -(n % 30), '2026-01-05'::DATE), CURRENT_TIMESTAMP()
  FROM (SELECT SEQ4() + 1 AS n FROM TABLE(GENERATOR(ROWCOUNT => 3000)));

CREATE DYNAMIC TABLE by_segment TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh REFRESH_MODE = INCREMENTAL AS
  SELECT c.segment, o.day, COUNT(*) AS orders, SUM(o.amount) AS total
  FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.status = 'paid' GROUP BY c.segment, o.day;
CREATE DYNAMIC TABLE newest TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT * FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY customer_id ORDER BY day DESC, id DESC) = 1;
CREATE DYNAMIC TABLE per_customer TARGET_LAG = '2 minutes' WAREHOUSE = compute_wh AS
  SELECT c.name, COUNT(o.id) AS orders, MIN(o.day) AS first_day, MAX(o.amount) AS largest, AVG(o.amount) AS usual
  FROM customers c LEFT JOIN orders o ON o.customer_id = c.id GROUP BY ALL;

INSERT INTO orders (id, customer_id, amount, weight, day, placed_at) VALUES
  (3001, 1, 12.50, 0.4, '2026-01-05', '2026-01-05 09:30:00'), (3002, 2, NULL, 1, CURRENT_DATE(), NULL);
UPDATE orders SET amount = amount + 1.25, status = 'paid' WHERE id IN (1, 2, 3, 4, 500, 1500, 2500);
UPDATE customers SET segment = 'moved' WHERE id = 7;
DELETE FROM orders WHERE id BETWEEN 10 AND 200 OR amount IS NULL;
ALTER DYNAMIC TABLE by_segment REFRESH;
ALTER DYNAMIC TABLE newest SET TARGET_LAG = '5 minutes';
SELECT SYSTEM$WAIT(15, 'MINUTES');

SELECT COUNT(*), COUNT(DISTINCT customer_id), SUM(weight), ROUND(AVG(amount), 2) FROM orders;
SELECT * FROM orders ORDER BY amount DESC, id LIMIT 10;
SELECT DISTINCT status FROM orders WHERE NOT status LIKE 'x%' AND day >= '2026-01-01' ORDER BY 1;
SELECT UPPER(name), LENGTH(name), COALESCE(segment, 'none'), IFF(active, 1, 0) FROM customers WHERE id < 5;
WITH totals AS (SELECT customer_id, SUM(amount) AS total FROM orders GROUP BY 1 HAVING SUM(amount) > 100)
  SELECT name, total FROM totals JOIN customers ON id = customer_id ORDER BY total DESC;
SELECT id FROM customers WHERE id IN (SELECT customer_id FROM orders) UNION ALL SELECT 0;
SHOW DYNAMIC TABLES;

CREATE TABLE copied AS SELECT * FROM newest;
DROP TABLE copied;
