"""After its arrays change, a trainer answers for the old data or the new, or raises; it never mixes them."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from derive import DeriveError, Loss

EDITS = {
    "both": lambda x, d: (np.negative(x[::-1], out=x), np.add(d, 3, out=d)),
    "one cell": lambda x, d: x.__setitem__((7, 1), 50),
    "one row and its target": lambda x, d: (x.__setitem__(7, 50), d.__setitem__(7, -90)),
    "shuffled target": lambda x, d: np.random.default_rng(0).shuffle(d),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("rows", [50, 3000, 40_000])
@pytest.mark.parametrize("kind", [np.float64, np.int32])
def test_a_fit_after_a_change(edit, rows, kind):
    random = np.random.default_rng(rows)
    x, d = random.normal(size=(rows, 2)), random.integers(9, size=rows).astype(kind)
    trainer, old = Loss("adaline").compile(x=x, d=d), np.linalg.lstsq(x, d)[0]
    trainer.fit()
    EDITS[edit](x, d)
    try:
        w = trainer.fit().params["w"]
    except DeriveError as error:
        assert "has changed since the loss was compiled" in str(error)
    else:
        assert any(np.allclose(w, optimum, rtol=1e-7) for optimum in (old, np.linalg.lstsq(x, d)[0]))


def test_a_frame_and_a_sparse_matrix_are_watched_too():
    frame, matrix = pd.DataFrame(np.eye(3)), sparse.csr_array(np.eye(3))
    trainers = [Loss("adaline").compile(x=x, d=[1, 2, 3]) for x in (frame, matrix)]
    frame.iloc[0, 0] = matrix.data[0] = 2
    for trainer in trainers:
        with pytest.raises(DeriveError, match="x has changed"):
            trainer.value([1, 1, 1])


def test_sorting_sparse_entries_or_pickling_is_no_change():
    matrix = sparse.csr_array(([1.0, 2.0], [1, 0], [0, 2]))
    trainer = Loss("adaline").compile(x=matrix, d=np.zeros(1))
    matrix.sort_indices()
    assert trainer.value([1, 0]) == pickle.loads(pickle.dumps(trainer)).value([1, 0]) == 2
