"""Idle causes and findings, on a program with one planted waste at a time."""

import shutil

import pytest
from harness import BUILD, ROOT, execute, gputap, record, report

WASTEFUL = BUILD / "tests" / "time" / "wasteful"


def site(comment):
    lines = (ROOT / "tests" / "time" / "wasteful.c").read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith(f"// {comment}")]
    return f"wasteful.c:{number}"


@pytest.fixture(scope="module", autouse=True)
def compiled_once():
    execute(WASTEFUL, "none", 1)


def findings(summary):
    return {finding["cause"]: finding for finding in summary["findings"]}


@pytest.mark.parametrize(
    "arguments, cause, finding, comment",
    [
        (("sync", 2000, 10), "synchronization", "synchronization", "sync"),
        (("transfer", 40), "blocking transfers", "blocking transfers", "transfer"),
        (("allocation", 40), "allocation", "allocation", "allocation"),
        (("host", 20), "host code", "host code", "launch"),
        (("rebuild", 5), "program builds", "repeated builds", None),
        (("variants", 5), "program builds", "program builds", None),
    ],
)
def test_names_the_planted_cause(trace, arguments, cause, finding, comment):
    record(trace, WASTEFUL, *arguments)
    summary = report(trace)
    for idle in [summary["idle"] | {"idle_ns": summary["idle"]["total_ns"]}, *summary["devices"]]:
        assert idle["idle_ns"] == sum(row["ns"] for row in idle["causes"])
    assert summary["idle"]["causes"][0]["cause"] == cause
    first = summary["findings"][0]
    assert first["cause"] == finding and first["advice"] and first["ns"] > 0
    assert first["site"] == site(comment) if comment else "opencl_setup.h:" in first["site"]
    text = gputap("report", trace).stdout
    assert text.index(first["summary"]) < text.index("Kernels") < text.index("Idle because of")
    assert summary["tracing_ns"] is None


def test_finds_tiny_launches(trace):
    record(trace, WASTEFUL, "none", 20000, 1)
    summary = report(trace)
    tiny = findings(summary).get("tiny launches")
    # On a crowded machine the program's own thread may be what is held up.
    assert tiny or "host code" in findings(summary)
    assert not tiny or (tiny["site"], tiny["count"] > 1000) == (site("launch"), True)


def test_a_well_written_program_gets_no_advice(trace):
    record(trace, WASTEFUL, "none", 20, 10_000_000)
    assert report(trace)["findings"] == []
    assert "Findings" not in gputap("report", trace).stdout


@pytest.mark.parametrize("how, count", [("upload", 5), ("fresh", 0)])
def test_finds_uploads_of_unchanged_data(trace, how, count):
    gputap("run", "-q", "--values", "-o", trace, WASTEFUL, how, 6)
    found = [(row["cause"], row["count"], row["site"]) for row in report(trace)["findings"]]
    # The first of the fresh ones is still all zeros, and once is not worth a word.
    assert found == ([("repeated uploads", count, site("upload"))] if count else [])


@pytest.mark.skipif(not shutil.which("mpicc.openmpi"), reason="Open MPI is not installed")
def test_finds_waits_for_another_rank(trace, tmp_path):
    flags = [f"-I{ROOT}/examples", f"-I{ROOT}/tests/programs", "-g", "-w", "-lOpenCL"]
    execute("mpicc.openmpi", ROOT / "tests/time/uneven_ranks.c", *flags, "-o", tmp_path / "uneven")
    local = "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 -n 2".split()
    gputap("run", "-q", "--api", "mpi", "-o", trace, "mpirun.openmpi", *local, tmp_path / "uneven")
    summary = report(trace)
    assert summary["idle"]["causes"][0]["cause"] == "MPI waits"
    assert findings(summary)["MPI waits"]["function"] == "MPI_Barrier"
