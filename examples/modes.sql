-- Two tables over one join. The first follows
-- each change; LIMIT makes the second start over.
CREATE OR REPLACE TABLE riders (id INT, name TEXT);
CREATE OR REPLACE TABLE rides (rider INT, km INT);

INSERT INTO riders VALUES
  (1, 'Heron'), (2, 'Otter'), (3, 'Wren');
INSERT INTO rides VALUES
  (1, 12), (1, 30), (2, 25), (3, 8), (3, 9);

CREATE OR REPLACE DYNAMIC TABLE distance
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT name, SUM(km) AS km
  FROM rides JOIN riders ON rider = id
  GROUP BY name;

CREATE OR REPLACE DYNAMIC TABLE podium
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT name, km FROM distance
  ORDER BY km DESC LIMIT 2;

SELECT SYSTEM$WAIT(4, 'MINUTES');
SELECT * FROM podium ORDER BY km DESC;
