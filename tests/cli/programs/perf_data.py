#!/usr/bin/env python3
"""Writes made-up perf.data files, with what this machine's perf cannot record.

Usage: perf_data.py SCENE [big] [pipe] [ARGUMENT] >FILE
"""
import struct
import sys

IP, TID, TIME, READ, CHAIN, PERIOD, BRANCHES = 1, 2, 4, 16, 32, 256, 1 << 11
REGISTERS, STACK, IDENTIFIER = 1 << 12, 1 << 13, 1 << 16
USUAL = IDENTIFIER | IP | TID | TIME | PERIOD | CHAIN
KERNEL, USER, GUEST = 1, 2, 5
IN_KERNEL, IN_USER = 2**64 - 128, 2**64 - 512
BUILD_ID = bytes(range(1, 21))

big, pipe = "big" in sys.argv, "pipe" in sys.argv
events, records, features = [], [], {}


def pack(layout, *values):
    return struct.pack((">" if big else "<") + layout, *values)


def words(*values):
    return pack(f"{len(values)}Q", *values)


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


def string(text):
    return pack("I", len(padded(text))) + padded(text)


def record(kind, body, misc=0):
    return pack("IHH", kind, misc, 8 + len(body)) + body


def event(name, fields=USUAL, read_format=0, branch_type=0, registers=0):
    sample_id_all = 1 << (63 - 18 if big else 18)
    attributes = pack("IIQQQQQ", 0, 112, len(events), 1000, fields, read_format, sample_id_all)
    events.append((name, (attributes + bytes(24) + words(branch_type, registers)).ljust(112, b"\0")))


def side(kind, body, time, misc=USER):
    records.append(record(kind, body + pack("II", 7, 7) + words(time, 1), misc))


def mapping(path, start, time, misc=USER, offset=0):
    side(1, pack("II", 7, 7) + words(start, 0x100000, offset) + padded(path), time, misc)


def sample(time, chain, number=1, period=10, mode=USER, counts=b"", more=b""):
    ip = next((address for address in chain if address < IN_USER), 0)
    body = words(number, ip) + pack("II", 7, 7) + words(time, period)
    records.append(record(9, body + counts + words(len(chain), *chain) + more, mode))


def begin(machine):
    features.update({3: string("elsewhere"), 4: string("6.6.0"), 6: string(machine)})
    side(3, pack("II", 7, 7) + padded("app"), 0)
    mapping("/none/old.so", 0x400000, 0)


def hybrid():
    """Two kinds of core, losses, a processor trace, and a mapping that comes a round late."""
    event("cpu_core/cycles/")
    event("cpu_atom/cycles/")
    begin("x86_64")
    sample(1000, [IN_USER, 0x400010, 0x400021])
    sample(3000, [IN_USER, 0x400010], period=20)
    records.append(record(68, b""))
    mapping("/none/new.so", 0x400000, 2000)
    records.append(record(71, words(16, 0, 0, 0, 0)) + b"\xff" * 16)
    sample(4000, [IN_USER, 0x400030], number=2, period=5)
    sample(4100, [0x1234], number=2, period=1, mode=GUEST)
    side(2, words(1, 3), 5000)
    side(13, words(2), 5000)


def kernel():
    """32 bits, and a kernel that was loaded 0x1000 above where its saved list has it."""
    event("cycles")
    begin("armv7l")
    mapping("[kernel.kallsyms]_text", 0xC0001000, 0, KERNEL, 0xC0001000)
    features[2] = record(67, pack("i", -1) + BUILD_ID + bytes(4) + padded("[kernel.kallsyms]"), KERNEL)
    sample(1000, [IN_KERNEL, 0xC0001110, 0xC0001100, IN_USER, 0x400010], mode=KERNEL)


def group():
    """A leader that reads its group's counts."""
    event("cycles", USUAL | READ, read_format=4 | 8)
    event("cache-misses", USUAL | READ, read_format=4 | 8)
    begin("x86_64")
    for time, (cycles, misses) in enumerate([(100, 7), (250, 7), (300, 9)], 1):
        sample(time, [IN_USER, 0x400010], counts=words(2, cycles, 1, misses, 2))


def tail():
    """--tail-synthesize: the mappings from before the first sample come rounds after it."""
    event("cycles")
    features[11] = pack("I", 2) + string("perf") + string("--tail-synthesize")
    for time in 1, 2, 3:
        sample(time, [IN_USER, 0x400010])
        records.append(record(68, b""))
    records.append(record(73, words(0)))
    begin("x86_64")


def twice():
    """One event, sampled by two counters."""
    event("cycles")
    events.append(events[0])
    begin("x86_64")
    sample(1, [IN_USER, 0x400010])
    sample(2, [IN_USER, 0x400010], number=2)


def calls():
    """--call-graph lbr, once with all the processor's records in use."""
    event("cycles", USUAL | BRANCHES, branch_type=1 << 11)
    begin("x86_64")
    features[28] = pack("I", 1) + string("branches") + string("2")
    sample(1, [IN_USER, 0x400010], more=words(1, 0x400020, 0x400000, 0))
    sample(2, [IN_USER, 0x400010], more=words(2, 0x400020, 0x400000, 0, 0x400030, 0x400018, 0))


def copy():
    """A copy of an arm64 stack, in the file ARGUMENT. Its machine is named by the last word."""
    event("cycles", USUAL | REGISTERS | STACK, registers=7 << 30)
    begin(sys.argv[-1])
    mapping(sys.argv[-2], 0x200000, 0)
    link, stack_pointer, pc = 0x201008, 0x7000, 0x20100C
    sample(1, [IN_USER, pc], more=words(2, link, stack_pointer, pc, 16, 0, 0, 16))


def write():
    names = pack("II", len(events), 112)
    for number, (name, attributes) in enumerate(events, 1):
        names += attributes + pack("I", 1) + string(name) + words(number)
    features[12] = names
    magic, data = words(0x32454C4946524550), b"".join(records)
    if pipe:
        head = [record(64, attributes + words(n)) for n, (_, attributes) in enumerate(events, 1)]
        head += [record(80, words(number) + body) for number, body in features.items()]
        return magic + words(16) + b"".join(head) + data
    ids = words(*range(1, len(events) + 1))
    table = b"".join(attributes + words(104 + 8 * n, 8) for n, (_, attributes) in enumerate(events))
    start = 104 + len(ids) + len(table)
    header = magic + words(104, 128, 104 + len(ids), len(table), start, len(data), 0, 0)
    header += words(sum(1 << number for number in features), 0, 0, 0)
    places, bodies = b"", b""
    for number in sorted(features):
        places += words(start + len(data) + 16 * len(features) + len(bodies), len(features[number]))
        bodies += features[number]
    return header + ids + table + data + places + bodies


{scene.__name__: scene for scene in (hybrid, kernel, group, tail, twice, calls, copy)}[sys.argv[1]]()
sys.stdout.buffer.write(write())
