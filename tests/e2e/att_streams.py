"""Builds AMDGPU kernels, and encodes thread traces of them by the tables in docs/att-tokens.md."""

import collections
import csv
import re

from harness import execute

LOAD_BASE = 0x7F0012300000
Instruction = collections.namedtuple("Instruction", "address size text")


class CodeObject:
    """A compiled kernel, as LLVM's own objdump reads it."""

    def __init__(self, source, gpu, output, *flags):
        self.path, self.gpu = output, gpu
        target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={gpu}", "-nogpulib"]
        execute("clang-22", *target, "-g", "-O2", *flags, source, "-o", output)
        listing = execute("llvm-objdump-22", "-d", output).stdout
        self.instructions = {
            int(address, 16): Instruction(int(address, 16), 4 * len(words.split()), text.strip())
            for text, address, words in re.findall(r"\t(.*)// (\w+):((?: \w{8})+)", listing)
        }
        self.entry = min(self.instructions)

    def path_from(self, address, take_branch):
        """Yields (instruction, is a taken branch) up to s_endpgm or an indirect jump."""
        while True:
            instruction = self.instructions[address]
            text = instruction.text
            taken = text.startswith("s_branch") or (text.startswith("s_cbranch") and take_branch())
            yield instruction, taken
            if text.startswith(("s_endpgm", "s_setpc", "s_swappc")):
                return
            words = (int(text.split()[-1]) + 0x8000) % 0x10000 - 0x8000 if taken else 0
            address += instruction.size + 4 * words


def unit_of(text, taken):
    for unit, prefixes in [
        ("silent", ("s_delay_alu", "s_wait_alu")),
        ("taken" if taken else "not_taken", ("s_branch", "s_cbranch")),
        ("end", "s_endpgm"),
        ("jump", ("s_setpc", "s_swappc")),
        ("message", ("s_sendmsg", "s_barrier_signal")),
        ("barrier", "s_barrier"),
        ("immediate", ("s_wait", "s_nop", "s_clause", "s_set_inst")),
        ("scalar_memory", "s_load"),
        ("scalar", "s_"),
        ("memory", "global_"),
        ("flat", "flat_"),
        ("lds", "ds_"),
    ]:
        if text.startswith(prefixes):
            return unit
    return "vector"


def assemble(folder, gpu, lines, name="k", before=""):
    body = "\n".join(lines)
    text = f"{before}\n.p2align 8\n.type {name},@function\n{name}:\n{body}\n.size {name},.-{name}\n"
    (folder / "k.s").write_text(text)
    return CodeObject(folder / "k.s", gpu, folder / "k.out", "-g0")


class Stream:
    """Tokens by time, and the statistics that they should give: hits, latency, stall and idle."""

    def __init__(self, entry, markers=True, earlier=()):
        """`earlier` has the ids and addresses of code objects that are never unloaded."""
        self.tokens = []
        self.expected = collections.defaultdict(lambda: [0, 0, 0, 0])
        if markers:
            self.write_register(0xC342, 0x434F5200, compute=False)
            for identifier, base in [*earlier, (1, LOAD_BASE)]:
                self.load(identifier, base)
        self.write_register(0xC, (LOAD_BASE + entry >> 8) % 2**32, compute=True)
        self.write_register(0xD, LOAD_BASE + entry >> 40, compute=True)

    def load(self, identifier, base):
        fields = {2: base % 2**32, 3: base >> 32, 1: 1 << 20, 4: 0, 0: identifier << 2 | 2}
        for field, value in fields.items():
            self.write_register(0xC342, 4 | field << 8, compute=False)
            self.write_register(0xC342, value, compute=False)

    def add(self, time, token, size):
        self.tokens.append((time, token, size))

    def add_wave(self, slot, time, path, delay=lambda: 0, ends=True):
        """Runs a wave along `path`; `delay` gives each gap and stall. Returns when it ends."""
        time *= self.tick
        self.start(slot, time)
        jumped, is_first = False, True
        for instruction, taken in path:
            unit = unit_of(instruction.text, taken)
            if jumped:
                self.arrive(slot, time, LOAD_BASE + instruction.address)
            jumped = unit == "jump"
            if unit == "silent":
                continue
            if unit == "end" and not ends:
                return time
            # A wait has no gap before it, and one that comes first has nothing to wait since.
            waits = unit in ("immediate", "barrier", "end")
            idle = 0 if waits else delay() * self.tick
            stall = 0 if waits and is_first else delay() * self.tick
            latency, stall = self.execute(slot, time + idle, unit, stall)
            for column, amount in enumerate([1, latency, stall, idle]):
                self.expected[instruction.address][column] += amount
            time, is_first = time + idle + latency, False
        self.end(slot, time)
        return time // self.tick

    def encode(self):
        digits, now = [], 0
        for time, token, size in sorted(self.tokens, key=lambda token: token[0]):
            for value, bits in [*self.delay(time - now), (token, size)]:
                digits.append(f"{value:0{bits // 4}x}"[::-1])
            now = time
        text = f"{self.header:016x}"[::-1] + "".join(digits)
        return bytes.fromhex((text + "0" * (len(text) % 2))[::-1])[::-1]


