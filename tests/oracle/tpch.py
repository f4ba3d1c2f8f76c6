"""Loads the sample data on standard input into DuckDB, and checks Lagline's TPC-H answers there.

`./x oracle-tpch` runs this. Exit status 0 means that all 22 queries agreed, row for row and in order.
"""

import csv
import json
import sys
import tempfile
from collections.abc import Sequence
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from typing import NotRequired, TypedDict

import duckdb

QUERIES = 22

Row = list[str | None]


class Table(TypedDict):
    table: str
    columns: list[tuple[str, str]]
    rows: list[Row]


class Step(TypedDict):
    sql: str
    rows: NotRequired[list[Row]]
    error: NotRequired[str]


def load(database: duckdb.DuckDBPyConnection, table: Table) -> None:
    columns = ", ".join(f"{name} {kind.replace('NUMBER', 'DECIMAL')}" for name, kind in table["columns"])
    database.execute(f"CREATE TABLE {table['table']} ({columns})")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows(table["rows"])
        rows = "read_csv(?, header = false, all_varchar = true, delim = ',', quote = '\"')"
        database.execute(f"INSERT INTO {table['table']} SELECT * FROM {rows}", [str(path)])


def same_cell(ours: str | None, theirs: object) -> bool:
    """DuckDB divides in floating point, where Snowflake rounds a quotient to a fixed scale.

    So a float may differ by half of the last digit that Lagline prints. All else must be equal.
    """
    if ours is None or theirs is None:
        return ours is theirs
    if isinstance(theirs, float):
        digits = len(ours.partition(".")[2])
        tolerance = Decimal("0.5").scaleb(-digits) + abs(Decimal(theirs)) * Decimal("1e-14")
        return abs(Decimal(ours) - Decimal(theirs)) <= tolerance
    if isinstance(theirs, int | Decimal):
        return Decimal(ours) == theirs
    return ours == str(theirs)


def same_row(ours: Row, theirs: Sequence[object]) -> bool:
    return len(ours) == len(theirs) and all(map(same_cell, ours, theirs))


def disagreement(database: duckdb.DuckDBPyConnection, steps: list[Step]) -> str | None:
    for step in steps:
        if "error" in step:
            return f"Lagline failed: {step['error']}"
        answer = database.execute(step["sql"]).fetchall()
        if "rows" not in step:
            continue
        if not any(cell for row in answer for cell in row):
            return "the answer is empty, so it shows nothing"
        for number, (ours, theirs) in enumerate(zip_longest(step["rows"], answer, fillvalue=[]), 1):
            if not same_row(ours, theirs):
                return f"row {number}\n  Lagline: {ours}\n  DuckDB: {theirs}"
    return None


def main() -> int:
    database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    passed = failed = rows = 0
    for line in sys.stdin:
        case = json.loads(line)
        if "table" in case:
            load(database, case)
        elif fault := disagreement(database, case["steps"]):
            print(f"query {case['query']}: {fault}")
            failed += 1
        else:
            passed += 1
            rows += sum(len(step.get("rows", [])) for step in case["steps"])
    print(f"DuckDB {duckdb.__version__} agreed on {rows} rows")
    print(f"queries: {passed} passed, {failed} failed")
    return 0 if passed == QUERIES else 1


if __name__ == "__main__":
    sys.exit(main())
