"""`check --for` on real programs: as they are, and with a bug planted in each."""

import json
import re
import sys

import pytest
from harness import PROGRAMS, ROOT, SOURCES, environment, execute, gputap
from scenes import answer

FFMPEG = """ffmpeg -v error -nostdin -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu
    -f lavfi -i testsrc2=size=96x64:rate=2:duration=1
    -vf format=yuv420p,hwupload,avgblur_opencl=2,hwdownload,format=yuv420p -f framemd5 -"""
COMMANDS = {
    "clblast": ["clblast_test_xaxpy", "-q"],
    "clfft": ["clFFT-client", "-c", "-x", 16, "-p", 1],
    "ffmpeg": FFMPEG.split(),
    "opencv": [sys.executable, SOURCES / "opencv_filters.py"],
    "openmm": [sys.executable, SOURCES / "openmm_steps.py"],
    "pygpu": [sys.executable, SOURCES / "pygpu_arrays.py"],
    "pyopencl": [sys.executable, SOURCES / "pyopencl_features.py"],
}
# A cached binary would escape the planting, or keep a bug for other tests.
UNCACHED = {
    "OPENCV_OPENCL_DEVICE": ":CPU:",
    "OPENCV_OPENCL_CACHE_ENABLE": 0,
    "PYOPENCL_NO_CACHE": 1,
}
GAPS = {"ffmpeg": "is an image", "openmm": "may be padding|nothing was seen to write"}

# The program, a text in its kernels, what takes its place, and the finding, if it is caught.
IN_KERNELS = [
    ("clfft", "if(rw)", "if(1)", "overrun"),
    ("clfft", "lwb = gb + ioOffset", "lwb = gb + ioOffset - 1", "overrun"),
    ("opencv", "if (gx < cols)", "if (gx <= cols)", "overrun"),
    ("opencv", "if (x < cols)", "if (x <= cols)", "overrun"),
    ("opencv", "if (gy < rows)", "if (gy < rows - 1)", "unset"),
    ("opencv", "if (y < rows)", "if (y < rows - 1)", None),  # Bytes that are then averaged.
    ("openmm", "while (index < sizeDiv4)", "while (index <= sizeDiv4)", "overrun"),
    ("openmm", "posDelta[index] = pos;", "posDelta[index - 1] = pos;", "overrun"),
    ("openmm", "posDelta[index] = pos;", "posDelta[index * 32] = pos;", "overrun"),
    ("openmm", "clearBuffer(buffer2, size2);", "", "unset"),
    ("pygpu", "i < n;", "i < n + 9;", "overrun"),
    ("pygpu", "res_p[i] = res;", "res_p[i] += res;", "unset"),
    ("pygpu", "a = a_p[i];", "a = a_p[i + 1];", None),  # A read out of bounds.
    ("pyopencl", "pcl_out[get_group_id(0)] =", "pcl_out[get_group_id(0) + 1] =", "overrun"),
    # One integer, which ends far from the poison.
    ("pyopencl", "pcl_out[get_group_id(0)] =", "pcl_out[get_group_id(0)] +=", None),
    ("pyopencl", "output[i] = item;", "if (i > 0) output[i] = item;", "unset"),
]
# The same for the program's own source.
IN_ORDER = "clCreateCommandQueue(gpu.context, gpu.device, 0, NULL)"
OPENED = "const Gpu gpu = open_gpu();"
UNORDERED = "Gpu gpu = open_gpu(); gpu.queue = " + IN_ORDER.replace(
    "0", "CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"
)
IN_SOURCES = [
    ("heat.c", "sizeof(float[size][size])", "sizeof(float[size][size - 1])", "overrun"),
    ("heat.c", "(step - 1) % 2", "step % 2", "unset"),
    ("heat.c", "real most = heat[y * size];", "real most = rows[y];", None),  # max drops NaNs.
    ("heat.c", OPENED, UNORDERED + ";", "race"),
    ("blur.c", "float sum = 0;", "float sum = out[y * size + x];", "unset"),
    ("blur.c", "in, CL_FALSE, 0, sizeof frame", "in, CL_FALSE, 0, sizeof frame[0]", "unset"),
    ("blur.c", OPENED, UNORDERED + ";", "race"),
    ("blur.c", "Kernel(gpu.queue,", f"Kernel({IN_ORDER},", "race"),
    ("blur.c", "out, CL_TRUE", "out, CL_FALSE", None),  # The host's own use of a download.
    ("smooth.c", "CHECK(clFinish(side));", "", "race"),
    ("pyopencl_features.py", "cl.wait_for_events(", "list(", "race"),
    ("pyopencl_features.py", "in (0, 1024)", "in (0, 128)", None),  # One of the two adds zero.
]


