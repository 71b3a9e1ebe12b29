"""The decoder's own rules: matching steps to instructions where the two do not simply agree."""

import json
import random

import pytest
from att_streams import LOAD_BASE, Instruction, assemble, new_stream, unit_of, write_run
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


def test_a_barrier_wait_takes_no_token_by_default(tmp_path):
    """Both of its readings stop at the next instruction that lacks its step."""
    lines = [VECTOR, "s_barrier_wait -1", SCALAR, NOP, LDS, VECTOR]
    lines += ["s_barrier_wait -1", SCALAR, NOP, LDS, VECTOR, "s_endpgm"]
    code = assemble(tmp_path, "gfx1200", lines)
    path = [step for step in code.path_from(code.entry, None) if step[0].text != SCALAR]
    with_token = [*path[:5], traced_as(NOP, path[5]), *path[6:]]
    _, waves = decode(tmp_path, code, [stream_of(code, path), stream_of(code, with_token)])
    assert [addresses_found(steps) for steps in waves] == [addresses(path)] * 2


def mixed_kernel(folder, seed, length):
    pieces = [*[VECTOR] * 6, SCALAR, SCALAR, LDS, LOAD, NOP]
    code = assemble(folder, "gfx950", [*random.Random(seed).choices(pieces, k=length), "s_endpgm"])
    return code, list(code.path_from(code.entry, None))


def test_nothing_is_charged_to_unrelated_code(tmp_path):
    code, path = mixed_kernel(tmp_path, 1, 300)
    stream = stream_of(code, path)
    other, _ = mixed_kernel(tmp_path, 2, 3000)
    _, (steps,) = decode(tmp_path, other, [stream])
    assert addresses_found(steps)[5:] == [None] * 296


def test_the_place_is_found_again_after_a_long_gap(tmp_path):
    code, path = mixed_kernel(tmp_path, 1, 600)
    kept = path[:100] + path[300:]
    _, (steps,) = decode(tmp_path, code, [stream_of(code, kept)])
    found, true = addresses_found(steps), addresses(kept)
    assert (found[:100], found[200:]) == (true[:100], true[200:])
    assert sum(one not in (None, other) for one, other in zip(found, true)) <= 5


@pytest.mark.parametrize("gpu", GPUS)
def test_a_lost_destination_shifts_no_later_one(gpu, tmp_path):
    callee = f".type f,@function\nf: {LDS}\ns_setpc_b64 s[2:3]\n.size f,.-f"
    lines = [VECTOR, "s_swappc_b64 s[2:3], s[0:1]", SCALAR, "s_cbranch_scc0 -4", "s_endpgm"]
    code = assemble(tmp_path, gpu, lines, before=callee)
    function, code.entry = code.entry, code.entry + 256
    path = list(code.path_from(code.entry, None))
    for again in [True] * 9 + [False]:
        path += code.path_from(function, None)
        path += code.path_from(code.entry + 8, lambda again=again: again)
    stream = stream_of(code, path)
    destination = (LOAD_BASE + function) >> 2
    lost = next(token for token in stream.tokens if token[1] >> 16 == destination)
    stream.tokens.remove(lost)
    stream.lose_data(lost[0])
    _, (steps,) = decode(tmp_path, code, [stream])
    assert addresses_found(steps) == addresses(path[:2]) + [None] * 2 + addresses(path[4:])


@pytest.mark.parametrize("offset", [-4096, 0, 256])
def test_a_code_object_replaces_one_whose_unload_was_lost(offset, tmp_path):
    code = assemble(tmp_path, "gfx950", [VECTOR, "s_endpgm"])
    path = list(code.path_from(code.entry, None))
    stream = new_stream(code, earlier=[(7, LOAD_BASE + offset)])
    stream.add_wave(0, 1, path)
    _, (steps,) = decode(tmp_path, code, [stream])
    assert addresses_found(steps) == addresses(path)


def scripted(code, units, stall=0):
    """A wave with a token every 100 cycles. A function among the units adds its own."""
    stream = new_stream(code)
    if code.gpu == "gfx950":
        stream.types = {**stream.types, "replay": 21, "trap": 29, "return": 7}
    else:
        stream.operations = {**stream.operations, "trap": (6, 1), "return": (117, 1)}
    stream.start(0, 4)
    for turn, unit in enumerate(units, 1):
        if callable(unit):
            unit(stream, 100 * turn)
        else:
            stream.execute(0, 100 * turn, unit, stall)
    stream.end(0, 100 * len(units) + 100)
    return stream


@pytest.mark.parametrize("stall", [0, 8])
@pytest.mark.parametrize("between", [["replay", "vector"], ["vector", "replay", "replay"]])
def test_replays_add_their_time_as_stall(between, stall, tmp_path):
    code = assemble(tmp_path, "gfx950", [LOAD, VECTOR, "s_endpgm"])
    stream = scripted(code, ["memory", *between, "end"], stall)
    _, ((load, vector, _),) = decode(tmp_path, code, [stream])
    added = 100 * (len(between) - between[::-1].index("replay"))
    assert load == [100, 3, stall + added, stall + added + 4, code.entry]
    assert vector[:4] == [200 + 100 * between.index("vector"), 6, stall, stall + 4]


def arrival(address):
    return lambda stream, time: stream.arrive(0, time, LOAD_BASE + address)


@pytest.mark.parametrize("gpu", GPUS)
def test_a_trap_handler_is_one_step(gpu, tmp_path):
    code = assemble(tmp_path, gpu, [VECTOR, VECTOR, LDS, "s_endpgm"])
    handler = [arrival(0), "scalar", "immediate", "return", arrival(code.entry + 8)]
    stream = scripted(code, ["vector", "trap", *handler, "lds", "end"])
    _, (steps,) = decode(tmp_path, code, [stream])
    assert steps[1] == [200, 10, 0, 400 + stream.tick, None]
    assert addresses_found(steps) == [code.entry, None, code.entry + 8, code.entry + 16]


def test_a_context_save_is_one_step(tmp_path):
    def token(value, size):
        return lambda stream, time: stream.add(time, value, size)

    code = assemble(tmp_path, "gfx950", [VECTOR, LDS, "s_endpgm"])
    save, marked_start = token(6 << 13, 16), token(3 | 1 << 6 | 65 << 22, 32)
    saving = [save, marked_start, "jump", "end", lambda stream, time: stream.end(0, time)]
    restoring = [marked_start, "memory", "return", arrival(code.entry + 4)]
    stream = scripted(code, ["vector", *saving, *restoring, "lds", "end"])
    _, (steps,) = decode(tmp_path, code, [stream])
    assert steps[1] == [300, 10, 0, 604, None]
    assert addresses_found(steps) == [code.entry, None, code.entry + 4, code.entry + 12]


@pytest.mark.parametrize("gap", [0, 1, 2])
def test_a_scaled_matrix_takes_a_turn_from_each_gap(gap, tmp_path):
    matrix = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[4:11], v[0:3], v12, v13"
    code = assemble(tmp_path, "gfx950", [VECTOR, matrix, matrix, VECTOR, "s_endpgm"])
    delays = iter([gap, 0] * 5)
    stream = stream_of(code, code.path_from(code.entry, None), delays.__next__)
    _, (steps,) = decode(tmp_path, code, [stream])
    assert [step[3] for step in steps[:4]] == [[4] * 4, [4, 12, 8, 4], [4, 12, 12, 4]][gap]
