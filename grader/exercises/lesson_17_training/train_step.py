"""The loss is half the sum of each weight's square, so that a weight's gradient is the weight. The optimiser is SGD."""

import math
import random
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.engine.exercise import Case, Exercise, require, same
from grader.engine.scripted import attempt
from grader.exercises.shared.refusals import outcome

_RATE = 0.5


def _drive(
    answer: Callable[..., Any], weights: list[Any], offsets: list[float], options: dict[str, float], is_stale: bool
) -> list[dict[str, Any]]:
    import torch

    class Descent:
        """torch.optim takes seconds to import."""

        def zero_grad(self, set_to_none: bool = True) -> None:
            for parameter in parameters:
                parameter.grad = None

        def step(self) -> None:
            seen["steps"] += 1
            for parameter in parameters:
                if parameter.grad is not None:
                    parameter.data -= _RATE * parameter.grad

    def compute_loss() -> Any:
        loss = sum(parameter.square().sum() for parameter in parameters) / 2 + offset
        seen["losses"].append(torch.as_tensor(loss).item())
        return loss

    parameters, steps = [torch.tensor([weight], requires_grad=True) for weight in weights], []
    for parameter in parameters if is_stale else []:
        parameter.grad = torch.ones_like(parameter)
    for offset in offsets:  # noqa: B007 (compute_loss reads it)
        seen: dict[str, Any] = {"steps": 0, "losses": []}
        step = attempt(answer, compute_loss, list(parameters), Descent(), **options)
        if "returned" in step and not isinstance(step["returned"], float):
            step["returned"] = f"a {type(step['returned']).__name__}"
        seen["weights"] = [parameter[0].tolist() for parameter in parameters]
        seen["has_gradients"] = any(it.grad is not None and bool(it.grad.any()) for it in parameters)
        steps.append(step | seen)
    return steps


def _case(rule: str, weights: list[Any], offsets: list[float], is_stale: bool = False, **options: float) -> Case:
    """A weight is a number or a list of them. An offset is added to the loss of one step."""
    expected, now, most = [], [np.array(weight) for weight in weights], options.get("max_norm", 1.0)
    for offset in offsets:
        length = math.hypot(*np.hstack(now))
        if math.isfinite(offset):
            now = [weight * (1 - _RATE * (most / length if length > most else 1)) for weight in now]
        expected.append([weight.tolist() for weight in now])
    shown = f"{len(offsets)} step(s) at a rate of {_RATE}, from the weights {weights}, whose gradients equal them"
    shown += f", with {options}" * bool(options) + f", where {offsets[0]} is added to the loss" * bool(offsets[0])
    shown += ", and with old gradients of 1 left over" * is_stale
    given = {"weights": weights, "offsets": offsets, "options": options, "is_stale": is_stale}
    return Case(rule, given, expected, shown=shown)


def _judge(case: Case, got: Any) -> None:
    for offset, weights, step in zip(case.given["offsets"], case.expected, got, strict=True):
        if math.isfinite(offset):
            require("returned" in step, f"It raised {step.get('raised', [''])[0]}: {step.get('message')}")
        else:
            is_refused = "FloatingPointError" in step.get("raised", [])
            require(is_refused, case.rule, expected="raises FloatingPointError", got=outcome(step))
        require(same(weights, step["weights"], 1e-4), case.rule, expected=weights, got=step["weights"])
        require(len(step["losses"]) == 1, "Call compute_loss once a step.", expected=1, got=len(step["losses"]))
        due = int(math.isfinite(offset))
        why = "Call optimizer.step() once if the loss is finite, and otherwise not at all."
        require(step["steps"] == due, why, expected=due, got=step["steps"])
        if due:
            [loss] = step["losses"]
            why = "Return the loss from before the step, as a float, and unrounded."
            require(same(loss, step["returned"], 1e-7), why, expected=loss, got=step["returned"])
        else:
            why = "Keep to the order: clear the gradients first, and test the loss before you go backward."
            require(not step["has_gradients"], why, expected="no gradients after the error", got="gradients")


def _random_case(rng: random.Random) -> Case:
    weights = [round(rng.uniform(0.1, 2), 2) for _ in range(rng.randint(1, 3))]
    return _case(
        "Clear, compute, go backward, clip and step.",
        weights,
        [0.0] * rng.randint(1, 3),
        max_norm=rng.choice([0.5, 2.0]),
    )


TRAIN_STEP = Exercise(
    name="train_step",
    cases=[
        _case("Compute the loss, go backward, and let the optimiser step.", [0.5], [0.0]),
        _case("Gradients add up from step to step unless you clear them.", [0.5], [0.0, 0.0]),
        _case("Clip the gradients after backward and before the step. max_norm is 1 unless given.", [4.0], [0.0]),
        _case("Clip all the gradients together, as one vector, so that its direction stays.", [3.0, 4.0], [0.0]),
        _case("Clip to the max_norm that is given.", [3.0, 4.0], [0.0], max_norm=2.0),
        _case("If the loss is not a number, raise FloatingPointError and change no weight.", [0.5], [math.nan]),
        _case("If the loss is infinite, raise FloatingPointError and change no weight.", [0.5], [math.inf]),
        _case("Minus infinity is infinite too: raise FloatingPointError.", [0.5], [-math.inf], is_stale=True),
        _case("Clear the gradients first: something else may have left some.", [0.5], [0.0], is_stale=True),
        _case("The length is that of all the numbers in all the tensors.", [[1.0, -2.0, 2.0], -4.0], [0.0]),
        _case("A gradient that is only a little too long is clipped too.", [0.75, 0.75], [0.0]),
        _case("A gradient that is short enough stays as it is.", [3.0, 4.0], [0.0], max_norm=50.0),
        _case("A max_norm of 0 is a limit too, so nothing moves.", [0.5], [0.0], max_norm=0.0),
        _case("A gradient of 0 moves nothing.", [0.0], [0.0]),
        _case("A small loss is a loss like any other.", [0.00123], [0.0]),
        *(_case("Any finite loss gets its step: zero, negative or huge.", [0.5], [it]) for it in (-0.125, -2.0, 1e30)),
    ],
    random_case=_random_case,
    drive=_drive,
    judge=_judge,
    hints=[
        "The order is: zero_grad, compute_loss, the test, backward, clip, step.",
        "`torch.isfinite(loss)` is false for both nan and inf. `loss.item()` gives the float.",
    ],
)
