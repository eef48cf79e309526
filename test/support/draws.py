"""Seeded choices, and samples of a product of options that cover its pairs."""

import argparse
import itertools
import os
import zlib

import numpy as np


def argument_parser(description):
    """The options of every generated test. The environment sets them for a whole run of lit."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=os.environ.get("TILE_TEST_SEED", "0"))
    parser.add_argument(
        "--rounds", type=int, default=os.environ.get("TILE_TEST_ROUNDS", "1"), help="how many seeds to run in turn"
    )
    parser.add_argument(
        "--full",
        action="store_true",
        default=os.environ.get("TILE_TEST_FULL") == "1",
        help="every chip and every combination, instead of a sample",
    )
    parser.add_argument("--target", action="append", help="only this chip; may be repeated")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the cases whose name matches")
    return parser


class Draw:
    """A stream of choices that depends only on `key`."""

    def __init__(self, *key):
        self.rng = np.random.default_rng(zlib.crc32(repr(key).encode()))

    def pick(self, options):
        return options[self.rng.integers(len(options))]

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def chance(self, probability):
        return bool(self.rng.random() < probability)

    def shuffled(self, options):
        options = list(options)
        return [options[position] for position in self.rng.permutation(len(options))]

    def some(self, options, count):
        return self.shuffled(options)[:count]

    def covering(self, rows, complete=False, **factors):
        """Gives each of `rows` one value of every factor, preferring pairs of values that have not met yet.

        With `complete`, rows repeat until every two values of different factors have met.
        """
        options = list(factors.values())
        values = [[(factor, value) for value in range(len(each))] for factor, each in enumerate(options)]
        unmet = {pair for two in itertools.combinations(values, 2) for pair in itertools.product(*two)}
        rows = self.shuffled(rows)
        for count, row in enumerate(itertools.cycle(rows)):
            if count >= len(rows) and not (complete and unmet):
                return
            candidates = self.rng.integers(0, [len(each) for each in options], (8, len(options)))
            if count >= len(rows):
                for factor, value in min(unmet):
                    candidates[:, factor] = value
            best = max(candidates.tolist(), key=lambda each: len(unmet.intersection(_pairs(each))))
            unmet.difference_update(_pairs(best))
            yield row, {name: each[value] for (name, each), value in zip(factors.items(), best, strict=True)}


def _pairs(choice):
    return itertools.combinations(enumerate(choice), 2)
