"""The sqlite and csv formats, and what docs/export.md says of them."""

import json
import re
import signal
import sqlite3

from export_traces import NAMES, READABLE_NAMES, from_hardware
from harness import PROGRAMS, ROOT, arguments, execute, record, report, show_json
from readers import export, query, read_csv

MANUAL = (ROOT / "docs" / "export.md").read_text()


def test_sqlite_agrees_with_show_and_report(heat):
    database, lines = export(heat, "sqlite"), show_json(heat)
    assert query(database, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
    assert query(database, "PRAGMA foreign_key_check") == []
    fields = "name", "start_ns", "end_ns", "thread"
    assert query(database, f"SELECT {', '.join(fields)} FROM calls ORDER BY call") == [
        {field: line[field] for field in fields} for line in lines if line["type"] == "call"
    ]
    launches = query(
        database,
        "SELECT l.*, c.start_ns enqueued FROM launches l JOIN calls c USING (call) ORDER BY launch",
    )
    assert [(row["enqueued"], row["start_ns"], json.loads(row["args"])) for row in launches] == [
        (line["enqueued_ns"], line["device_start_ns"], arguments(line))
        for line in lines
        if line["type"] == "launch"
    ]
    shapes = "SELECT DISTINCT grid_x, grid_y, grid_z, block_x FROM launches"
    assert [tuple(row.values()) for row in query(database, shapes)] == [
        (256, 256, 1, 16),
        (256, 1, 1, None),
    ]
    totals = query(database, "SELECT name, sum(duration_ns) AS ns FROM launches GROUP BY name")
    assert {row["name"]: row["ns"] for row in totals} == {
        kernel["name"]: kernel["device_ns"] for kernel in report(heat)["kernels"]
    }
    moved = query(database, "SELECT name, sum(bytes) AS bytes FROM transfers")
    assert moved == [{"name": "to_host", "bytes": 2048}]


def test_csv_has_the_rows_of_sqlite(tmp_path):
    trace = from_hardware("cuda-launches", tmp_path)
    rows, database = read_csv(export(trace, "csv")), export(trace, "sqlite")
    tables = {"call": "calls", "launch": "launches", "transfer": "transfers", "range": "ranges"}
    for kind, table in tables.items():
        expected = query(database, f"SELECT * FROM {table}")
        found = [row for row in rows if row["type"] == kind]
        assert found and [{name: row[name] for name in expected[0]} for row in found] == [
            {name: "" if value is None else str(value) for name, value in row.items()}
            for row in expected
        ]
    assert f"\n{','.join(rows[0])}\n" in MANUAL


def test_names_stay_text(tangled, trace):
    tangled(trace, "names", *NAMES)
    database = sqlite3.connect(export(trace, "sqlite"))
    for table in ("ranges", "marks"):
        assert [name for (name,) in database.execute(f"SELECT name FROM {table}")] == READABLE_NAMES
    assert database.execute("SELECT name FROM thread_names").fetchall() == [(NAMES[0],)]

    rows = read_csv(export(trace, "csv"))
    assert not [cell for row in rows for cell in row.values() if re.match(r"\s|[-+=@]", cell)]
    names = [re.sub(r"(^|[;\n\r])'", r"\1", row["name"]) for row in rows if row["type"] == "mark"]
    assert names == READABLE_NAMES


def test_what_never_ended_has_no_end(tangled, trace):
    lines = show_json(tangled(trace, "random", 1, status=-signal.SIGABRT))
    database = export(trace, "sqlite")
    for kind in ("call", "range"):
        rows = query(database, f"SELECT start_ns FROM {kind}s WHERE end_ns IS NULL")
        assert rows and [row["start_ns"] for row in rows] == [
            line["start_ns"] for line in lines if line["type"] == kind and line["end_ns"] is None
        ]
    assert query(database, "SELECT complete FROM processes") == [{"complete": 0}]


def test_failures_and_filters(trace):
    record(trace, PROGRAMS / "mistakes")
    database = export(trace, "sqlite", "--function", "clCreateKernel")
    assert query(database, "SELECT args ->> 'kernel_name' AS name, error FROM calls") == [
        {"name": "saxpy", "error": None},
        {"name": "absent", "error": "CL_INVALID_KERNEL_NAME"},
    ]


def test_buffers(tmp_path):
    trace = from_hardware("cuda-capture", tmp_path)
    fields = "digest", "min", "max", "nans", "infinities"
    assert query(
        export(trace, "sqlite"), f"SELECT launch, name, {', '.join(fields)} FROM buffers"
    ) == [
        {"launch": line["launch"], "name": buffer["name"]}
        | {field: buffer[moment].get(field) for field in fields}
        for line in show_json(trace, "--kernel", "*")
        for buffer in line["buffers"]
        for moment in ("before", "after")
    ]


def test_the_manual_has_the_schema(heat):
    assert execute("sqlite3", export(heat, "sqlite"), ".schema").stdout in MANUAL


def test_the_manual_answers_its_queries(tmp_path):
    queries = re.findall(r'\$ sqlite3 -header -column (\w+)\.db "(.*?)"\n(.*?)```', MANUAL, re.S)
    assert 0 < len(queries) == MANUAL.count("$ sqlite3")
    for name, text, answer in queries:
        database = export(from_hardware(f"cuda-{name}", tmp_path), "sqlite")
        done = execute("sqlite3", "-header", "-column", database, text)
        assert done.stdout.split() == answer.split()
