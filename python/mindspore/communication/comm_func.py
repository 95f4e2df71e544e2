"""Collectives that return their results. `src` and `dst` are ranks in the whole job.

Only `isend` and `irecv` return early. With `async_op`, the others give a handle that is already complete.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from mindspore._native import Type, creation, distributed, indexing
from mindspore.common.tensor import Tensor
from mindspore.communication.management import WORLD, communicator

__all__ = [
    "CommHandle", "P2POp", "all_gather_into_tensor", "all_reduce", "all_to_all_single_with_output_shape",
    "all_to_all_with_output_shape", "barrier", "batch_isend_irecv", "broadcast", "gather_into_tensor", "irecv", "isend",
    "recv", "reduce", "reduce_scatter_tensor", "scatter_tensor", "send",
]  # fmt: skip

Sizes = Sequence[int] | None


class CommHandle:
    """An operation that may still be under way."""

    def __init__(self, finish: Callable[[], object] | None = None) -> None:
        self._finish = finish

    def wait(self) -> None:
        """Returns when the operation's result may be used."""
        if self._finish is not None:
            self._finish()
            self._finish = None


def _handle(async_op: bool) -> CommHandle | None:
    if not isinstance(async_op, bool):
        raise TypeError(f"'async_op' must be a bool, got {async_op!r}")
    return CommHandle() if async_op else None


def _with_rank(call: str, group: str | None, argument: str, world_rank: int) -> tuple[Any, int]:
    members = communicator(call, group)
    return members, members.place_of(call, argument, world_rank)


def _shape(model: Tensor | Sequence[int]) -> tuple[int, ...]:
    return tuple(model.shape if isinstance(model, Tensor) else model)


def all_reduce(
    tensor: Tensor, op: str = "sum", group: str | None = WORLD, async_op: bool = False
) -> tuple[Tensor, CommHandle | None]:
    """The reduction of all the ranks' tensors."""
    return distributed.all_reduce(communicator("all_reduce", group), tensor, op), _handle(async_op)


def all_gather_into_tensor(
    tensor: Tensor, group: str | None = WORLD, async_op: bool = False
) -> tuple[Tensor, CommHandle | None]:
    """All the ranks' tensors, joined along the first axis."""
    return distributed.all_gather(communicator("all_gather_into_tensor", group), tensor, None), _handle(async_op)


def reduce_scatter_tensor(
    tensor: Tensor, op: str = "sum", group: str | None = WORLD, async_op: bool = False
) -> tuple[Tensor, CommHandle | None]:
    """This rank's part of the first axis of the reduction."""
    return distributed.reduce_scatter(communicator("reduce_scatter_tensor", group), tensor, op, None), _handle(async_op)


def reduce(tensor: Tensor, dst: int, op: str = "sum", group: str | None = WORLD) -> Tensor:
    """The reduction on `dst`, and zeros elsewhere."""
    members, root = _with_rank("reduce", group, "dst", dst)
    return distributed.reduce(members, tensor, op, root)


def broadcast(tensor: Tensor, src: int = 0, group: str | None = WORLD) -> Tensor:
    """The tensor of `src`."""
    members, root = _with_rank("broadcast", group, "src", src)
    return distributed.broadcast(members, tensor, root)


def gather_into_tensor(tensor: Tensor, dst: int = 0, group: str | None = WORLD) -> Tensor:
    """On `dst`, all the ranks' tensors joined along the first axis; elsewhere, no rows."""
    members, root = _with_rank("gather_into_tensor", group, "dst", dst)
    return distributed.gather(members, tensor, root)


def scatter_tensor(tensor: Tensor, src: int = 0, group: str | None = WORLD) -> Tensor:
    """This rank's part of the first axis of the tensor of `src`."""
    members, root = _with_rank("scatter_tensor", group, "src", src)
    return distributed.scatter(members, tensor, root)


def all_to_all_with_output_shape(
    output_shape_list: Sequence[Tensor | Sequence[int]],
    input_tensor_list: Sequence[Tensor],
    group: str | None = None,
    async_op: bool = False,
) -> tuple[tuple[Tensor, ...], CommHandle | None]:
    """Sends one tensor to each rank, and gives the one that each sent."""
    members, shapes = communicator("all_to_all_with_output_shape", group), list(map(_shape, output_shape_list))
    return distributed.exchange(members, input_tensor_list, shapes), _handle(async_op)


