"""Blocks are views that leave the user's data alone, and a pass over them can be interrupted."""

import _thread
import time

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from derive.optimize.linear.blocks import Block, Rows, rows_of


def test_sparse_blocks_share_the_entries():
    x = sparse.csr_array(np.ones((100_000, 4)))
    blocks = rows_of(Block(x, ())).blocks
    assert len(blocks) > 1
    assert sum(map(len, blocks)) == 100_000
    assert all(np.shares_memory(block.features.T.data, x.data) for block in blocks)


def test_repeated_entries_add_up_and_stay_as_they_are():
    random = np.random.default_rng(0)
    entries, places = random.normal(size=300_000), random.integers(0, 8, 300_000)
    x = sparse.csr_array((entries.copy(), places.copy(), np.arange(0, 300_001, 6)), shape=(50_000, 8))
    tiles = (tile for block in rows_of(Block(x, ())).blocks for tile in block.tiles(8))
    assert_allclose(sum(tile.features.power(2).sum() for tile in tiles), np.sum(x.toarray() ** 2))
    assert_array_equal(x.data, entries)
    assert_array_equal(x.indices, places)


def test_an_interrupt_drops_the_blocks_that_are_waiting():
    begun = []

    def work(block):
        begun.append(block)
        if len(begun) == 5:
            _thread.interrupt_main()
        time.sleep(0.01)
        return np.zeros(1)

    with pytest.raises(KeyboardInterrupt):
        Rows([Block(np.ones((1, 1)), ())] * 200, threads=2).total(work)
    time.sleep(0.1)
    assert len(begun) < 100
