"""Tracing OpenCL programs on NVIDIA's driver."""

from runner import NVIDIA_OPENCL, PROGRAMS, arguments_of, record


def check_opencl():
    trace = record(PROGRAMS / "heat", env=NVIDIA_OPENCL)
    report = trace.report()
    assert "NVIDIA" in report["devices"][0]["name"], report["devices"]
    assert {row["name"]: row["timed"] for row in report["kernels"]} == {
        "ignite": 1,
        "diffuse": 200,
        "hottest": 4,
    }
    assert arguments_of(trace.launches()[0]) == {"heat": "buf#1", "size": 256, "centre": [128, 128]}
