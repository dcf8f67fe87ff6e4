import pytest
import torch

from course.model.inference import products as shared
from course.training import products


def int8_errors(rows, weight):
    """Of the product and of its gradient, as shares of the exact ones."""
    rows.requires_grad_()
    ours, exact = products.frozen_linear(weight, torch.int8)(rows), rows @ weight.T
    gradients = [torch.autograd.grad(it, rows, exact.detach())[0] for it in (ours, exact)]
    return [((rounded - right).norm() / right.norm()).item() for rounded, right in ((ours, exact), gradients)]


@pytest.fixture(autouse=True, params=["this processor's kernels", "Arm's kernels"])
def _seeded(request, monkeypatch):
    monkeypatch.setattr(shared, "HAS_FBGEMM", shared.HAS_FBGEMM and request.param != "Arm's kernels")
    torch.manual_seed(0)


@pytest.mark.parametrize("shape", [(64, 96), (1, 96), (3, 7, 96), (5, 8)])
def test_rows_of_any_shape_are_within_a_few_hundredths(shape):
    assert max(int8_errors(torch.randn(shape), torch.randn(40, shape[-1]))) < 0.03


def test_a_huge_column_with_small_weights_does_not_round_the_others_away():
    rows, weight = torch.randn(32, 96), torch.randn(40, 96)
    rows[:, 5] *= 1000
    weight[:, 5] /= 1000
    assert int8_errors(rows, weight)[0] < 0.03


def test_the_largest_numbers_side_by_side_do_not_overflow():
    rows = torch.zeros(32, 256)
    rows[:, ::64] = 1  # The rotation makes all columns of these equal.
    assert int8_errors(rows, rows.detach().clone())[0] < 0.01


def test_rows_and_columns_of_zeros_give_zeros():
    rows, weight = torch.randn(32, 96), torch.randn(40, 96)
    rows[3], weight[4], weight[:, 5] = 0, 0, 0
    assert max(int8_errors(rows, weight)) < 0.03
    assert not products.frozen_linear(weight, torch.int8)(rows)[3].any()


def test_the_heads_gradient_comes_from_the_likely_tokens_and_the_right_one_however_unlikely():
    states, weight = torch.randn(8, 16, requires_grad=True), torch.randn(20_000, 16)
    right = (states @ weight.T).argmin(1)
    ours, exact = (
        torch.autograd.grad(torch.nn.functional.cross_entropy(logits, right), states)[0]
        for logits in (products.frozen_head(weight.clone(), torch.int8)(states), states @ weight.T)
    )
    assert 0 < (ours - exact).norm() < 0.03 * exact.norm()


@pytest.mark.parametrize(("int8_seconds", "chosen"), [(0.5, torch.int8), (2, torch.float32)])
def test_int8_is_chosen_only_on_a_processor_where_it_is_quicker(monkeypatch, int8_seconds, chosen):
    seconds = iter([[1], [int8_seconds]])
    monkeypatch.setattr(shared.timeit, "repeat", lambda *_, **__: next(seconds))
    assert shared.quicker_dtype.__wrapped__(rows=1) == chosen
