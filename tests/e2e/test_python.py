"""Python stacks, against the interpreter's own account of them, and the sites that they give."""

import json
import re
import signal
import sys
from pathlib import Path

import pytest
from harness import SOURCES, environment, execute, gputap, record, report, show, show_json, site

STACKS = SOURCES / "python_stacks.py"
SITES = SOURCES / "python_sites.py"
CALL = "ctypes.CDLL('libOpenCL.so.1').clCreateBuffer(None, 0, 1, None, None)"


def newest():
    return environment("python-newest") / "bin" / "python"


def interpreter(name):
    return sys.executable if name == "debian" else environment(name) / "bin" / "python"


@pytest.fixture(params=["torch-oldest", "debian", "torch-newest", "python-newest"])
def python(request):
    """3.9, 3.11, 3.13 and 3.14."""
    return interpreter(request.param)


def python_frames(call):
    return [[f["file"], f["line"], f["function"]] for f in call["stack"] if "address" not in f]


def probes(trace, *command, **options):
    """What each probe printed, with its call."""
    printed = record(trace, *command, **options).stdout.splitlines()
    calls = {
        (call["pid"], int(call["args"][2]["value"])): call
        for call in show_json(trace, "--stacks")
        if call["name"] == "clCreateBuffer"
    }
    assert len(calls) == len(printed) > 0
    return [(probe, calls[probe["pid"], probe["number"]]) for probe in map(json.loads, printed)]


def notices(trace):
    return [notice for process in report(trace)["processes"] for notice in process["notices"]]


def test_stacks_are_those_of_the_interpreter(python, trace):
    scenes = "frames", "threads", "churn", "workers", "killed"
    for probe, call in probes(trace, python, "-B", STACKS, *scenes, status=-signal.SIGKILL):
        own, probing, *outer = python_frames(call)
        assert [own[2], probing[2]] == ["<lambda>", "probe"]
        assert outer == probe["stack"]
        assert call["site"] == f"{Path(own[0]).name}:{own[1]}"
        assert call["stack_is_whole"]
    assert not notices(trace)


def test_calls_while_python_ends(python, trace):
    ((probe, call),) = probes(trace, python, "-B", STACKS, "ending")
    assert python_frames(call)[2:] == probe["stack"]


def test_a_very_deep_stack_keeps_its_inner_frames(trace):
    ((probe, call),) = probes(trace, sys.executable, "-B", STACKS, "deep")
    assert python_frames(call)[2:] == probe["stack"][:1022] and not call["stack_is_whole"]


def test_an_unknown_interpreter_gets_native_sites_and_one_notice(trace):
    python = environment("python-free-threaded") / "bin" / "python"
    for _, call in probes(trace, python, "-B", STACKS, "threads", "churn"):
        assert call["site"] and call["stack"] and not python_frames(call)
    (notice,) = notices(trace)
    assert "no Python lines" in notice and "3.14" in notice


