"""Runs modules of CPython's own test suite, and writes how each test ended to a file.

Usage: outcomes.py FILE NAME...    A name is a module, a class or a test, as unittest takes it.
"""

import sys
import unittest

from test import support


class Outcomes(unittest.TextTestResult):
    """Keeps one word for each test. A failure in any of its subtests is the test's."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.words = {}

    def startTest(self, test):
        super().startTest(test)
        self.words[test.id()] = "passed"

    def lines(self):
        for word, entries in (("skipped", self.skipped), ("failed", self.failures + self.errors)):
            for test, _ in entries:
                self.words[getattr(test, "test_case", test).id()] = word
        return [f"{name} {word}\n" for name, word in sorted(self.words.items())]


def main(path, *names):
    # Without this, the suite would also run the tests that it calls too slow or too large.
    support.use_resources = []
    support.verbose = 0
    suite = unittest.defaultTestLoader.loadTestsFromNames(names)
    result = unittest.TextTestRunner(resultclass=Outcomes).run(suite)
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(result.lines())


if __name__ == "__main__":
    main(*sys.argv[1:])
