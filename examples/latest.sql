-- A change feed only ever grows. Keeping the
-- newest row of each key turns it back into a
-- table, even when changes arrive out of order.
CREATE OR REPLACE TABLE parcel_feed (
  parcel INT, seq INT, op TEXT, place TEXT);

INSERT INTO parcel_feed VALUES
  (1, 1, 'insert', 'depot'),
  (2, 2, 'insert', 'depot'),
  (3, 3, 'insert', 'depot'),
  (1, 5, 'update', 'van');

-- Pick the newest row first, then drop deletes.
-- The other way round would bring old rows back.
CREATE OR REPLACE DYNAMIC TABLE parcels
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh AS
  SELECT parcel, place, seq FROM (
    SELECT * FROM parcel_feed
    QUALIFY ROW_NUMBER() OVER (
      PARTITION BY parcel ORDER BY seq DESC) = 1)
  WHERE op <> 'delete';

SELECT SYSTEM$WAIT(2, 'MINUTES');
INSERT INTO parcel_feed VALUES
  (3, 6, 'delete', NULL);
SELECT SYSTEM$WAIT(2, 'MINUTES');
SELECT * FROM parcels ORDER BY parcel;
