"""One traced call of a function, from which gradients are taken."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mindspore._native import Recording, arithmetic, engine
from mindspore.common._nested import snapshot, tensors_in, with_tensors
from mindspore.common.api import _call_in_mode, _Mutable
from mindspore.common.parameter import Parameter
from mindspore.common.tensor import Tensor

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]


def is_differentiable(argument: Any) -> bool:
    return isinstance(argument, (Tensor, _Mutable))


def main_output(output: Any, has_aux: bool) -> Any:
    """The part of a function's output that is differentiated."""
    if not has_aux:
        return output
    if not isinstance(output, (tuple, list)) or len(output) < 2:
        raise ValueError(f"with 'has_aux', the function must return two or more values, got {type(output).__name__}")
    return output[0]


def trace(
    function: Callable[..., Any],
    args: Arguments,
    kwargs: Keywords,
    positions: Sequence[int],
    weights: Sequence[Tensor],
    has_aux: bool = False,
) -> tuple[Any, Recording, int]:
    """Calls `function`, and gives its output, the recording and the number of tensors that are differentiated.

    `positions` count through `args` and then the values of `kwargs`. The recording's targets are `weights`, and
    then the tensors in the arguments at `positions`.
    """

    def forward(leaves: tuple[Tensor, ...]) -> tuple[list[Tensor], Any]:
        if leaves:
            values, supply = [*args, *kwargs.values()], iter(leaves)
            for position in positions:
                values[position] = with_tensors(values[position], supply)
            keywords = dict(zip(kwargs, values[len(args) :], strict=True))
            output = _call_in_mode(function, tuple(values[: len(args)]), keywords)
        else:
            output = _call_in_mode(function, args, kwargs)
        outputs = tensors_in(main_output(output, has_aux))
        return outputs, (output, len(outputs))

    given = (*args, *kwargs.values())
    inputs = tensors_in([given[position] for position in positions]) if positions else ()
    (output, count), recording = engine.trace(forward, inputs, weights)
    return output, recording, count


def seeds_for(output: Any, sens: Any) -> list[Tensor | None]:
    """The item of `sens` for each tensor in `output`, whose structure it must have unless it is a number."""
    if isinstance(output, Tensor):
        if isinstance(sens, (tuple, list)) and len(sens) == 1:
            return seeds_for(output, sens[0])
        if not isinstance(sens, (Tensor, int, float)):
            raise TypeError(f"grad: 'sens' must be a Tensor for an output that is one, got {type(sens).__name__}")
        return [arithmetic.cast(sens, output.dtype)]
    if isinstance(output, dict):
        output, sens = list(output.values()), [sens[key] for key in output] if isinstance(sens, dict) else sens
    if not isinstance(output, (tuple, list)):
        return []
    if isinstance(sens, (int, float)):
        sens = [sens] * len(output)
    parts = sens if isinstance(sens, (tuple, list)) else [sens]
    if len(parts) != len(output):
        raise RuntimeError(f"grad: 'sens' must have one item for each of {len(output)} outputs, got {len(parts)}")
    return [seed for item, part in zip(output, parts, strict=True) for seed in seeds_for(item, part)]


def _fingerprint(value: Any) -> Any:
    """Compares equal as long as `value` holds the same objects, and no tensor in it has been written to."""
    if isinstance(value, Tensor):
        return engine.identity(value)
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, (tuple, list)):
        return [_fingerprint(item) for item in value]
    return repr(value) if isinstance(value, (int, float, str)) else id(value)


class KeptCall:
    """The last call of a cell with `set_grad()`, which a gradient function can use in place of a second call."""

    def __init__(
        self, function: Callable[..., Any], args: Arguments, kwargs: Keywords, weights: list[Parameter]
    ) -> None:
        given = (*args, *kwargs.values())
        positions = [position for position, argument in enumerate(given) if is_differentiable(argument)]
        self.output, self._recording, _ = trace(function, args, kwargs, positions, weights)
        # Holding the objects keeps their identities from being reused.
        self._given, self._weights = (args, kwargs), weights
        self._fingerprint = _fingerprint((args, kwargs)), list(map(engine.identity, weights))
        self._input_targets: dict[int, range] = {}
        end = len(weights)
        for position in positions:
            start, end = end, end + len(tensors_in(given[position]))
            self._input_targets[position] = range(start, end)

    def hand_over_output(self) -> Any:
        """The output, which the caller is free to write to."""
        output, self.output = self.output, snapshot(self.output)
        return output

    def targets_for(
        self, args: Arguments, kwargs: Keywords, positions: Sequence[int], weights: Sequence[Tensor]
    ) -> list[int] | None:
        """Where the wanted gradients are in the recording, or None if this call cannot give them."""
        places = {id(weight): place for place, weight in enumerate(self._weights)}
        is_same = self._fingerprint == (_fingerprint((args, kwargs)), list(map(engine.identity, self._weights)))
        if not is_same or any(id(weight) not in places for weight in weights):
            return None
        return [places[id(weight)] for weight in weights] + [t for at in positions for t in self._input_targets[at]]

    def gradients(self, seeds: list[Tensor | None], targets: list[int]) -> tuple[Tensor, ...]:
        """The gradients of as many leading outputs as there are `seeds`."""
        return self._recording.gradients(seeds, range(len(seeds)), targets)
