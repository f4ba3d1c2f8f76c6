-- Receipts land as JSON. FLATTEN gives each item
-- a row of its own, and stays incremental.
CREATE OR REPLACE TABLE receipts (body VARIANT);

INSERT INTO receipts
SELECT PARSE_JSON(column1) FROM VALUES
  ('{"id": 1, "items": [
     {"sku": "tea", "qty": 2},
     {"sku": "scone", "qty": 1}]}'),
  ('{"id": 2, "items": [
     {"sku": "tea", "qty": 1}]}');

CREATE OR REPLACE DYNAMIC TABLE items
  TARGET_LAG = DOWNSTREAM WAREHOUSE = compute_wh AS
  SELECT body:id::INT AS receipt,
    item.value:sku::TEXT AS sku,
    item.value:qty::INT AS qty
  FROM receipts,
    LATERAL FLATTEN(INPUT => body:items) item;

CREATE OR REPLACE DYNAMIC TABLE sold
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT sku, SUM(qty) AS qty
  FROM items GROUP BY sku;

SELECT SYSTEM$WAIT(2, 'MINUTES');
INSERT INTO receipts SELECT PARSE_JSON(
  '{"id": 3, "items": [{"sku": "jam", "qty": 1}]}');
SELECT SYSTEM$WAIT(2, 'MINUTES');
SELECT * FROM sold ORDER BY sku;
