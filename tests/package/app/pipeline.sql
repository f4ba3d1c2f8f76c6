CREATE TABLE orders (amount NUMBER(10,2));
CREATE DYNAMIC TABLE revenue TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
  AS SELECT SUM(amount) AS total FROM orders;
INSERT INTO orders VALUES (12.50), (30);
SELECT SYSTEM$WAIT(2, 'MINUTES');
SELECT total FROM revenue;
