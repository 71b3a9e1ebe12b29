"""`gputap att` on kernels that clang compiles and streams that att_streams.py encodes."""

import functools
import json
import os
import random
import shutil

import pytest
from att_streams import LOAD_BASE, CodeObject, assemble, costs_of, new_stream, read_rows, write_run
from harness import ROOT, execute, gputap

SOURCES = ROOT / "tests" / "att"
GPUS = ["gfx90a", "gfx950", "gfx1100", "gfx1200"]
TABLE = "stats_ui_output_agent_5_dispatch_1.csv"
FOLDER = "ui_output_agent_5_dispatch_1"


@pytest.fixture(scope="module", name="kernel")
def kernel_fixture(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    return functools.cache(lambda gpu: CodeObject(SOURCES / "sum.cl", gpu, folder / gpu))


def straight(code, **options):
    """One wave that takes no conditional branch, with gaps and stalls of three ticks."""
    stream = new_stream(code, markers=options.pop("markers", True))
    stream.add_wave(0, 10, code.path_from(code.entry, lambda: False), lambda: 3, **options)
    return stream


def random_stream(code, chance, waves=3):
    stream = new_stream(code)
    for slot in range(8):
        time = 1
        for _ in range(waves):
            path = code.path_from(code.entry, lambda: chance.random() < 0.6)
            delays = functools.partial(chance.choice, [0, 0, 0, 1, 2, 9, 700])
            time = stream.add_wave(slot, time + chance.randrange(50), path, delays) + 1
    return stream


def decode(tmp_path, code, streams, *options, **settings):
    run = write_run(tmp_path / "run", code, streams)
    return gputap("att", run, "-o", tmp_path / "out", *options, **settings)


def statistics(table):
    return {int(row["Vaddr"]): costs_of(row) for row in read_rows(table) if row["Hitcount"] != "0"}


def read_json(tmp_path, name):
    return json.loads((tmp_path / "out" / FOLDER / name).read_text(encoding="utf-8"))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("gpu", GPUS)
def test_random_waves_give_the_costs_that_were_encoded(gpu, kernel, tmp_path):
    code = kernel(gpu)
    streams = [random_stream(code, random.Random(seed)) for seed in range(3)]
    assert "wrote 1 dispatch" in decode(tmp_path, code, streams).stderr.splitlines()[0]
    addresses = {address for stream in streams for address in stream.expected}
    assert statistics(tmp_path / "out" / TABLE) == {
        address: [sum(column) for column in zip(*(stream.expected[address] for stream in streams))]
        for address in addresses
    }
    label, *rows = read_rows(tmp_path / "out" / TABLE)
    assert label["Instruction"] == "; sum"
    assert all(row["Instruction"] == code.instructions[int(row["Vaddr"])].text for row in rows)
    assert len(list((tmp_path / "out" / FOLDER).glob("se*_wv*.json"))) == 3 * 8 * 3

    gputap("att", tmp_path / "run", "-o", tmp_path / "again")
    assert contents(tmp_path / "again") == contents(tmp_path / "out")


@pytest.mark.parametrize("gpu", GPUS[1:])
def test_damaged_streams_give_consistent_results(gpu, kernel, tmp_path):
    code, chance = kernel(gpu), random.Random(5)
    whole = random_stream(code, chance, waves=1).encode()
    streams = []
    for _ in range(40):
        data = bytearray(whole[: chance.randrange(200, len(whole))])
        for _ in range(chance.choice([1, 10, 300])):
            data[chance.randrange(8, len(data))] = chance.randrange(256)
        streams.append(bytes(data))
    decode(tmp_path, code, streams)
    waves = [read_json(tmp_path, path.name) for path in (tmp_path / "out").glob("*/se*_wv*.json")]
    rows = [step[4] for wave in waves for step in wave["wave"]["instructions"] or [] if step[4]]
    assert rows
    for row in read_json(tmp_path, "code.json")["code"]:
        assert row[6] == rows.count(row[2])


@pytest.mark.parametrize("gpu", GPUS[1:])
def test_barriers_messages_and_calls(gpu, tmp_path):
    barrier = ["s_barrier_signal -1", "s_barrier_wait -1"] if gpu == "gfx1200" else ["s_barrier"]
    lines = ["v_nop", *barrier, "s_nop 0", "v_nop", "s_sendmsg sendmsg(MSG_INTERRUPT)", "s_nop 1"]
    lines += ["s_swappc_b64 s[2:3], s[0:1]", "s_endpgm"]
    callee = ".type f,@function\nf: v_nop\ns_setpc_b64 s[2:3]\n.size f,.-f"
    code = assemble(tmp_path, gpu, lines, before=callee)
    function, code.entry = code.entry, code.entry + 256
    end = max(code.instructions)
    path = [step for at in (code.entry, function, end) for step in code.path_from(at, None)]
    stream = new_stream(code)
    stream.add_wave(0, 1, path)
    decode(tmp_path, code, [stream])
    assert statistics(tmp_path / "out" / TABLE) == stream.expected
    rows = read_json(tmp_path, "code.json")["code"]
    steps = read_json(tmp_path, "se0_sm0_sl0_wv0.json")["wave"]["instructions"]
    assert [rows[step[4]][0] for step in steps] == [instruction.text for instruction, _ in path]


LOAD = "global_load_b32 v0, v[0:1], off"
WAITS = {
    "gfx950": (
        ["global_load_dword v0, v[0:1], off"] * 2
        + ["s_waitcnt vmcnt(1)", "ds_read_b32 v0, v0", "s_load_dword s0, s[0:1], 0"]
        + ["s_waitcnt lgkmcnt(1)", "flat_load_dword v0, v[0:1]", "s_waitcnt vmcnt(0) lgkmcnt(0)"],
        [(3, [1]), (8, [7, 4, 5]), (8, [2])],
    ),
    "gfx1100": (
        [LOAD, "global_store_b32 v[0:1], v0, off", "s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0"],
        [(3, [1]), (4, [2])],
    ),
    "gfx1200": (
        [LOAD, LOAD, "ds_load_b32 v0, v0", "s_load_b32 s0, s[0:1], 0"]
        + ["s_wait_loadcnt_dscnt 0x100", "s_wait_kmcnt 0", "s_wait_idle"],
        [(5, [1]), (5, [3]), (6, [4]), (7, [2])],
    ),
}


@pytest.mark.parametrize("gpu", WAITS)
def test_waits_list_what_they_retire(gpu, tmp_path):
    lines, expected = WAITS[gpu]
    code = assemble(tmp_path, gpu, [*lines, "s_endpgm"])
    decode(tmp_path, code, [straight(code)])
    waits = read_json(tmp_path, "se0_sm0_sl0_wv0.json")["wave"]["waitcnt"]
    assert [(wait, [row for row, _ in rows]) for wait, rows in waits] == expected


def test_summary_names_the_stalling_line_and_the_load(kernel, tmp_path):
    code = kernel("gfx950")
    text = decode(tmp_path, code, [straight(code)]).stdout
    assert text.startswith("sum\n") and f"{SOURCES}/sum.cl:8" in text
    assert any(
        "waits on" in line and "global_load" in line and "scale.h:2 -> sum.cl:8" in line
        for line in text.splitlines()
    )
    write_run(tmp_path / "run", code, [straight(code)], dispatch=2)
    summary = json.loads(gputap("att", "run", "--json", "--format", "csv", cwd=tmp_path).stdout)
    (total,) = summary["kernels"]
    assert total["hits"] == 2 * len(straight(code).expected)
    assert total["stall"] == sum(row["stall"] for row in total["instructions"]) > 0
    assert [path.suffix for path in (tmp_path / summary["output"]).iterdir()] == [".csv"] * 2


def snapshot_of(tmp_path, path):
    node = read_json(tmp_path, "snapshots.json")
    for part in path.parts:
        node = node[os.fsencode(part).decode(errors="replace")]
    return (tmp_path / "out" / FOLDER / node).read_bytes()


def test_moved_sources_in_an_odd_folder_are_copied(tmp_path):
    built = tmp_path / os.fsdecode(b'a "b", c:\\d \xff')
    shutil.copytree(SOURCES, built)
    code = CodeObject(built / "sum.cl", "gfx1200", tmp_path / "k.out")
    built.rename(tmp_path / "moved")
    assert "--source-map" in decode(tmp_path, code, [straight(code)]).stderr
    shutil.rmtree(tmp_path / "out")
    decode(tmp_path, code, [straight(code)], "--source-map", f"{built}/={tmp_path}/moved")
    for name in ("sum.cl", "scale.h"):
        assert snapshot_of(tmp_path, built / name) == (SOURCES / name).read_bytes()
    shown = os.fsencode(built).decode(errors="replace")
    source = f"{shown}/scale.h:2 -> {shown}/sum.cl:8"
    sources = [row["Source"] for row in read_rows(tmp_path / "out" / TABLE)]
    assert any(text.startswith(source) for text in sources)
    assert sources == [row[3] for row in read_json(tmp_path, "code.json")["code"]]


def test_only_source_files_are_copied(tmp_path):
    (tmp_path / "id_rsa").write_text("secret")
    (tmp_path / "link.c").symlink_to("id_rsa")
    (tmp_path / "binary.c").write_bytes(b"secret\0")
    os.mkfifo(tmp_path / "pipe.c")
    (tmp_path / "real.c").write_text("source")
    lines = []
    for name in ["id_rsa", "link.c", "binary.c", "pipe.c", "real.c"]:
        lines += [f'#line 1 "{tmp_path / name}"', '__asm__ volatile("v_nop");']
    (tmp_path / "k.cl").write_text("\n".join(["__kernel void k(void) {", *lines, "}"]))
    code = CodeObject(tmp_path / "k.cl", "gfx950", tmp_path / "k.out")
    decode(tmp_path, code, [straight(code)])
    assert "id_rsa:1" in (tmp_path / "out" / TABLE).read_text()
    assert snapshot_of(tmp_path, tmp_path / "real.c") == b"source"
    assert not any(b"secret" in data for data in contents(tmp_path / "out").values())


def test_odd_kernel_names_stay_text(tmp_path):
    code = assemble(tmp_path, "gfx950", ["v_nop", "s_endpgm"], name="nnnnnnnn")
    code.path.write_bytes(code.path.read_bytes().replace(b"nnnnnnnn", b'=",\\:\xff\n\x1b'))
    assert "\x1b" not in decode(tmp_path, code, [straight(code)]).stdout
    name = '=",\\:\ufffd\n\x1b'
    assert read_rows(tmp_path / "out" / TABLE)[0]["Instruction"] == f";' {name}"
    assert read_json(tmp_path, "code.json")["code"][0][0] == f"; {name}"
    assert read_json(tmp_path, "occupancy.json")["dispatches"]["1"] == name


def test_load_base_serves_a_stream_without_markers(kernel, tmp_path):
    code = kernel("gfx1100")
    stream = straight(code, markers=False)
    assert "--load-base ID=ADDRESS" in decode(tmp_path, code, [stream]).stderr
    shutil.rmtree(tmp_path / "out")
    decode(tmp_path, code, [stream], "--load-base", f"1={LOAD_BASE:#x}")
    assert statistics(tmp_path / "out" / TABLE) == stream.expected

    advice = gputap("hot", tmp_path / "run", status=2).stderr
    assert "--load-base ID=ADDRESS" in advice and "--sample" not in advice
    assert "sum.cl" in gputap("hot", tmp_path / "run", "--load-base", f"1={LOAD_BASE:#x}").stdout


def test_results_do_not_depend_on_how_the_input_is_named(kernel, tmp_path):
    code = kernel("gfx950")
    run = write_run(tmp_path / "run", code, [straight(code, ends=False), b"no thread trace"])
    next(run.rglob("*.out")).write_bytes(b"no ELF file")
    (run / "renamed.att").touch()
    gputap("att", run, "-o", tmp_path / "out", status=2)
    gputap("att", ".", "-o", tmp_path / "again", cwd=run, status=2)
    assert len(read_json(tmp_path, "problems.json")) == 4
    assert contents(tmp_path / "again") == contents(tmp_path / "out")


@pytest.mark.parametrize("gpu", GPUS[1:])
def test_each_kind_of_gap_has_its_message(gpu, kernel, tmp_path):
    code = kernel(gpu)
    cut, lossy = straight(code, ends=False), straight(code)
    lossy.lose_data(4)
    run = tmp_path / "run"
    for dispatch, stream in enumerate([cut, lossy, new_stream(code)], 1):
        write_run(run, code, [stream], dispatch=dispatch)
    first, second, third, _ = gputap("att", run, "-o", tmp_path / "out").stderr.splitlines()
    assert "0_1.att is cut short" in first
    assert "0_2.att: the GPU lost data" in second
    assert "dispatch 3 of agent 5 has no instructions" in third
    assert statistics(tmp_path / "out" / TABLE) == cut.expected

    (object_path,) = run.rglob("*.out")
    object_path.write_bytes(b"no ELF file")
    assert f"cannot read code object {object_path}" in gputap("att", run, cwd=tmp_path).stderr
    object_path.unlink()
    assert "code object 1 is missing" in gputap("att", run, "-o", tmp_path / "bare").stderr
    assert (tmp_path / "bare" / FOLDER / "se0_sm0_sl0_wv0.json").exists()


@pytest.mark.parametrize(
    "header, words",
    [(0x11 | 2 << 7, "gfx10"), (0x11 | 5 << 7, "MI400"), (0x0A21646C726F77, "does not start as")],
)
def test_a_stream_that_cannot_be_decoded_spoils_no_other(header, words, kernel, tmp_path):
    code = kernel("gfx1200")
    done = decode(tmp_path, code, [header.to_bytes(32, "little"), straight(code)], status=2)
    assert words in done.stderr and (words.startswith("does") or "--decoder FILE" in done.stderr)
    assert statistics(tmp_path / "out" / TABLE) == straight(code).expected


def test_processes_are_kept_apart(kernel, tmp_path):
    runs = {"my_run_1": kernel("gfx950"), "my_run_2": kernel("gfx1200")}
    for prefix, code in runs.items():
        write_run(tmp_path / "run", code, [straight(code)], prefix)
    gputap("att", tmp_path / "run", "-o", tmp_path / "out")
    for prefix, code in runs.items():
        assert statistics(tmp_path / "out" / f"process_{prefix}" / TABLE) == straight(code).expected


def test_results_are_never_overwritten(kernel, tmp_path):
    code = kernel("gfx950")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / TABLE).symlink_to(tmp_path / "elsewhere")
    assert "is in the way" in decode(tmp_path, code, [straight(code)], status=2).stderr
    assert os.listdir(tmp_path / "out") == [TABLE] and not (tmp_path / "elsewhere").exists()
    for folder in ("att-results", "att-results-2"):
        assert gputap("att", "run", cwd=tmp_path).stderr.endswith(f"to {folder}\n")


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["."], "no file named"),
        (["absent"], "absent: No such file"),
        ([".", "--format", "xml"], "--format xml"),
        ([".", "--load-base", "0x1000"], "ID=ADDRESS"),
        ([".", "--source-map", "a"], "OLD=NEW"),
    ],
)
def test_mistakes_are_named(arguments, words, tmp_path):
    assert words in gputap("att", *arguments, cwd=tmp_path, status=2).stderr
    assert not os.listdir(tmp_path)


