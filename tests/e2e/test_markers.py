"""NVTX, through NVIDIA's headers, and ROCTX, through a stand-in for its library."""

import json
import re
import sys

import pytest
from harness import BUILD, ROOT, execute, gputap, gputap_json

SOURCES = ROOT / "tests" / "markers"


@pytest.fixture(scope="module")
def annotated(tmp_path_factory):
    headers = re.search("NVTX_INCLUDE_DIR:PATH=(.*)", (BUILD / "CMakeCache.txt").read_text())[1]
    if headers.endswith("NOTFOUND"):
        pytest.skip("gputap was built without the NVTX headers")
    program = tmp_path_factory.mktemp("nvtx") / "annotated"
    flags = ["-g", "-D_GNU_SOURCE", "-DCL_TARGET_OPENCL_VERSION=120", f"-I{ROOT}/examples"]
    source = SOURCES / "annotated.c"
    execute("cc", *flags, "-idirafter", headers, source, "-o", program, "-lOpenCL")
    return program


@pytest.fixture(scope="module")
def training(annotated):
    trace = annotated.parent / "training"
    gputap("run", "-o", trace, annotated, "train")
    return trace


@pytest.fixture(scope="module")
def roctx(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roctx")
    shared = ["-shared", "-fPIC"]
    execute("cc", *shared, SOURCES / "roctx_stand_in.c", "-o", folder / "libroctx64.so")
    user = [SOURCES / "roctx_user.c", f"-L{folder}", f"-Wl,-rpath,{folder}", "-lroctx64"]
    execute("cc", *user, "-o", folder / "user")
    execute("cc", *shared, *user, "-o", folder / "module.so")
    return folder


def shown(trace, *options):
    return [
        json.loads(line) for line in gputap("show", "--json", *options, trace).stdout.splitlines()
    ]


def outline(trace):
    return [(item["type"], item["name"], item.get("range")) for item in shown(trace)]


def range_counts(trace):
    return {row["name"]: row["count"] for row in gputap_json("report", trace)["ranges"]}


def record_as_untraced(trace, *command):
    assert gputap("run", "-o", trace, *command).stdout == execute(*command).stdout


def test_launches_know_their_range(training):
    launches = [item.get("range") for item in shown(training, "-k", "*")]
    assert launches == [None] + ["epoch/step/forward", "epoch/step/forward", "epoch/step"] * 3
    text = gputap("show", training).stdout
    assert re.search(r'#2 ahead.* in "epoch/step/forward"', text)
    assert re.search(r'^begin "epoch"\n(.*\n)+end "epoch"  [\d.]+ ', text, re.M)


@pytest.mark.parametrize(
    "pattern, launches", [("forw*", 6), ("step", 9), ("epoch/step/forward", 6), ("none", 0)]
)
def test_range_filter(training, pattern, launches):
    items = shown(training, "--range", pattern)
    assert sum(item["type"] == "launch" for item in items) == launches
    assert all("epoch/step" in item["range"] for item in items)


def test_report_sums_ranges_with_their_children(training):
    report = gputap_json("report", "--by-range", training)
    rows = [(row["name"], row["count"], row["launches"]) for row in report["ranges"]]
    assert rows == [("epoch", 1, 9), ("epoch/step", 3, 9), ("epoch/step/forward", 3, 6)]
    inside = shown(training, "--range", "epoch", "-k", "*")
    assert report["ranges"][0]["device_ns"] == sum(item["device_ns"] for item in inside) > 0
    groups = {
        group["range"]: [(kernel["name"], kernel["launches"]) for kernel in group["kernels"]]
        for group in report["kernels_by_range"]
    }
    assert groups == {
        None: [("ahead", 1)],
        "epoch/step": [("back", 3)],
        "epoch/step/forward": [("ahead", 6)],
    }
    assert not any("nvtx" in call["name"] for call in report["calls"])
    assert "Kernels in epoch/step/forward" in gputap("report", "--by-range", training).stdout


def test_every_form_of_nvtx(annotated, tmp_path):
    record_as_untraced(tmp_path, annotated, "forms")
    assert outline(tmp_path) == [
        ("range", "nét:send", "nét:send"),
        ("mark", "two\nlines\033[2J", "wide 😀"),
        ("range", "wide 😀", "wide 😀"),
        ("mark", "on the worker", None),
        ("range", "handed over", "handed over"),
        *[("mark", "(unnamed)", None)] * 3,
        ("mark", "nét:send", None),
    ]
    assert shown(tmp_path)[3]["thread_name"] == "wörker"
    text = gputap("show", tmp_path).stdout
    assert "\033" not in text and 'wörker] mark "on the worker"' in text
    assert "3 ranges, 6 marks" in gputap("report", tmp_path).stdout


def test_a_kill_leaves_the_range_open(annotated, tmp_path):
    gputap("run", "-o", tmp_path, annotated, "die", status=None)
    assert [(item["name"], item["end_ns"]) for item in shown(tmp_path)] == [("doomed", None)]
    assert gputap_json("report", tmp_path)["ranges"][0]["unfinished"] == 1


def test_counters_in_names_fold(annotated, tmp_path):
    gputap("run", "-o", tmp_path, "sh", "-c", '"$0" steps 4; "$0" steps 10000', annotated)
    assert range_counts(tmp_path) == {
        "step #": 10004,
        "step #/layer 1": 5002,
        "step #/layer 2": 5002,
    }
    assert len(shown(tmp_path, "--range", "step 9999")) == 2


@pytest.mark.parametrize("scene", ["words", "leaks"])
def test_endless_names_are_all_counted(annotated, tmp_path, scene):
    gputap("run", "-o", tmp_path, annotated, scene, 70000)
    counts = range_counts(tmp_path)
    assert sum(counts.values()) == 140000 and len(counts) < 20000


def test_the_users_own_nvtx_tool_stays(tmp_path):
    name = "NVTX_INJECTION64_PATH"
    assert gputap("run", "-o", tmp_path, "printenv", name, env={name: "mine"}).stdout == "mine\n"


@pytest.mark.parametrize("style", ["linked", "local module"])
def test_roctx(roctx, tmp_path, style):
    script = f"import ctypes; ctypes.CDLL('{roctx}/module.so').main()"
    command = [roctx / "user"] if style == "linked" else [sys.executable, "-c", script]
    record_as_untraced(tmp_path, *command)
    assert outline(tmp_path) == [
        ("mark", "here", "all/outer/inner"),
        ("range", "inner", "all/outer/inner"),
        ("range", "outer", "all/outer"),
        ("range", "all", "all"),
    ]
    assert shown(tmp_path)[0]["thread_name"] == "boss"


def test_roctx_through_dlsym(roctx, tmp_path):
    script = f"""import ctypes
print(hasattr(ctypes.CDLL(None), "roctxRangePushA"))
roctx = ctypes.CDLL("{roctx}/libroctx64.so")
print(roctx.roctxRangePushA(b"looked up"), roctx.roctxRangePop(), roctx.roctxRangePop())"""
    record_as_untraced(tmp_path, sys.executable, "-c", script)
    assert range_counts(tmp_path) == {"looked up": 1}
