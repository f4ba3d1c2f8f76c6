"""Replays the cases on standard input in DuckDB, and reports each answer that differs from Lagline's.

`./x oracle` runs this. Exit status 0 means that there were cases, and that all of them agreed.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation
from typing import NotRequired, TypedDict

import duckdb


class Step(TypedDict):
    sql: str
    rows: NotRequired[list[list[str | None]]]


Cell = Decimal | str | None


def canonical(cell: object) -> Cell:
    """Numbers compare by value, since the engines choose their own scales. The rest compare as text."""
    if cell is None:
        return None
    try:
        return Decimal(str(cell))
    except InvalidOperation:
        return str(cell)


def multiset(rows: Iterable[Sequence[object]]) -> Counter[tuple[Cell, ...]]:
    return Counter(tuple(map(canonical, row)) for row in rows)


def disagreement(database: duckdb.DuckDBPyConnection, steps: list[Step]) -> str | None:
    database.execute("DROP SCHEMA IF EXISTS trial CASCADE; CREATE SCHEMA trial; USE trial")
    for step in steps:
        try:
            answer = database.execute(step["sql"]).fetchall()
        except duckdb.Error as error:
            return f"{step['sql']}\n  DuckDB failed: {error}"
        if "rows" in step and (ours := multiset(step["rows"])) != (theirs := multiset(answer)):
            return f"{step['sql']}\n  only Lagline: {ours - theirs}\n  only DuckDB: {theirs - ours}"
    return None


def main() -> int:
    database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    # With its optimizer on, DuckDB 2.0.1 contradicts itself on the case with seed 1574.
    database.execute("PRAGMA disable_optimizer")
    passed = failed = answers = 0
    for line in sys.stdin:
        case = json.loads(line)
        if fault := disagreement(database, case["steps"]):
            print(f"seed {case['seed']}: {fault}")
            failed += 1
        else:
            passed += 1
            answers += sum("rows" in step for step in case["steps"])
    print(f"DuckDB {duckdb.__version__} agreed on {answers} answers")
    print(f"cases: {passed} passed, {failed} failed")
    return 0 if passed and not failed else 1


if __name__ == "__main__":
    sys.exit(main())
