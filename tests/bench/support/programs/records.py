"""Builds, serialises, parses, searches and sorts records. Usage: records.py ROUNDS"""
import collections
import json
import re
import sys


def tree(depth):
    return {"depth": depth, "children": [tree(depth - 1) for _ in range(3)] if depth else []}


def size(node):
    return 1 + sum(size(child) for child in node["children"])


def one_round():
    records = [{"id": i, "name": f"user{i * 7919 % 10007}", "tags": [i % 7, i % 11]}
               for i in range(20000)]
    text = json.dumps(records)
    counts = collections.Counter(re.findall(r"user\d\d", text))
    ordered = sorted(json.loads(text), key=lambda record: (record["name"], -record["id"]))
    return len(counts) + len(ordered) + size(tree(9))


for _ in range(int(sys.argv[1])):
    one_round()
