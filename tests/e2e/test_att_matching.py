"""The decoder's own rules: matching steps to instructions where the two do not simply agree."""

import json
import random

import pytest
from att_streams import Instruction, assemble, new_stream, unit_of, write_run
from harness import gputap

GPUS = ["gfx950", "gfx1100", "gfx1200"]
VECTOR, SCALAR, LDS, NOP = "v_nop", "s_mov_b32 s0, s1", "ds_read_b32 v0, v0", "s_nop 0"
LOAD = "global_load_dword v0, v[0:1], off"


def decode(tmp_path, code, streams):
    """Returns the messages, and each stream's steps with addresses for rows; None if unmatched."""
    done = gputap("att", write_run(tmp_path / "run", code, streams), "-o", tmp_path / "out")
    (folder,) = (tmp_path / "out").glob("ui_*")
    rows = json.loads((folder / "code.json").read_text())["code"]
    waves = []
    for engine in range(len(streams)):
        wave = json.loads((folder / f"se{engine}_sm0_sl0_wv0.json").read_text())["wave"]
        waves.append(
            [[*step, rows[row][5] if row else None] for *step, row in wave["instructions"]]
        )
    return done.stderr, waves


def stream_of(code, path, delay=lambda: 1):
    stream = new_stream(code)
    stream.add_wave(0, 1, path, delay)
    return stream


def addresses(path):
    return [op.address for op, taken in path if unit_of(op.text, taken) != "silent"]


def addresses_found(steps):
    return [step[4] for step in steps]


def traced_as(text, step):
    return step[0]._replace(text=text), False


def random_kernel(folder, gpu, chance):
    pieces = [VECTOR, VECTOR, SCALAR, LDS, LOAD, NOP, f"{NOP}\n" * 5, f"s_cbranch_scc0 2\n{LDS}"]
    pieces += ["s_sendmsg sendmsg(MSG_INTERRUPT)"]
    pieces += ["s_barrier_signal -1\ns_barrier_wait -1" if gpu == "gfx1200" else "s_barrier"] * 2
    pieces += [] if gpu == "gfx950" else ["s_delay_alu 0"]
    return assemble(folder, gpu, [*chance.choices(pieces, k=200), "s_endpgm"])


@pytest.mark.parametrize("gpu", GPUS)
def test_random_kernels_are_followed_to_their_end(gpu, tmp_path):
    """Some instructions are skipped, and some barrier waits have a token. Both are immediates."""
    chance = random.Random(gpu)
    code = random_kernel(tmp_path, gpu, chance)

    def vary(step):
        may_vary = gpu != "gfx950" and step[0].text.startswith(("v_", "ds_", "s_barrier_wait"))
        return traced_as(NOP, step) if may_vary and chance.random() < 0.3 else step

    paths = [list(code.path_from(code.entry, lambda: chance.random() < 0.5)) for _ in range(20)]
    streams = [stream_of(code, map(vary, path), lambda: chance.choice([0, 1, 9])) for path in paths]
    messages, waves = decode(tmp_path, code, streams)
    assert [addresses_found(steps) for steps in waves] == [addresses(path) for path in paths]
    assert "match no code" not in messages


def test_a_mnemonic_without_tokens_spoils_no_other(tmp_path):
    chance = random.Random(1)
    code = assemble(tmp_path, "gfx950", [*chance.choices([VECTOR, SCALAR, LDS], k=300), "s_endpgm"])
    path = [step for step in code.path_from(code.entry, None) if step[0].text != SCALAR]
    _, (steps,) = decode(tmp_path, code, [stream_of(code, path)])
    assert addresses_found(steps) == addresses(path)


@pytest.mark.parametrize("gpu", GPUS)
def test_one_misfit_spoils_no_other_step(gpu, tmp_path):
    code = assemble(
        tmp_path, gpu, [*[VECTOR, SCALAR, LDS] * 3, LOAD, *[VECTOR, SCALAR] * 3, "s_endpgm"]
    )
    path = list(code.path_from(code.entry, None))
    before, load, after = path[:9], path[9], path[10:]
    stray = Instruction(None, 4, "s_load"), False
    cases = [before + after, [*before, stray, load, *after], [*before, stray, *after]]
    messages, waves = decode(tmp_path, code, [stream_of(code, case) for case in cases])
    assert [addresses_found(steps) for steps in waves] == [addresses(case) for case in cases]
    assert "2 of 51 executed instructions match no code" in messages


@pytest.mark.parametrize("gpu", GPUS)
def test_a_loop_brings_a_lost_wave_back(gpu, tmp_path):
    code = assemble(tmp_path, gpu, [*[VECTOR] * 8, "s_cbranch_scc0 -9", "s_endpgm"])
    path = list(code.path_from(code.entry, iter([True] * 9 + [False]).__next__))
    lost = path[:8] + path[9:]  # The first branch has no step.
    _, (steps,) = decode(tmp_path, code, [stream_of(code, lost)])
    assert addresses_found(steps) == addresses(lost[:8]) + [None] * 8 + addresses(lost[16:])


def test_swapped_reports_keep_the_order_of_issue(tmp_path):
    code = assemble(tmp_path, "gfx950", [LDS, SCALAR, VECTOR, LDS, "s_endpgm"])
    path = list(code.path_from(code.entry, None))
    swapped = [path[0], path[2], path[1], *path[3:]]
    _, waves = decode(tmp_path, code, [stream_of(code, path), stream_of(code, swapped)])
    assert waves[0] == waves[1]


@pytest.mark.parametrize("replays", [1, 3])
def test_replays_lengthen_the_step_that_they_repeat(replays, tmp_path):
    code = assemble(tmp_path, "gfx950", [LOAD, VECTOR, "s_endpgm"])
    stream = new_stream(code)
    stream.types = {**stream.types, "replay": 21}
    stream.start(0, 4)
    units = ["memory", *["replay"] * replays, "vector", "end"]
    for turn, unit in enumerate(units, 1):
        stream.execute(0, 100 * turn, unit, 0)
    stream.end(0, 1000)
    _, ((load, vector, _),) = decode(tmp_path, code, [stream])
    assert load == [100, 3, 100 * replays + 4, 100 * replays + 4, code.entry]
    assert vector[:4] == [100 * (replays + 2), 6, 0, 4]