def first_kind(trace, *command, env=None):
    options = "--json", "--for", "bounds,races,unset", "-o", trace
    done = gputap("check", *options, "--", *command, env=UNCACHED | (env or {}), status=None)
    first = json.loads(done.stdout)["first"]
    return first and first["kind"], done.stderr


@pytest.mark.parametrize("program", COMMANDS)
def test_no_false_finding(trace, program):
    # OpenMM overflows on purpose.
    options = "--for", "all", "--allow-inf", "-o", trace
    status = 3 if program in GAPS else 0
    result = answer("check", *options, "--", *COMMANDS[program], env=UNCACHED, status=status)
    assert result["first"] is None
    assert all(re.search(GAPS[program], gap["reason"]) for gap in result["unchecked"])


@pytest.mark.parametrize(("program", "old", "new", "kind"), IN_KERNELS)
def test_bug_in_a_kernel(trace, program, old, new, kind):
    layer = {"OPENCL_LAYERS": PROGRAMS / "libplanting_layer.so", "PLANT_OLD": old, "PLANT_NEW": new}
    found, errors = first_kind(trace, *COMMANDS[program], env=layer)
    assert "planted" in errors and found == kind


@pytest.mark.parametrize(("name", "old", "new", "kind"), IN_SOURCES)
def test_bug_in_a_source(trace, tmp_path, name, old, new, kind):
    is_c = name.endswith(".c")
    text = ((ROOT / "examples" if is_c else SOURCES) / name).read_text()
    assert old in text
    source = tmp_path / name
    source.write_text(text.replace(old, new))
    command = [tmp_path / "program"] if is_c else [sys.executable, source]
    if is_c:
        flags = "-w", "-DCL_TARGET_OPENCL_VERSION=300", "-I", ROOT / "examples"
        execute("cc", *flags, source, "-o", *command, "-lOpenCL", "-lm")
    assert first_kind(trace, *command)[0] == kind


def check_arrays(trace, scene, status, env=UNCACHED):
    command = "--", sys.executable, SOURCES / "unset_arrays.py", scene
    options = "--for", "unset", "--overwrite", "-o", trace
    return answer("check", *options, *command, env=env, status=status)


@pytest.mark.parametrize("scene", ["short_sum", "short_wide_sum"])
def test_a_cached_binary_without_types_gives_the_same_finding(trace, tmp_path, scene):
    env = {"XDG_CACHE_HOME": tmp_path, "PYOPENCL_NO_CACHE": 0}
    cold, warm = (check_arrays(trace, scene, 1, env)["first"] for _ in range(2))
    assert (warm["source"], warm["allocation"]) == (cold["source"], cold["allocation"])


@pytest.mark.parametrize(
    ("scene", "reason"),
    [
        ("integer_sum", "whether it was read"),
        ("integer_scan", "whether it was read"),
        ("download", "nothing was seen to write, allocated at unset_arrays.py"),
        ("compaction", "past a count"),
    ],
)
def test_unwritten_memory_that_may_be_unused_is_inconclusive(trace, scene, reason):
    assert any(reason in gap["reason"] for gap in check_arrays(trace, scene, 3)["unchecked"])


def test_operators_on_the_cpu_are_not_called_fine(trace):
    python = environment("torch-oldest") / "bin" / "python"
    command = "--", python, "-c", "import torch; torch.ones(4) + 1"
    result = answer("check", "--for", "all", "-o", trace, *command, status=3)
    assert any("not operators on the CPU" in gap["reason"] for gap in result["unchecked"])
