#!/usr/bin/python3
"""Compares `microshot symbolize` with llvm-symbolizer.

    compare.py pick ELF COUNT     prints seeded addresses within the file's functions
    compare.py check ELF ADDRESSES [REFERENCE_ELF]
                                  prints the share that agree; the first that differ go to stderr

An address agrees when the chains are equally long and each frame has the same function, file and
line. The tools print names differently by design, so these count as the same function:
two symbols of one address; a clone or cold part and its function; a name with and without its
scopes, where DWARF has no mangled one; and glibc's internal and source names of one function.
LLVM cannot read the names that dwz moved to a supplementary file; there only lines are compared.
"""

import bisect
import collections
import itertools
import json
import os
import random
import re
import subprocess
import sys

MAX_SHOWN = 10
CLONE = re.compile(r"(\.(cold|localalias)(\.\d+)?|\.(part|isra|constprop|lto_priv|llvm)\.\d+)+$")
RUST_HASH = re.compile(r"::h[0-9a-f]{16}$")


def run(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def function_symbols(elf):
    """Each function as (start, size, name)."""
    rows = (line.split() for line in run("llvm-nm", "-S", "--defined-only", elf).splitlines())
    return [(int(r[0], 16), int(r[1], 16), r[3]) for r in rows if len(r) == 4 and r[2] in "tTwWi"]


def pick(elf, count):
    spans = sorted({(start, size) for start, size, _ in function_symbols(elf) if size})
    chance = random.Random(1)
    for start, size in chance.choices(spans, [size for _, size in spans], k=count):
        print(hex(start + chance.randrange(size)))


def demangled(names):
    """From each name to its text by GNU's demangler, without versions, clones and hashes."""
    bare = [CLONE.sub("", name.split("@")[0]) for name in names]
    shown = run("c++filt", "--no-verbose", "--no-recurse-limit", text="\n".join(bare) + "\n")
    return {name: RUST_HASH.sub("", text) for name, text in zip(names, shown.split("\n"))}


def tidy(path):
    """LLVM 14 doubles a relative compilation folder: ./malloc/./malloc/malloc.c."""
    return os.path.normpath(re.sub(r"^(\./[^/]+)/\1/", r"\1/", path)) if path else ""


def ask_llvm(elf, addresses, kind):
    lines = run("llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--functions={kind}",
                "-e", elf, text=addresses)
    return [json.loads(line)["Symbol"] for line in lines.splitlines()]


class Judge:
    def __init__(self, elf, answers):
        symbols = function_symbols(elf)
        names = {frame["FunctionName"] for chain in answers for frame in chain}
        self.shown = demangled(sorted(names | {name for _, _, name in symbols}))
        self.aliases = collections.defaultdict(set)
        for start, _, name in symbols:
            self.aliases[start].add(self.shown[name])
        self.starts = sorted(self.aliases)
        self.has_supplement = ".gnu_debugaltlink" in run("llvm-size", "-A", elf)

    def same_function(self, ours, linkage, source_name, address, outermost):
        if ours == self.shown[linkage]:
            return True
        if outermost and ours in self.aliases[self.starts[bisect.bisect(self.starts, address) - 1]]:
            return True
        if self.has_supplement and not linkage.startswith("_Z"):
            return True
        unmangled = not linkage.startswith(("_Z", "_R"))
        return unmangled and (ours == source_name or ours.endswith("::" + source_name))

    def difference(self, address, ours, linkage, source):
        if len(ours) != len(linkage):
            return "length of the chain"
        for place, (our, their, short) in enumerate(zip(ours, linkage, source), 1):
            if not self.same_function(our["function"], their["FunctionName"], short["FunctionName"],
                                      address, place == len(ours)):
                return "function"
            # Without a line, LLVM takes a file's name from the symbol table.
            if tidy(our["file"]) != tidy(their["FileName"]) and (our["file"] or their["Line"]):
                return "file"
            if our["line"] != their["Line"]:
                return "line"
        return None


def check(elf, address_file, reference):
    with open(address_file, encoding="ascii") as file:
        addresses = file.read()
    ours = run("microshot", "symbolize", "--json", "--full-names", "-e", elf, text=addresses)
    linkage, source = (ask_llvm(reference, addresses, kind) for kind in ("linkage", "short"))
    judge = Judge(reference, linkage)
    agreed, shown = 0, itertools.count()
    for line, *theirs in zip(ours.splitlines(), linkage, source):
        answer = json.loads(line)
        difference = judge.difference(int(answer["address"], 16), answer["frames"], *theirs)
        agreed += not difference
        if difference and next(shown) < MAX_SHOWN:
            brief = [(f["FunctionName"], f["FileName"], f["Line"]) for f in theirs[0]]
            print(f"{difference}: {line}\n    LLVM: {brief}", file=sys.stderr)
    print(f"{100 * agreed / len(linkage):.2f}")


if __name__ == "__main__":
    if sys.argv[1] == "pick":
        pick(sys.argv[2], int(sys.argv[3]))
    else:
        check(sys.argv[2], sys.argv[3], sys.argv[-1] if len(sys.argv) > 4 else sys.argv[2])
