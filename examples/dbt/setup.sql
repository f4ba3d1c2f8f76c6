-- The source, which dbt reads but does not make.
CREATE TABLE IF NOT EXISTS crossings (
  route TEXT, passengers INT);
INSERT INTO crossings VALUES ('N', 31), ('S', 12);

-- A ferry docks every minute.
CREATE TASK IF NOT EXISTS dockings
  SCHEDULE = '1 MINUTE' AS
  INSERT INTO crossings
  SELECT 'N', UNIFORM(5, 40, RANDOM());
ALTER TASK dockings RESUME;
