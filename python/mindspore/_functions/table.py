"""The table of Tensor's methods."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from mindspore import _native
from mindspore._functions import (
    array_methods,
    creation,
    diagonals,
    elementwise,
    in_place,
    indexing,
    layout,
    matrix,
    methods,
    neural_methods,
    reduction,
    sampling,
    scattering,
)
from mindspore._functions.linalg_table import LinalgMethods
from mindspore._native import TensorBase, Type, arithmetic

if TYPE_CHECKING:
    from mindspore._native import Tensor


def _conversion(dtype: Type) -> Callable[[Tensor], Tensor]:
    def convert(self: Tensor) -> Tensor:
        return arithmetic.cast(self, dtype)

    convert.__doc__ = f"Converts to {dtype}."
    return convert


class TensorMethods(LinalgMethods):
    """Binds the functions on tensors as methods."""

    abs = elementwise.abs
    absolute = elementwise.abs
    acos = elementwise.acos
    acosh = elementwise.acosh
    addcdiv = elementwise.addcdiv
    addcmul = elementwise.addcmul
    allclose = elementwise.allclose
    arccos = elementwise.acos
    arccosh = elementwise.acosh
    arcsin = elementwise.asin
    arcsinh = elementwise.asinh
    arctan = elementwise.atan
    arctan2 = elementwise.atan2
    arctanh = elementwise.atanh
    asin = elementwise.asin
    asinh = elementwise.asinh
    atan = elementwise.atan
    atan2 = elementwise.atan2
    atanh = elementwise.atanh
    bitwise_and = elementwise.bitwise_and
    bitwise_or = elementwise.bitwise_or
    bitwise_xor = elementwise.bitwise_xor
    ceil = elementwise.ceil
    clamp = elementwise.clamp
    clip = elementwise.clamp
    conj = elementwise.conj
    cos = elementwise.cos
    cosh = elementwise.cosh
    div = elementwise.div
    divide = elementwise.div
    eq = elementwise.eq
    equal = elementwise.eq
    erf = elementwise.erf
    erfc = elementwise.erfc
    exp = elementwise.exp
    expm1 = elementwise.expm1
    floor = elementwise.floor
    floor_divide = elementwise.floor_divide
    fmod = elementwise.fmod
    frac = elementwise.frac
    ge = elementwise.ge
    greater = elementwise.gt
    greater_equal = elementwise.ge
    gt = elementwise.gt
    imag = elementwise.imag
    inv = elementwise.inv
    invert = elementwise.invert
    bitwise_not = elementwise.invert
    isclose = methods.isclose
    isfinite = elementwise.isfinite
    isinf = elementwise.isinf
    isnan = elementwise.isnan
    le = elementwise.le
    lerp = elementwise.lerp
    less = elementwise.lt
    less_equal = elementwise.le
    log = elementwise.log
    log1p = elementwise.log1p
    log2 = elementwise.log2
    log10 = elementwise.log10
    logaddexp = elementwise.logaddexp
    logical_and = elementwise.logical_and
    logical_not = elementwise.logical_not
    logical_or = elementwise.logical_or
    logical_xor = elementwise.logical_xor
    lt = elementwise.lt
    masked_fill = elementwise.masked_fill
    maximum = elementwise.maximum
    minimum = elementwise.minimum
    mul = elementwise.mul
    multiply = methods.multiply
    nan_to_num = elementwise.nan_to_num
    ne = elementwise.ne
    neg = elementwise.neg
    negative = elementwise.neg
    not_equal = elementwise.ne
    pow = elementwise.pow
    real = elementwise.real
    reciprocal = elementwise.reciprocal
    remainder = methods.remainder
    rsqrt = elementwise.rsqrt
    sign = elementwise.sign
    sin = elementwise.sin
    sinh = elementwise.sinh
    sqrt = elementwise.sqrt
    square = elementwise.square
    sub = methods.sub
    subtract = elementwise.subtract
    tan = elementwise.tan
    true_divide = elementwise.div
    trunc = elementwise.trunc
    xlogy = elementwise.xlogy

    amax = reduction.amax
    amin = reduction.amin
    logsumexp = reduction.logsumexp
    norm = reduction.norm

    expand_dims = layout.expand_dims
    flip = layout.flip
    is_complex = layout.is_complex
    is_floating_point = layout.is_floating_point
    moveaxis = layout.movedim
    movedim = layout.movedim
    ndimension = layout.rank
    nelement = layout.numel
    numel = layout.numel
    ravel = layout.ravel
    roll = layout.roll
    swapaxes = layout.swapaxes
    swapdims = layout.swapdims
    t = layout.t
    tile = methods.tile
    unbind = layout.unbind
    unsqueeze = layout.unsqueeze
    dsplit = layout.dsplit
    hsplit = layout.hsplit
    vsplit = layout.vsplit
    tensor_split = layout.tensor_split
    fliplr = layout.fliplr
    flipud = layout.flipud
    rot90 = layout.rot90

    clone = creation.deepcopy
    copy = creation.deepcopy
    move_to = creation.move_to

    argwhere = indexing.argwhere
    gather_elements = indexing.gather_elements
    gather_nd = indexing.gather_nd
    masked_select = indexing.masked_select
    nonzero = indexing.nonzero
    topk = indexing.topk
    msort = indexing.msort
    unique_consecutive = indexing.unique_consecutive

    diagflat = diagonals.diagflat
    diagonal_scatter = diagonals.diagonal_scatter

    index_fill = scattering.index_fill
    inplace_update = scattering.inplace_update
    masked_scatter = scattering.masked_scatter
    scatter_div = scattering.tensor_scatter_div
    scatter_max = scattering.tensor_scatter_max
    scatter_min = scattering.tensor_scatter_min
    scatter_mul = scattering.tensor_scatter_mul
    scatter_sub = scattering.tensor_scatter_sub
    select_scatter = scattering.select_scatter
    slice_scatter = scattering.slice_scatter
    unsorted_segment_max = scattering.unsorted_segment_max
    unsorted_segment_min = scattering.unsorted_segment_min
    unsorted_segment_prod = scattering.unsorted_segment_prod

    choose = array_methods.choose
    diag = array_methods.diag
    fill_diagonal = array_methods.fill_diagonal
    fill_diagonal_ = array_methods.fill_diagonal_
    index_add = array_methods.index_add
    index_copy_ = array_methods.index_copy_
    index_fill_ = array_methods.index_fill_
    index_put = array_methods.index_put
    index_put_ = array_methods.index_put_
    itemset = array_methods.itemset
    masked_scatter_ = array_methods.masked_scatter_
    new_empty = array_methods.new_empty
    resize = array_methods.resize
    reverse = array_methods.reverse
    reverse_sequence = array_methods.reverse_sequence
    scatter_ = array_methods.scatter_
    searchsorted = array_methods.searchsorted
    select = array_methods.select
    take = array_methods.take

    bernoulli = sampling.bernoulli
    bernoulli_ = sampling.bernoulli_
    cauchy = sampling.cauchy
    exponential_ = sampling.exponential_
    log_normal = sampling.log_normal
    multinomial = sampling.multinomial
    normal_ = sampling.normal_
    random_ = sampling.random_
    uniform = sampling.uniform
    uniform_ = sampling.uniform_

    addmm = matrix.addmm
    baddbmm = matrix.baddbmm
    bmm = matrix.bmm
    ger = matrix.outer
    matmul = methods.matmul
    mm = matrix.mm
    outer = matrix.outer
    tril = matrix.tril
    triu = matrix.triu

    add = methods.add
    all = methods.all
    any = methods.any
    argmax = methods.argmax
    argmin = methods.argmin
    argsort = methods.argsort
    astype = methods.astype
    broadcast_to = methods.broadcast_to
    chunk = methods.chunk
    contiguous = methods.contiguous
    count_nonzero = methods.count_nonzero
    cumsum = methods.cumsum
    diagonal = methods.diagonal
    expand = methods.broadcast_to
    expand_as = methods.expand_as
    fill = fills = methods.fill
    flatten = methods.flatten
    gather = methods.gather
    index_select = methods.index_select
    is_contiguous = methods.is_contiguous
    kthvalue = methods.kthvalue
    max = methods.max
    mean = methods.mean
    min = methods.min
    narrow = methods.narrow
    new_full = methods.new_full
    new_ones = methods.new_ones
    new_zeros = methods.new_zeros
    permute = methods.permute
    prod = methods.prod
    repeat = methods.repeat
    repeat_interleave = methods.repeat_interleave
    reshape = methods.reshape
    reshape_as = methods.view_as
    round = methods.round
    scatter = methods.scatter
    scatter_add = methods.scatter_add
    sigmoid = methods.sigmoid
    softmax = methods.softmax
    sort = methods.sort
    split = methods.split
    squeeze = methods.squeeze
    std = methods.std
    storage_offset = methods.storage_offset
    stride = methods.stride
    sum = methods.sum
    tanh = methods.tanh
    to = methods.to
    top_k = methods.top_k
    transpose = methods.transpose
    type = methods.type
    type_as = methods.type_as
    unique = methods.unique
    var = methods.var
    view = methods.view
    view_as = methods.view_as
    where = methods.where

    col2im = neural_methods.col2im
    fold = neural_methods.fold
    hardshrink = neural_methods.hardshrink
    log_softmax = neural_methods.log_softmax
    random_categorical = neural_methods.random_categorical
    soft_shrink = neural_methods.soft_shrink
    unfold = neural_methods.unfold

    add_ = in_place.add_
    assign_value = in_place.assign_value
    clamp_ = in_place.clamp_
    copy_ = in_place.copy_
    div_ = in_place.div_
    fill_ = in_place.fill_
    floor_divide_ = in_place.floor_divide_
    index_add_ = in_place.index_add_
    masked_fill_ = in_place.masked_fill_
    mul_ = in_place.mul_
    scatter_add_ = in_place.scatter_add_
    sub_ = in_place.sub_
    zero_ = in_place.zero_
    put_ = in_place.put_
    remainder_ = in_place.remainder_
    erfinv_ = in_place.of_itself(arithmetic.erfinv)
    exp_ = in_place.of_itself(arithmetic.exp)
    floor_ = in_place.of_itself(arithmetic.floor)
    log_ = in_place.of_itself(arithmetic.log)
    sigmoid_ = in_place.of_itself(arithmetic.sigmoid)
    sign_ = in_place.of_itself(arithmetic.sign)
    tanh_ = in_place.of_itself(arithmetic.tanh)

    __iadd__ = in_place.augmented(TensorBase.__add__)
    __isub__ = in_place.augmented(TensorBase.__sub__)
    __imul__ = in_place.augmented(TensorBase.__mul__)
    __itruediv__ = in_place.augmented(TensorBase.__truediv__)
    __ifloordiv__ = in_place.augmented(TensorBase.__floordiv__)
    __imod__ = in_place.augmented(TensorBase.__mod__)
    __ipow__ = in_place.augmented(TensorBase.__pow__)
    __iand__ = in_place.augmented(TensorBase.__and__)
    __ior__ = in_place.augmented(TensorBase.__or__)
    __ixor__ = in_place.augmented(TensorBase.__xor__)

    bool = _conversion(_native.Bool)
    byte = _conversion(_native.UInt8)
    short = _conversion(_native.Int16)
    int = _conversion(_native.Int32)
    long = _conversion(_native.Int64)
    half = _conversion(_native.Float16)
    bfloat16 = _conversion(_native.BFloat16)
    float = _conversion(_native.Float32)
    double = _conversion(_native.Float64)
