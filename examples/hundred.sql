-- A chain of 15 shops, in 100 tables: 4 sources, a
-- price list, 6 tables a shop, 3 regions and 2
-- reports. A task rings up sales as time passes.
CREATE OR REPLACE TABLE products (
  item TEXT, cents INT);
CREATE OR REPLACE TABLE deliveries (
  shop INT, item TEXT, qty INT);
CREATE OR REPLACE TABLE sales LIKE deliveries;
CREATE OR REPLACE TABLE refunds LIKE deliveries;

INSERT INTO products VALUES
  ('bread', 300), ('milk', 150), ('eggs', 400);

INSERT INTO deliveries
SELECT shop, item, 50 FROM products, (
  SELECT ROW_NUMBER() OVER (ORDER BY SEQ4()) AS shop
  FROM TABLE(GENERATOR(ROWCOUNT => 15)));

INSERT INTO sales
SELECT shop, item, shop % 4 + 2 FROM deliveries;
INSERT INTO refunds VALUES (7, 'milk', 1);

CREATE OR REPLACE DYNAMIC TABLE prices
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT item, cents * 0.01 AS price FROM products;

-- Makes one table for each shop, with # standing
-- for the shop's number.
CREATE OR REPLACE PROCEDURE per_shop(
  name TEXT, query TEXT)
RETURNS TEXT LANGUAGE SQL AS $$
DECLARE ddl TEXT;
BEGIN
  FOR shop IN 1 TO 15 DO
    ddl := REPLACE(
      'CREATE OR REPLACE DYNAMIC TABLE ' || name || '
  TARGET_LAG = ''5 minutes''
  WAREHOUSE = compute_wh AS
  ' || query, '#', shop::TEXT);
    EXECUTE IMMEDIATE :ddl;
  END FOR;
  RETURN '15 tables';
END $$;

CALL per_shop('delivered_#',
 'SELECT item, qty FROM deliveries WHERE shop = #');

CALL per_shop('sold_#',
 'SELECT item, qty FROM sales WHERE shop = #');

CALL per_shop('refunded_#',
 'SELECT item, qty FROM refunds WHERE shop = #');

CALL per_shop('net_#',
 'SELECT item, SUM(qty) AS qty FROM (
    SELECT item, qty FROM sold_# UNION ALL
    SELECT item, -qty FROM refunded_#)
  GROUP BY item');

CALL per_shop('stock_#',
 'SELECT item, SUM(qty) AS stock FROM (
    SELECT item, qty FROM delivered_# UNION ALL
    SELECT item, -qty FROM net_#)
  GROUP BY item');

CALL per_shop('shop_#',
 'SELECT # AS shop, item, stock,
    qty * price AS revenue
  FROM stock_# JOIN prices USING (item)
  LEFT JOIN net_# USING (item)');

CREATE OR REPLACE DYNAMIC TABLE north
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT * FROM shop_1 UNION ALL
  SELECT * FROM shop_2 UNION ALL
  SELECT * FROM shop_3 UNION ALL
  SELECT * FROM shop_4 UNION ALL
  SELECT * FROM shop_5;

CREATE OR REPLACE DYNAMIC TABLE centre
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT * FROM shop_6 UNION ALL
  SELECT * FROM shop_7 UNION ALL
  SELECT * FROM shop_8 UNION ALL
  SELECT * FROM shop_9 UNION ALL
  SELECT * FROM shop_10;

CREATE OR REPLACE DYNAMIC TABLE south
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT * FROM shop_11 UNION ALL
  SELECT * FROM shop_12 UNION ALL
  SELECT * FROM shop_13 UNION ALL
  SELECT * FROM shop_14 UNION ALL
  SELECT * FROM shop_15;

CREATE OR REPLACE DYNAMIC TABLE reorder
  TARGET_LAG = '15 minutes'
  WAREHOUSE = compute_wh AS
  SELECT shop, item, stock FROM (
    SELECT * FROM north UNION ALL
    SELECT * FROM centre UNION ALL
    SELECT * FROM south)
  WHERE stock < 45;

CREATE OR REPLACE DYNAMIC TABLE company
  TARGET_LAG = '5 minutes' WAREHOUSE = compute_wh AS
  SELECT item, SUM(revenue) AS revenue FROM (
    SELECT * FROM north UNION ALL
    SELECT * FROM centre UNION ALL
    SELECT * FROM south)
  GROUP BY item;

CREATE OR REPLACE TASK tills
  SCHEDULE = '4 MINUTES' AS
  INSERT INTO sales SELECT
    MINUTE(CURRENT_TIMESTAMP()) % 15 + 1, 'bread', 2;

ALTER TASK tills RESUME;

SELECT SYSTEM$WAIT(15, 'MINUTES');
SELECT * FROM company ORDER BY item;
