import pytest
import torch

from course.training import products

pytestmark = pytest.mark.skipif(not products._HAS_ONEDNN, reason="only an x86 processor trains in int8")


def int8_errors(rows, weight):
    """Of the product and of its gradient, as shares of the exact ones."""
    rows.requires_grad_()
    ours, exact = products.frozen_linear(weight, torch.int8)(rows), rows @ weight.T
    gradients = [torch.autograd.grad(it, rows, exact.detach())[0] for it in (ours, exact)]
    return [((rounded - right).norm() / right.norm()).item() for rounded, right in ((ours, exact), gradients)]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("shape", [(64, 96), (1, 96), (3, 7, 96), (5, 8)])
def test_rows_of_any_shape_are_within_a_few_hundredths(shape):
    assert max(int8_errors(torch.randn(shape), torch.randn(40, shape[-1]))) < 0.03


def test_a_huge_column_does_not_round_the_others_away():
    rows, weight = torch.randn(32, 96), torch.randn(40, 96)
    rows[:, 5] *= 1000
    weight[1:, 5] = 0
    ours, exact = products.frozen_linear(weight, torch.int8)(rows)[:, 1:], (rows @ weight.T)[:, 1:]
    assert (ours - exact).norm() < 0.03 * exact.norm()


def test_the_largest_numbers_side_by_side_do_not_overflow():
    assert max(int8_errors(torch.ones(32, 256), torch.ones(64, 256))) < 0.001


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
        for logits in (products.frozen_head(weight, torch.int8)(states), states @ weight.T)
    )
    assert 0 < (ours - exact).norm() < 0.03 * exact.norm()


@pytest.mark.parametrize(("int8_seconds", "chosen"), [(0.5, torch.int8), (2, torch.float32)])
def test_int8_is_chosen_only_on_a_processor_where_it_is_quicker(monkeypatch, int8_seconds, chosen):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    monkeypatch.setattr(products, "_seconds_for_a_product", {torch.float32: 1, torch.int8: int8_seconds}.get)
    assert products.quickest_dtype.__wrapped__() == chosen
