import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from onefold.plugin.data import Pairs
from onefold_workers.store import open_store
from onefold_workers.worker.parts import Outputs


def test_an_output_comes_back_as_a_kernel_would_have_seen_it(tmp_path):
    frozen = np.arange(5.0)
    frozen.flags.writeable = False
    arrays = [frozen, np.asfortranarray(np.eye(3, 2)), np.empty((0, 4), np.int32), np.array(["a"])]
    frame = pl.DataFrame({"name": ["Zoë", None], "scores": [[0.5], []]})
    (store := open_store(str(tmp_path))).create()
    Outputs(store).save((arrays, frame, Pairs.of([3], [1]), float("inf")), "work/part")

    [(loaded, loaded_frame, pairs, number)] = Outputs(store).stored(["work/part"])
    for array, copy in zip(arrays, loaded, strict=True):
        np.testing.assert_array_equal(array, copy, strict=True)
        assert type(copy) is np.ndarray
        assert (array.flags.writeable, array.flags.fnc) == (copy.flags.writeable, copy.flags.fnc)
    assert_frame_equal(loaded_frame, frame)
    assert (pairs.left.tolist(), pairs.right.tolist(), number) == ([1], [3], float("inf"))


def test_data_that_a_later_step_passes_on_is_stored_once(tmp_path):
    (store := open_store(str(tmp_path))).create()
    Outputs(store).save((np.arange(9), pl.Series("name", ["Zoë", None])), "work/first")
    second = Outputs(store)
    numbers, names = second.load("work/first")
    second.save((numbers, names, numbers[:4], names.reverse()), "work/second")

    assert len(list((tmp_path / "work/second").glob("[0-9]*"))) == 2
    assert [list(item) for item in Outputs(store).load("work/second")] == [
        list(range(9)),
        ["Zoë", None],
        [0, 1, 2, 3],
        [None, "Zoë"],
    ]
