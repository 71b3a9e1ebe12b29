"""`run --api` on real libraries and real programs."""

import sys

import pytest
from apis import CUDA, SOURCES, calls_in, compile_text, need
from harness import BUILD, execute, gputap, gputap_json


@pytest.fixture
def trace(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "trace"


def run_alike(trace, options, *command):
    traced = gputap("run", "-o", trace, *options, "--", *command)
    assert traced.stdout == execute(*command).stdout != ""
    return gputap("show", trace).stdout


def test_sqlite_shell(trace):
    need("sqlite3")
    sql = (
        "create table t(x); insert into t select value from generate_series(1, 500);"
        "select printf('%d:%.2f', count(*), avg(x)), hex(sha3('a')) from t where x regexp '7';"
    )
    text = run_alike(trace, ["--api", "sqlite3.h:libsqlite3.so.0"], "sqlite3", ":memory:", sql)
    assert 'sqlite3_open_v2(filename=":memory:"' in text and 'zSql="create table t(x);' in text
    counts = {call["name"]: call["count"] for call in gputap_json("report", trace)["calls"]}
    # The shell's regexp function calls this from inside sqlite3_step.
    assert counts["sqlite3_result_int"] == 500


def test_python_zlib_beside_a_second_api(trace):
    script = (
        "import sqlite3, zlib; data = zlib.compress(b'ab' * 999, 7);"
        "print(data, zlib.crc32(zlib.decompress(data)), sqlite3.complete_statement('x;'))"
    )
    apis = ["--api", "zlib.h:libz.so.1", "--api", "sqlite3.h:libsqlite3.so.0"]
    run_alike(trace, [*apis, "--functions", "*flate*,*_complete"], sys.executable, "-c", script)
    calls = {name: arguments for name, arguments, _ in calls_in(trace)}
    assert calls["deflateInit2_"]["level"] == 7 and calls["sqlite3_complete"] == {"sql": "x;"}
    assert calls["inflate"]["strm"][0]["total_out"] == 1998


def test_beside_opencl(trace):
    options = ["--api", "math.h:libm.so.6", "--api", "CL/cl.h:libOpenCL.so.1"]
    gputap("run", "-o", trace, *options, "--functions", "cl*,exp", BUILD / "examples" / "heat")
    assert gputap_json("report", trace)["kernels"][0]["device_ns"] > 0


def test_open_mpi(trace, tmp_path):
    need("mpirun.openmpi")
    execute("mpicc.openmpi", "-g", SOURCES / "ring.c", "-o", tmp_path / "ring")
    local = "--allow-run-as-root --oversubscribe --mca btl self,vader --mca pml ob1 -n 2".split()
    text = run_alike(trace, ["--api", "mpi"], "mpirun.openmpi", *local, tmp_path / "ring")
    for expected in [
        "datatype=MPI_INT, source=MPI_ANY_SOURCE, tag=7, comm=MPI_COMM_WORLD, request=[request#1]",
        "array_of_requests=[request#1, request#2]",
        "op=MPI_SUM",
        "= MPI_ERR_RANK",
        "ring.c:",
    ]:
        assert expected in text
    report = gputap_json("report", trace)
    assert {process["rank"] for process in report["processes"]} >= {0, 1}
    assert {call["name"]: call["errors"] for call in report["calls"] if call["errors"]} == {
        "MPI_Send": 2
    }


@pytest.mark.parametrize(
    "api, header, call, expected",
    [
        (
            "cublas",
            "cublas_v2.h",
            "cublasSaxpy(0, 4, &(float){2.5}, 0, 1, 0, 1)",
            "cublasSaxpy_v2(handle=NULL, n=4, alpha=[2.5], x=NULL, incx=1, y=NULL, incy=1)"
            " = CUBLAS_STATUS_NOT_INITIALIZED",
        ),
        ("nccl", "nccl.h", "ncclGetVersion(0)", "(version=NULL) = ncclInvalidArgument"),
    ],
)
def test_nvidia_libraries_refusing_a_call(trace, tmp_path, api, header, call, expected):
    need(CUDA / "include" / header)
    need(CUDA / "lib64" / f"lib{api}.so")
    source = f'#include <{header}>\n#include <stdio.h>\nint main() {{ printf("%d", {call}); }}'
    flags = [f"-I{CUDA}/include", f"-L{CUDA}/lib64", f"-Wl,-rpath,{CUDA}/lib64", f"-l{api}"]
    program = compile_text(source, tmp_path / "user", *flags)
    assert expected in run_alike(trace, ["--api", api, "--functions", "*axpy*,nccl*"], program)
    assert [call["errors"] for call in gputap_json("report", trace)["calls"]] == [1]
