// The peers are installed only to run the benchmark, so their own types are not at hand.
declare module "@duckdb/duckdb-wasm";
declare module "@electric-sql/pglite";
declare module "@electric-sql/pglite-pg_ivm";
declare module "@tanstack/db-ivm";
declare module "sql.js";
