"""run --sample, and what hot, report and export make of it."""

import collections
import gzip
import shutil
import sys

import pytest
from harness import BUILD, ROOT, SOURCES, environment, execute, gputap, gputap_json, report, site
from readers import PPROF_PROTO, messages_of

WASTEFUL = BUILD / "tests" / "time" / "wasteful"
SOURCE = ROOT / "tests" / "time" / "wasteful.c"


def sample(trace, *command):
    done = gputap("run", "-q", "--sample", "-o", trace, *command)
    if "CPU sampling is off" in done.stderr:
        pytest.skip(done.stderr)


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    """A trace whose program has since been deleted."""
    folder = tmp_path_factory.mktemp("sampled run")
    program = shutil.copy(WASTEFUL, folder)
    sample(folder / "trace", program, "host", 20, 1_000_000)
    (folder / "wasteful").unlink()
    return folder / "trace"


def stacks(trace, folder):
    gputap("export", trace, "--format", "folded", "-o", folder / "folded")
    lines = [line.rpartition(" ") for line in (folder / "folded").read_text().splitlines()]
    return [(stack.split(";"), int(hits)) for stack, _, hits in lines]


def test_unwinds_every_thread_from_before_main(sampled, tmp_path):
    hits = collections.Counter()
    for stack, count in stacks(sampled, tmp_path):
        hits.update(dict.fromkeys(stack, count))
        if "prepare_input" in stack:  # With a cold cache, PoCL's linker is sampled too.
            assert stack[:2] == ["wasteful", "_start"]
            assert ";main;waste;prepare_input" in ";".join(stack)
    for function, seconds in [
        ("before_any_call", 0.1),
        ("on_another_thread", 0.1),
        ("prepare_input", 0.2),
    ]:
        assert hits[function] == pytest.approx(249 * seconds, rel=0.4), function


def test_report_names_the_host_code_and_the_use(sampled):
    summary = report(sampled)
    (finding,) = [row for row in summary["findings"] if row["cause"] == "host code"]
    assert finding["host_functions"][0]["name"] == "prepare_input"
    assert "before_any_call" not in str(finding)
    usage = summary["processes"][0]["usage"]
    assert usage == sorted(usage, key=lambda point: point["cpu_ns"])
    assert usage[-1]["cpu_ns"] > 3e8 and max(point["memory_bytes"] for point in usage) > 16 << 20


def test_hot_has_lines_instructions_and_kernels(sampled):
    first = gputap_json("hot", sampled, "--kernel", "prepare_input")[0]
    lines = SOURCE.read_text().splitlines()
    (number,) = [n for n, line in enumerate(lines, 1) if line.endswith("// spin")]
    assert f"wasteful.c:{number} -> " in first["source"] and first["instruction"]
    assert "sink = sink * 0.5 + 1" in gputap("hot", sampled).stdout
    assert {row["function"] for row in gputap_json("hot", sampled, "-k", "gr?nd")} == {"grind"}


def test_pprof_agrees_with_folded(sampled, tmp_path):
    gputap("export", sampled, "--format", "pprof", "-o", tmp_path / "profile")
    message = gzip.decompress((tmp_path / "profile").read_bytes())
    profile = messages_of(PPROF_PROTO).Profile.FromString(message)
    names = {function.id: profile.string_table[function.name] for function in profile.function}
    leaves = {place.id: names[place.line[0].function_id] for place in profile.location}
    hits = collections.Counter()
    for sample in profile.sample:
        assert sample.value[1] == sample.value[0] * profile.period
        hits[leaves[sample.location_id[0]]] += sample.value[0]
    for stack, count in stacks(sampled, tmp_path):
        hits[stack[-1]] -= count
    assert profile.string_table[0] == "" and len(hits) > 3 and not any(hits.values())


def test_damage_is_reported(sampled, tmp_path):
    copy = shutil.copytree(sampled, tmp_path / "trace")
    (file,) = [path for path in copy.glob("*.samples") if path.stat().st_size > 2000][:1]
    whole = file.read_bytes()
    for place in range(100, len(whole), len(whole) // 6):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        done = gputap("hot", copy, status=None)
        assert done.returncode in (0, 2) and "CPU samples are missing" in done.stderr


def test_goes_on_tracing_where_it_is_forbidden(trace):
    forbid = BUILD / "tests" / "time" / "without_perf_events"
    done = execute(
        forbid, BUILD / "bin/gputap", "run", "--sample=99", "-o", trace, WASTEFUL, "none"
    )
    assert done.stderr.count("perf_event_paranoid") == 1
    assert report(trace)["kernels"][0]["launches"] == 40
    assert "run --sample" in gputap("hot", trace, status=2).stderr
    assert "from 1 to" in gputap("run", "--sample=0", "true", status=2).stderr


@pytest.mark.parametrize("name", ["torch-oldest", "debian", "python-newest"])
def test_flame_graphs_have_python_frames(name, trace, tmp_path):
    python = sys.executable if name == "debian" else environment(name) / "bin" / "python"
    sample(trace, python, "-B", SOURCES / "python_busy.py")
    hits = collections.Counter()
    for stack, count in stacks(trace, tmp_path):
        hits.update({frame.partition(" (python_busy.py:")[0]: count for frame in stack})
        if f"without_the_gil ({site('python_busy.py', 'native')})" in stack[:-1]:
            hits["native frames"] += count
    made = "<module> (one.py:1)", "<module> (other.py:2)"
    for frame in "on_a_thread", "generator", "coroutine", "native frames", "in_a_child", *made:
        assert hits[frame] == pytest.approx(249 * 0.2, rel=0.5), frame


def test_findings_and_hot_name_python_lines(trace):
    sample(trace, sys.executable, "-B", SOURCES / "python_sites.py", "slow_host", 25)
    spin, launch = (site("python_sites.py", comment) for comment in ("spin", "launch"))
    (finding,) = [row for row in report(trace)["findings"] if row["cause"] == "host code"]
    assert (finding["site"], finding["host_functions"][0]["name"]) == (launch, f"prepare ({spin})")
    listing = gputap("hot", trace, "--kernel", "prepare").stdout
    assert f"{spin}  sum(range(20000))" in listing and "0x" not in listing
