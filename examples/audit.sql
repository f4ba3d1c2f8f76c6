-- A query can only say what is true now. With
-- REFRESH USING, each refresh appends what
-- changed, so the table remembers what was true.
CREATE OR REPLACE TABLE members (
  login TEXT, level TEXT) CHANGE_TRACKING = TRUE;

INSERT INTO members VALUES
  ('heron', 'admin'), ('otter', 'viewer');

CREATE OR REPLACE DYNAMIC TABLE audit_log (
  login TEXT, level TEXT, event TEXT)
  TARGET_LAG = '1 minute' WAREHOUSE = compute_wh
  REFRESH USING (
    INSERT INTO SELF
    SELECT login, level,
      IFF(METADATA$ACTION = 'INSERT',
        'granted', 'revoked') AS event
    FROM members CHANGES(INFORMATION => DEFAULT));

SELECT SYSTEM$WAIT(2, 'MINUTES');
UPDATE members SET level = 'editor'
WHERE login = 'otter';
SELECT SYSTEM$WAIT(2, 'MINUTES');
SELECT * FROM audit_log;
