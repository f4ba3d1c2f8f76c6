-- What the binder's inputs run against: every type, with ordinary values, extremes and NULLs.
CREATE TABLE every (
  i INT, n NUMBER(12,2), f FLOAT, s VARCHAR, x BINARY, b BOOLEAN, d DATE, tm TIME,
  ntz TIMESTAMP_NTZ, ltz TIMESTAMP_LTZ, tz TIMESTAMP_TZ, v VARIANT, o OBJECT, a ARRAY
);
INSERT INTO every
  SELECT 1, 2.50, 0.1, 'a,é', 'ff'::BINARY, TRUE, '2026-01-05'::DATE, '13:04:05'::TIME,
    '2026-01-05 13:04:05', '2026-03-08 02:30:00', '2026-01-05 13:04:05 +0530',
    PARSE_JSON('{"k": [1, {"j": null}]}'), {'k': 1}, [1, 'two', NULL];
INSERT INTO every
  SELECT -99999999999999999999999999999999999999, 9999999999.99, 'NaN', '', ''::BINARY, FALSE,
    '9999-12-31'::DATE, '23:59:59.999999999'::TIME, '0001-01-01', '9999-12-31',
    '1969-12-31 23:59:59 -1200', PARSE_JSON('null'), {}, [];
INSERT INTO every (i) VALUES (0), (NULL);

CREATE SEQUENCE counter;
CREATE TABLE keyed (
  i INT PRIMARY KEY RELY, s VARCHAR(3) NOT NULL DEFAULT 'new', id INT AUTOINCREMENT
);
INSERT INTO keyed (i, s) VALUES (1, 'one'), (2, 'two'), (3, 'two');
CREATE VIEW seen AS SELECT i, s, v:k AS a FROM every;
CREATE DYNAMIC TABLE kept TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
  AS SELECT s, SUM(i) AS i FROM keyed GROUP BY s;
CREATE STREAM news ON TABLE keyed;
CREATE FUNCTION twice(n INT) RETURNS INT AS 'n * 2';
CREATE FUNCTION above(n INT) RETURNS TABLE (i INT) AS 'SELECT i FROM keyed WHERE i > n';
CREATE STAGE dropped;
COPY INTO @dropped FROM keyed;
SET one = 1;
