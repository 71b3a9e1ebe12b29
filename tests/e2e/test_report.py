"""`gputap report` sums a trace up, and `gputap doctor` the machine."""

import re

import pytest
from harness import BUILD, PROGRAMS, gputap, gputap_json, launches, record, report, show_json, site


def rows(table, *columns):
    return {tuple(row[column] for column in columns) for row in table}


def test_figures_agree_with_the_listing(trace):
    record(trace, BUILD / "examples" / "heat", 100)
    summary = report(trace)
    assert rows(summary["kernels"], "name", "launches") == {
        ("ignite", 1),
        ("diffuse", 100),
        ("hottest", 2),
    }
    times = sorted(line["device_ns"] for line in launches(trace) if line["kernel"] == "diffuse")
    (diffuse,) = [kernel for kernel in summary["kernels"] if kernel["name"] == "diffuse"]
    assert diffuse["device_ns"] == sum(times)
    assert diffuse["median_ns"] == pytest.approx(times[49], rel=0.002)
    assert diffuse["p99_ns"] == pytest.approx(times[98], rel=0.002)
    calls = show_json(trace, "--function", "*")
    for row in summary["calls"]:
        spans = [call["end_ns"] - call["start_ns"] for call in calls if call["name"] == row["name"]]
        assert (row["count"], row["errors"], row["total_ns"]) == (len(spans), 0, sum(spans))
    idle = summary["idle"]
    assert idle["total_ns"] == sum(cause["ns"] for cause in idle["causes"]) < summary["span_ns"]
    assert all(isinstance(cause["cause"], str) for cause in idle["causes"])
    assert rows(summary["processes"], "rank", "complete") == {(None, True)}
    assert summary["processes"][0]["in_flight"] == summary["unreleased"] == []

    text = gputap("report", trace).stdout
    assert re.search(r"^Kernels +Launches +Total +Median +p99 +Share$", text, re.M)
    assert re.search(r"^diffuse +100( +[\d.]+ [nµm]?s){3} +[\d.]+%$", text, re.M)
    assert re.search(r"^device to host +2 +2.00 KiB .* [\d.]+ GB/s$", text, re.M)
    assert re.search(r"^clBuildProgram +1 +[\d.]+ m?s +prog#1 +opencl_setup.h:\d+$", text, re.M)
    assert "\x1b" not in text and "more (--all)" not in gputap("report", "--all", trace).stdout


@pytest.mark.parametrize(
    "name, peak, transfers",
    [
        (
            "sub_buffers",
            2048,
            {"fill": 512, "to_device": 100, "on_device": 200, "to_host": 1072, "map": 64},
        ),
        ("images", 2048, {"fill": 512, "on_device": 512, "to_host": 1536}),
        ("svm", 4096, {"fill": 2048, "copy": 16, "map": 1024}),
    ],
)
def test_transfers_and_memory(trace, name, peak, transfers):
    record(trace, PROGRAMS / name)
    summary = report(trace)
    assert {row["kind"]: row["bytes"] for row in summary["transfers"] if row["bytes"]} == transfers
    assert summary["processes"][0]["peak_device_bytes"] == peak


def test_failures_and_leaks_with_their_sites(trace):
    def at(comment):
        return site("mistakes.c", comment)

    record(trace, PROGRAMS / "mistakes")
    summary = report(trace)
    assert rows(summary["failures"], "function", "error", "count", "site") == {
        ("clSetKernelArg", "CL_INVALID_ARG_INDEX", 3, at("bad index")),
        ("clCreateKernel", "CL_INVALID_KERNEL_NAME", 1, at("bad name")),
        ("clEnqueueNDRangeKernel", "CL_INVALID_WORK_GROUP_SIZE", 1, at("size")),
        ("clBuildProgram", "CL_BUILD_PROGRAM_FAILURE", 1, at("bad source")),
    }
    assert rows(summary["unreleased"], "first", "count", "bytes", "site") == {
        ("buf#3", 3, 30000, at("leaked buffers")),
        ("evt#1", 1, 0, at("event")),
    }
    assert summary["processes"][0]["peak_device_bytes"] == 2048 + 30000 + 500000
    assert sum(call["errors"] for call in summary["calls"]) == 6
    assert [build["count"] for build in summary["builds"]] == [1, 1]
    text = gputap("report", trace).stdout
    assert re.search(rf"buf#3, \.\.\. +3 +29.3 KiB +clCreateBuffer +{at('leaked buffers')}", text)


def test_processes_are_summed_and_number_their_own_launches(trace):
    record(trace, "sh", "-c", '"$0" && "$0"', PROGRAMS / "linked")
    assert rows(report(trace)["kernels"], "name", "launches") == {("saxpy", 6)}
    assert [line["launch"] for line in launches(trace)] == [1, 2, 3] * 2


def test_doctor(tmp_path):
    checks = {check["name"]: check for check in gputap_json("doctor")}
    assert checks["OpenCL"]["works"] and checks["Kernel types"]["works"]
    without_drivers = gputap("doctor", env={"OCL_ICD_VENDORS": tmp_path}, cwd=tmp_path).stdout
    assert re.search(r"^OpenCL +no +no device.*pocl-opencl-icd", without_drivers, re.M)
    assert not list(tmp_path.iterdir())
