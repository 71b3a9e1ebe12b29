"""Reads and writes a trace's files as docs/trace-format.md describes them, without gputap."""

import collections
import ctypes
import gzip
import json
import struct

XXHASH = ctypes.CDLL("libxxhash.so.0")
ZSTD = ctypes.CDLL("libzstd.so.1")
PROCESS, RECORDS, CHECKPOINT, NOTE, PIECE = range(1, 6)
MAGIC = b"\x89tap"
HEADER = struct.Struct("<4sHHIIIIQIIQQQQI")
Chunk = collections.namedtuple("Chunk", "kind stream words payload")
Record = collections.namedtuple("Record", "type words")


class Digest(ctypes.Structure):
    _fields_ = [("low", ctypes.c_uint64), ("high", ctypes.c_uint64)]


def call(function, result, *arguments):
    function.restype = result
    return function(*[ctypes.c_size_t(each) if type(each) is int else each for each in arguments])


def hash64(data):
    return call(XXHASH.XXH3_64bits, ctypes.c_uint64, data, len(data))


def compress(data):
    out = ctypes.create_string_buffer(len(data) + len(data) // 100 + 100)
    return out[: call(ZSTD.ZSTD_compress, ctypes.c_size_t, out, len(out), data, len(data), 1)]


def decompress(frames):
    """The contents of the first frame."""
    size = call(ZSTD.ZSTD_findFrameCompressedSize, ctypes.c_size_t, frames, len(frames))
    out = ctypes.create_string_buffer(
        call(ZSTD.ZSTD_getFrameContentSize, ctypes.c_size_t, frames, size)
    )
    assert call(ZSTD.ZSTD_decompress, ctypes.c_size_t, out, len(out), frames, size) == len(out)
    return out.raw


def frame_claiming(size, start=b"", zero_blocks=0):
    """A zstd frame that claims `size` bytes, and has `start` and then blocks of zeros."""
    header = b"\x28\xb5\x2f\xfd\xc0\x38" + struct.pack("<Q", size)
    zeros = (131072 << 3 | 2).to_bytes(3, "little") + b"\0"
    return (
        header + (len(start) << 3).to_bytes(3, "little") + start + zeros * zero_blocks + b"\1\0\0"
    )


def chunk(
    kind, payload, *, version=1, size=None, position=0, words=0, ticks=0, last_ticks=0, command=0
):
    size = len(payload) if size is None else size
    fields = [
        version,
        kind,
        size,
        hash64(payload) % 2**32,
        1,
        1,
        position,
        words,
        0,
        ticks,
        last_ticks or ticks,
    ]
    header = HEADER.pack(MAGIC, *fields, command, command, 0)
    return header + struct.pack("<I", hash64(header) % 2**32) + payload


def chunks_in(file):
    data, at = file.read_bytes(), 0
    while at < len(data):
        magic, version, kind, size, check, stream, _, _, words, *_ = HEADER.unpack_from(data, at)
        payload = data[at + 80 : at + 80 + size]
        assert (magic, version, check) == (MAGIC, 1, hash64(payload) % 2**32)
        yield Chunk(kind, stream, words, payload)
        at += 80 + size


def unpack(payload):
    """The records of one chunk, without their ticks."""
    data = iter(decompress(payload))

    def number():
        value = shift = 0
        while (byte := next(data)) >= 128:
            value, shift = value | byte - 128 << shift, shift + 7
        return value | byte << shift

    group_count, count = number(), number()
    shapes = [number() for _ in range(group_count)]
    order = [(number(), []) for _ in range(count)]
    for group, shape in enumerate(shapes):
        rows = [row for each, row in order if each == group]
        lag, changing = number(), number()
        for column in range(min(shape >> 32, 24)):
            for i, row in enumerate(rows):
                code = number() if i < lag or changing >> column & 1 else 0
                row.append(code if i < lag else rows[i - lag][column] + (code >> 1 ^ -(code & 1)))
        for row in rows:
            rest = bytes(next(data) for _ in range(8 * ((shape >> 32) - len(row))))
            row += words_of(rest)
    return [
        Record(shapes[group] % 2**32, [word % 2**64 for word in row]) for group, row in order
    ]


def words_of(data):
    return [word for (word,) in struct.iter_unpack("<Q", data + bytes(-len(data) % 8))]


def bytes_of(words):
    return struct.pack(f"<{len(words)}Q", *words)


def records_in(file):
    """Each record, and after its last fragment also the whole of one that came in fragments."""
    joined = collections.defaultdict(list)
    for each in chunks_in(file):
        for record in unpack(each.payload) if each.kind == RECORDS and each.words else []:
            yield record
            if record.type == 1:
                joined[each.stream] += record.words[3:]
            if record.type == 1 and record.words[1]:
                shape, _, *words = joined.pop(each.stream)
                yield Record(shape % 2**32, words)


def records_chunk(records):
    """A chunk in which each record is a group of its own, and takes one tick."""

    def number(value):
        return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + number(value >> 7)

    shapes = [record.type | len(record.words) << 32 for record in records]
    data = b"".join(map(number, [len(records)] * 2 + shapes + list(range(len(records)))))
    for record in records:
        data += b"".join(map(number, [1, 0] + record.words[:24])) + bytes_of(record.words[24:])
    words = sum(2 + len(record.words) for record in records)
    payload = compress(data) + compress(b"\1" * len(records))
    return chunk(RECORDS, payload, words=words, last_ticks=len(records), command=1)


def rewrite(file, change=lambda record: record, extra=b"", notes=True):
    """Passes each record of a one-threaded process through `change`, and keeps checksums right."""
    old = list(chunks_in(file))
    records = [change(record) for record in records_in(file) if record.type != 1]
    kept = [each for each in old if each.kind != RECORDS and (notes or each.kind != NOTE)]
    small = b"".join(chunk(each.kind, each.payload) for each in kept)
    file.write_bytes(records_chunk(records) + small + extra)


def piece(data):
    """The digest of some contents, as bytes, and their chunk."""
    digest = call(XXHASH.XXH3_128bits, Digest, data, len(data))
    payload = b"".join(b"\0" + data[plane::4] for plane in range(4))
    stored = chunk(PIECE, payload, position=digest.low, words=len(data), ticks=digest.high)
    return bytes(digest), stored


def replace_description(trace, data):
    for old in trace.glob("opencl.*.api"):
        old.unlink()
    (trace / f"opencl.{hash64(data):016x}.api").write_bytes(data)


def description_in(trace):
    (file,) = trace.glob("opencl.*.api")
    return json.loads(decompress(file.read_bytes()))


def all_bytes(path):
    """What a file or folder holds: as it lies there, and with all that is packed unpacked."""
    if path.is_dir():
        return b"".join(file.name.encode() + all_bytes(file) for file in path.iterdir())
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        return gzip.decompress(data)
    if path.suffix in (".calls", ".samples"):
        data += b"".join(bytes_of(record.words) for record in records_in(path))
        data += b"".join(decompress(each.payload) for each in chunks_in(path) if each.kind == NOTE)
    return data + (decompress(data) if path.suffix == ".api" else b"")