def all_to_all_single_with_output_shape(
    output_shape: Tensor | Sequence[int],
    tensor: Tensor,
    output_split_sizes: Sizes = None,
    input_split_sizes: Sizes = None,
    group: str | None = None,
    async_op: bool = False,
) -> tuple[Tensor, CommHandle | None]:
    """Sends a part of the first axis to each rank, and joins the parts that arrive. They default to equal ones."""
    members, shape = communicator("all_to_all_single_with_output_shape", group), _shape(output_shape)
    received = output_split_sizes or [rows // members.size for rows in shape[:1]] * members.size
    return distributed.all_to_all(members, tensor, input_split_sizes or None, received).reshape(shape), _handle(
        async_op
    )


def barrier(group: str | None = WORLD) -> None:
    """Waits until every rank has called this."""
    communicator("barrier", group).barrier()


def send(tensor: Tensor, dst: int = 0, group: str | None = WORLD, tag: int = 0) -> None:
    """Sends a tensor to the `recv` of the same tag."""
    isend(tensor, dst, group, tag).wait()


def recv(tensor: Tensor, src: int = 0, group: str | None = WORLD, tag: int = 0) -> Tensor:
    """Receives a tensor with the shape and dtype of the given one."""
    received, handle = irecv(tensor, src, group, tag)
    handle.wait()
    return received


def isend(tensor: Tensor, dst: int = 0, group: str | None = WORLD, tag: int = 0) -> CommHandle:
    """Starts to send the tensor's present values."""
    members, peer = _with_rank("isend", group, "dst", dst)
    ticket = distributed.isend(members, tensor, peer, tag)
    return CommHandle(lambda: members.finish(ticket))


def _receive_into(tensor: Tensor, src: int, group: str | None, tag: int) -> CommHandle:
    members, peer = _with_rank("irecv", group, "src", src)
    arriving, ticket = distributed.irecv(members, tensor, peer, tag)

    def finish() -> None:
        members.finish(ticket)
        indexing.assign(tensor, arriving)

    return CommHandle(finish)


def irecv(tensor: Tensor, src: int = 0, group: str | None = WORLD, tag: int = 0) -> tuple[Tensor, CommHandle]:
    """Starts to receive. The new tensor holds zeros until the handle has been waited for."""
    if not isinstance(tensor, Tensor):
        raise TypeError(f"irecv: 'tensor' must be a Tensor, got {tensor!r}")
    received = creation.zeros(tensor.shape, tensor.dtype)
    return received, _receive_into(received, src, group, tag)


class P2POp:
    """A send or receive for `batch_isend_irecv`. To receive, `tensor` may be a shape, with `recv_dtype`."""

    def __init__(
        self,
        op: str | Callable[..., Any],
        tensor: Tensor | Sequence[int],
        peer: int,
        group: str | None = None,
        tag: int = 0,
        *,
        recv_dtype: Type | None = None,
    ) -> None:
        self._sends = (name := getattr(op, "__name__", op)) == "isend"
        if name not in ("isend", "irecv"):
            raise ValueError(f"P2POp: 'op' must be isend or irecv, got {op!r}")
        if not isinstance(tensor, Tensor):
            if self._sends or recv_dtype is None:
                raise TypeError(f"P2POp: 'tensor' must be a Tensor, or a shape with 'recv_dtype', got {tensor!r}")
            tensor = creation.zeros(tensor, recv_dtype)
        self.op, self.tensor, self.peer, self.group, self.tag = op, tensor, peer, group, tag

    def _start(self, target: Tensor) -> CommHandle:
        if self._sends:
            return isend(self.tensor, self.peer, self.group, self.tag)
        return _receive_into(target, self.peer, self.group, self.tag)


def batch_isend_irecv(p2p_op_list: Sequence[P2POp]) -> tuple[Tensor, ...]:
    """Runs the transfers together. Gives what each receive got, and a zero for each send."""
    results = [creation.zeros(() if op._sends else op.tensor.shape, op.tensor.dtype) for op in p2p_op_list]
    for handle in [op._start(result) for op, result in zip(p2p_op_list, results, strict=True)]:
        handle.wait()
    return tuple(results)
