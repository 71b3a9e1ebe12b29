"""Python lines on the launches of each framework, on a real GPU."""

from check_cuda import FRAMEWORKS
from runner import record, skip_without


def assert_launched_at(framework, kernel, code):
    """Some launch of the kernel has the line of frameworks.py that holds this code."""
    skip_without(framework)
    lines = FRAMEWORKS[1].read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if code in line]
    trace = record(*FRAMEWORKS, framework)
    launches = trace.launches("--stacks", "--kernel", kernel)
    found = [launch for launch in launches if launch.get("site") == f"frameworks.py:{number}"]
    assert found, [launch.get("site") for launch in launches]
    functions = [frame["function"] for frame in found[0]["stack"]]
    assert functions[-2:] == [f"run_{framework}", "<module>"], functions
    assert "Python" not in str(trace.report()["processes"][0]["notices"])


def check_python_line_in_pytorch():
    assert_launched_at("torch", "*gemm*", "layer(torch.ones(8, 64")


def check_python_line_in_triton():
    assert_launched_at("triton", "scale", "scale[(1,)](values, 50")


def check_python_line_in_jax():
    assert_launched_at("jax", "*", "jax.jit(")


def check_python_line_in_cupy():
    assert_launched_at("cupy", "fill", "cupy.RawKernel(")