def build_plugin(path, *flags):
    path.parent.mkdir(exist_ok=True)
    execute("cc", "-shared", "-fPIC", *flags, SOURCES / "stand_in_decoder.c", "-o", path)
    return path


@pytest.mark.parametrize("early", [False, True])
def test_both_plugin_interfaces_feed_the_writers(early, kernel, tmp_path):
    code = kernel("gfx950")
    name = "libatt_decoder_trace.so" if early else "librocprof-trace-decoder.so"
    plugin = build_plugin(tmp_path / "lib" / name, *["-DEARLY"] * early)
    env = {"ROCPROF_ATT_LIBRARY_PATH": f"{tmp_path}/none::{plugin.parent}"}
    done = decode(tmp_path, code, [code.entry.to_bytes(8, "little")], env=env)
    assert "lost data" in done.stderr
    path = code.path_from(code.entry, lambda: False)
    costs = statistics(tmp_path / "out" / TABLE)
    assert all(costs[instruction.address] == [1, 7, 2, 3] for instruction, _ in path)
    assert read_json(tmp_path, "se0_sm2_sl3_wv0.json")["wave"]["waitcnt"]
    assert read_json(tmp_path, "occupancy.json")["0"] == [[100, 1, 2, 3, 1, 1]]

    write_run(tmp_path / "run", code, [b"bad"])
    done = gputap("att", "../run", "--decoder", name, cwd=plugin.parent, status=2)
    assert "status 4: bad stream" in done.stderr


def test_a_missing_plugin_lists_each_place_tried(tmp_path):
    plugin = build_plugin(tmp_path / "b" / "librocprof-trace-decoder.so", "-DINCOMPLETE")
    env = {"ROCPROF_ATT_LIBRARY_PATH": f"{tmp_path}/a:{tmp_path}/b"}
    tried = gputap("att", tmp_path, env=env, status=2).stderr.splitlines()[:-1]
    assert len(tried) == 4
    assert f"{tmp_path}/a/libatt_decoder_trace.so" in tried[1] and "No such file" in tried[1]
    assert f"{plugin}: it lacks rocprof_trace_decoder_get_info_string" in tried[2]