@pytest.mark.parametrize("name", ["torch-oldest", "torch-newest"])
def test_modules_have_the_paths_they_were_reached_by(name, trace):
    found = probes(trace, interpreter(name), "-B", SOURCES / "module_paths.py")
    assert [call.get("module", "") for _, call in found] == [probe["module"] for probe, _ in found]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A virtual environment with a package, its script, and an editable one."""
    folder = tmp_path_factory.mktemp("project")
    execute(sys.executable, "-m", "venv", "--without-pip", folder / "env")
    (packages,) = folder.glob("env/lib/*/site-packages")
    files = {
        packages
        / "binding.py": f"import ctypes\ndef call():\n  {CALL}\ndef steps():\n  yield call()",
        packages / "starting.py": "import binding\nbinding.call()\n",
        packages / "generating.py": "import binding\ndef call():\n  exec('binding.call()')\n",
        packages / "settings.py": "import binding, dataclasses\n@dataclasses.dataclass\n"
        "class Settings:\n  def __post_init__(self):\n    binding.call()\n",
        packages / "editable.pth": f"{folder}/lib/python3-tools\n",
        folder / "lib/python3-tools/edited.py": "import binding\n\ndef call():\n  binding.call()\n",
        folder / "env/bin/tool": "import binding\nbinding.call()\n",
        folder / "bin/own": "import binding\nbinding.call()\n",
    }
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    return folder


@pytest.mark.parametrize(
    "line, expected",
    [
        ("binding.call()", "main.py:2"),
        ("generating.call()", "main.py:2"),
        ("settings.Settings()", "main.py:2"),
        ("edited.call()", "edited.py:4"),
        ("contextlib.contextmanager(binding.steps)().__enter__()", "main.py:2"),
        ("importlib.import_module('starting')", "main.py:2"),  # Through frozen modules.
        ("exec('\\n\\nbinding.call()')", "<string>:3"),
        ("exec(compile('binding.call()', '<generated 7>', 'exec'))", "<generated 7>:1"),
        ("threading.Thread(target=binding.call).start()", "binding.py:3"),
    ],
)
def test_the_site_is_in_the_users_own_code(project, line, expected, tmp_path, trace):
    imports = "import binding, contextlib, edited, generating, importlib, settings, threading"
    (tmp_path / "main.py").write_text(f"{imports}\n{line}\n")
    record(trace, project / "env/bin/python", "-B", tmp_path / "main.py")
    assert [call["site"] for call in show_json(trace)] == [expected]


@pytest.mark.parametrize(
    "arguments, expected",
    [
        (["-c", "import binding\nbinding.call()"], "<string>:2"),
        (["-c", "import generating\ngenerating.call()"], "<string>:2"),
        (["-c", "import settings" + "\n" * 9 + "settings.Settings()"], "<string>:10"),
        (["-c", "import binding\nclass A:\n  def __init__(_): binding.call()\nA()"], "<string>:3"),
        (["-"], "<stdin>:3"),
        (["-m", "starting"], "binding.py:3"),
        (["env/bin/tool"], "binding.py:3"),
        (["bin/own"], "own:2"),
    ],
)
def test_ways_to_start_a_program(project, arguments, expected, trace):
    typed = "import binding\n\nbinding.call()"
    record(trace, "env/bin/python", "-B", *arguments, cwd=project, input=typed)
    assert [call["site"] for call in show_json(trace)] == [expected]


def test_notebook_cells(tmp_path, trace):
    cells = f"import ctypes\ndef call():\n  {CALL}", "x = 1\ncall()", f"%time {CALL}"
    homes = dict.fromkeys(["HOME", "TMPDIR"], tmp_path)
    record(trace, newest(), SOURCES / "python_notebook.py", *cells, cwd=tmp_path, env=homes)
    first, timed = show_json(trace, "--stacks")
    (defining, *_), (calling, line, _) = python_frames(first)[:2]
    assert "ipykernel_" in defining and defining != calling and line == 2
    assert first["site"] == f"{Path(defining).name}:3"
    assert timed["site"] == "<timed eval>:1"


def place(comment):
    return site(SITES.name, comment)


@pytest.mark.parametrize("name", ["torch-oldest", "debian", "python-newest"])
def test_pyopencl_in_show_and_report(name, trace):
    record(trace, interpreter(name), "-B", SITES, "mistakes", 0)
    sites = {call.get("kernel") or call["name"]: call.get("site") for call in show_json(trace)}
    expected = {"root": "launch", "clBuildProgram": "build", "clEnqueueReadBuffer": "read"}
    expected["clGetProgramInfo"] = "binaries"
    assert {call: sites[call] for call in expected} == {c: place(at) for c, at in expected.items()}
    rows = json.loads(gputap("report", trace, "--by", "line", "--json").stdout)["lines"]
    times = [max(row["host_ns"], row["device_ns"] or 0) for row in rows]
    assert times == sorted(times, reverse=True)
    summary = report(trace)
    assert place("failure") in [row["site"] for row in summary["failures"]]
    assert place("leak") in [row["site"] for row in summary["unreleased"]]
    text = "\n".join(show(trace, "--stacks", "--kernel", "root"))
    assert re.search(rf"from .*_cl\..*from step at {place('launch')}\n +from mistakes ", text, re.S)


def test_check_diff_and_exports_have_the_line(tmp_path):
    good, bad = tmp_path / "good", tmp_path / "bad"
    for trace, less in (good, 0), (bad, 5):
        gputap("run", "-q", "--capture", "-o", trace, sys.executable, "-B", SITES, "mistakes", less)
    for command in ["check", bad], ["diff", good, bad]:
        assert place("launch") in gputap(*command, status=1).stdout
        assert json.loads(gputap(*command, "--json", status=1).stdout)["first"]["site"] == place(
            "launch"
        )
    for form in "chrome", "perfetto", "csv", "sqlite":
        gputap("export", good, "--format", form, "-o", tmp_path / form)
        assert place("launch").encode() in (tmp_path / form).read_bytes(), form
    gputap("export", good, "--format", "html", "-o", tmp_path / "html")
    assert place("leak") in (tmp_path / "html").read_text()