class Gfx9Stream(Stream):
    tick = 4
    header = 0x11 | 4 << 13 | 0xF << 16 | 1 << 20
    types = dict(scalar_memory=0, scalar=1, memory=2, flat=14, vector=5, lds=6, jump=7)
    types.update(taken=12, not_taken=13, message=15, barrier=15, end=15)

    def delay(self, cycles):
        return [(min(left, 255) << 4, 16) for left in range(cycles // 4, 0, -255)]

    def write_register(self, address, value, compute):
        if compute:
            self.add(0, 5 | 1 << 7 | address << 9 | value << 16, 48)
        else:
            self.add(0, 2 | address << 16 | value << 32, 64)

    def start(self, slot, time):
        self.add(time, 3 | 1 << 6 | slot << 10, 32)

    def end(self, slot, time):
        self.add(time, 6 | 1 << 6 | slot << 10, 16)

    def arrive(self, slot, time, address):
        self.add(time, 11 | slot << 5 | address >> 2 << 16, 64)

    def lose_data(self, time):
        self.add(time, 2 << 13, 16)

    def execute(self, slot, time, unit, stall):
        def issue(when, status):
            self.add(when, 13 | status << 8 + 2 * slot, 32)

        if unit != "immediate":
            issued = time if unit == "barrier" else time + stall
            if issued > time and unit != "end":
                issue(time, 1)
            issue(issued, 2)
            self.add(issued, 10 | slot << 5 | self.types[unit] << 11, 16)
        if unit in ("immediate", "barrier"):
            issue(time + stall, 3)
            return stall + 4, stall + 4
        return stall + 4, 0 if unit == "end" else stall


class RdnaStream(Stream):
    tick = 1
    operations = dict(scalar=(0, 1), scalar_memory=(1, 1), taken=(3, 1), not_taken=(4, 1))
    operations.update(jump=(5, 1), message=(9, 1), flat=(28, 2), memory=(34, 2), lds=(41, 1))

    def __init__(self, generation, entry, **options):
        self.gfx11 = generation == 11
        self.header = 0x11 | (3 if self.gfx11 else 4) << 7 | (not self.gfx11) << 59
        super().__init__(entry, **options)

    def timestamp(self, cycles, lost=False):
        return 1 | lost << 8 | cycles << 12, 48 if self.gfx11 else 64

    def delay(self, cycles):
        if cycles < 4:
            return [(0b1110 | cycles << 4, 8)] if cycles else []
        return [(0b1000 | cycles - 4 << 4, 8) if cycles < 20 else self.timestamp(cycles)]

    def write_register(self, address, value, compute):
        self.add(0, 0b1001 | compute << 15 | address << 16 | value << 32, 64)

    def start(self, slot, time):
        self.add(time, 0b01100 | slot << (13 if self.gfx11 else 15), 32)

    def end(self, slot, time):
        self.add(time, 0b10101 | slot << 15, 20)

    def arrive(self, slot, time, address):
        self.add(time, 0b0100001 | slot << 11 | address >> 2 << 16, 64 if self.gfx11 else 72)

    def lose_data(self, time):
        self.add(time, *self.timestamp(0, lost=True))

    def execute(self, slot, time, unit, stall):
        if unit == "end":
            return stall + 1, 0
        if unit == "barrier" and not self.gfx11:
            return 0, 0
        if unit == "immediate":
            self.add(time + stall, 0b1101 | slot << 7, 12)
            return stall + 1, stall
        if stall and unit != "barrier":
            self.add(time + self.gfx11, 0b10100 | 1 << 8 + slot, 24)
        if unit == "vector":
            self.add(time + stall, 0b011 | slot << 7, 12)
            return stall + 1, stall
        operation, cycles = (19, 1) if unit == "barrier" else self.operations[unit]
        self.add(time + stall, 0b010 | (slot << 7 | operation << 12) << self.gfx11, 20)
        return stall + cycles, stall


def new_stream(code, **options):
    if code.gpu.startswith("gfx9"):
        return Gfx9Stream(code.entry, **options)
    return RdnaStream(int(code.gpu[3:5]), code.entry, **options)


def write_run(folder, code, streams, prefix="77", dispatch=1):
    """Lays the files out as rocprofv3 does, and returns `folder`."""
    (folder / "host").mkdir(parents=True, exist_ok=True)
    object_path = folder / "host" / f"{prefix}_{code.gpu}_code_object_id_1.out"
    object_path.write_bytes(code.path.read_bytes())
    for engine, stream in enumerate(streams):
        data = stream if isinstance(stream, bytes) else stream.encode()
        (folder / "host" / f"{prefix}_5_shader_engine_{engine}_{dispatch}.att").write_bytes(data)
    return folder


def read_rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, strict=True))


def costs_of(row):
    return [int(row[column]) for column in ("Hitcount", "Latency", "Stall", "Idle")]
