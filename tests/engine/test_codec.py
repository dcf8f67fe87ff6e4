import json
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from grader.engine import codec
from grader.engine.exercise import same

KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.binary() | st.dates()
VALUES = st.recursive(
    KEYS | st.floats(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=12,
)


def crossed(value):
    return codec.decode(json.loads(json.dumps(codec.encode(value), allow_nan=False)))


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(VALUES)
def test_plain_data_crosses_unchanged(value):
    assert repr(crossed(value)) == repr(value)


def test_arrays_sets_and_subclasses_cross():
    array = crossed(np.array([[1, np.nan], [-np.inf, 0]], dtype=np.float32))
    assert array.dtype == np.float32 and same(array, [[1.0, float("nan")], [float("-inf"), 0.0]])
    assert crossed({np.int64(1), 2}) == {1, 2}
    assert crossed(Counter("aab")) == {"a": 2, "b": 1}


@pytest.mark.parametrize("value", [object(), [len], np.array([object()]), iter([])])
def test_other_objects_do_not(value):
    with pytest.raises(codec.NotPlainDataError):
        codec.encode(value)


def test_an_array_of_objects_is_not_built_on_the_childs_word():
    with pytest.raises(ValueError, match="unknown tag"):
        codec.decode({"array": ["object", [1], [1]]})


def test_true_is_not_one():
    assert same([1, (2.0,)], (1.0, [2]))
    assert not same({"a": [1]}, {"a": [True]})
