//! Each primitive as an op of a program, or as other primitives.

use rustspore_kernels::window;

use super::tracer::{self, Action};
use super::{Function, Op, Window};
use crate::ops::convolution::{Conv, Role};
use crate::ops::elementwise::Elementwise;
use crate::ops::gather::{CheckAndTake, CheckIndices, Put, Selection, Take};
use crate::ops::reduction::cumulative::{Cumulative, Running};
use crate::ops::reduction::{ArgExtreme, Reduce};
use crate::ops::view::{Broadcast, Permute, ReadWindow, Reshape, Slice, WriteWindow};
use crate::ops::{self, Padding, Recurrence, concat, select};
use crate::primitive::Primitive;
use crate::value::Meta;
use crate::{DType, Element, Layout, Result, Tensor};

fn signed(sizes: &[usize]) -> Vec<i64> {
    sizes.iter().map(|&size| size as i64).collect()
}

fn emit(op: Op, inputs: &[Tensor], sizes: Vec<i64>, meta: &Meta) -> Result<Tensor> {
    Ok(tracer::emit(Action::Op(op), inputs, sizes, std::slice::from_ref(meta))?.swap_remove(0))
}

fn foreign(primitive: &dyn Primitive, inputs: &[Tensor], metas: &[Meta]) -> Result<Vec<Tensor>> {
    // With the fingerprint as a size, traces show whether the primitive's settings are the same in all of them.
    tracer::emit(Action::Foreign(primitive.name()), inputs, vec![primitive.fingerprint() as i64], metas)
}

fn wide(dtype: DType) -> DType {
    match dtype {
        DType::Bool | DType::I8 | DType::I16 | DType::U8 | DType::U16 => DType::I32,
        DType::U32 => DType::I64,
        DType::BF16 => DType::F32,
        other => other,
    }
}

/// Emits arithmetic in a dtype that runtimes have kernels for.
fn widened(op: Op, inputs: &[Tensor], sizes: Vec<i64>, metas: &[Meta]) -> Result<Vec<Tensor>> {
    use Function::{Eq, Le, Lt, Ne, Select};
    let (kept, is_comparison) = (usize::from(op == Op::Map(Select)), matches!(op, Op::Map(Eq | Ne | Lt | Le)));
    let operand = |(i, x): (usize, &Tensor)| if i < kept { Ok(x.clone()) } else { x.cast(wide(x.dtype())) };
    let inputs: Vec<Tensor> = inputs.iter().enumerate().map(operand).collect::<Result<_>>()?;
    let result = |meta: &Meta| Meta::new(&meta.shape, if is_comparison { meta.dtype } else { wide(meta.dtype) });
    let outputs = tracer::emit(Action::Op(op), &inputs, sizes, &Vec::from_iter(metas.iter().map(result)))?;
    outputs.iter().zip(metas).map(|(output, meta)| output.cast(meta.dtype)).collect()
}

/// Emits the steps that give the primitive's outputs.
pub(super) fn lower(primitive: &dyn Primitive, inputs: &[Tensor], metas: &[Meta]) -> Result<Vec<Tensor>> {
    if let Some(output) = rearrangement(primitive, inputs, &metas[0])? {
        return Ok(vec![output]);
    }
    if let Some(output) = layer(primitive, inputs, &metas[0])? {
        return Ok(vec![output]);
    }
    if let Some(&Elementwise(function)) = primitive.downcast() {
        return elementwise(function, inputs, metas)?
            .map_or_else(|| foreign(primitive, inputs, metas), |y| Ok(vec![y]));
    }
    if let Some(Reduce { reduction, axes, keepdims }) = primitive.downcast() {
        let op = Op::Reduce { reduction: *reduction, axes: axes.to_vec(), keepdims: *keepdims };
        return if axes.is_empty() { Ok(inputs.to_vec()) } else { widened(op, inputs, vec![], metas) };
    }
    if let Some(&ArgExtreme { axis, greatest }) = primitive.downcast() {
        return widened(Op::ArgExtreme { axis, greatest }, inputs, vec![], metas);
    }
    if let Some(&Cumulative { running: Running::Sum, axis }) = primitive.downcast() {
        return widened(Op::CumulativeSum { axis }, inputs, vec![], metas);
    }
    if let Some(&ops::sorting::Sort { axis, keep, descending }) = primitive.downcast() {
        return widened(Op::Sort { axis, descending }, inputs, vec![keep as i64], metas);
    }
    if let Some(&ops::matmul::MatMul { transposed, .. }) = primitive.downcast() {
        return widened(Op::MatMul { transposed }, inputs, vec![], metas);
    }
    if let Some(ops::batch_norm::BatchNorm { epsilon, .. }) = primitive.downcast() {
        return Ok(ops::batch_norm::decomposed(&inputs[0], &inputs[1], &inputs[2], epsilon.get())?.into());
    }
    if let Some(&ops::recurrent::Recur(kind)) = primitive.downcast() {
        let by_products = foreign(primitive, inputs, &metas[1..])?;
        return Ok([recurrence(kind, inputs)?].into_iter().chain(by_products).collect());
    }
    foreign(primitive, inputs, metas)
}

fn elementwise(function: Function, inputs: &[Tensor], metas: &[Meta]) -> Result<Option<Tensor>> {
    use Function::*;
    let x = &inputs[0];
    Ok(Some(match function {
        Cast(_) => emit(Op::Map(function), inputs, vec![], &metas[0])?,
        Not | And | Or | Xor if x.dtype() == DType::Bool => emit(Op::Map(function), inputs, vec![], &metas[0])?,
        MulAdd => x.mul(&inputs[1])?.add(&inputs[2])?,
        MulOrZero => select(&inputs[1].eq(0)?, 0, x.mul(&inputs[1])?)?,
        Huber => {
            let magnitude = x.abs()?;
            let slope = magnitude.minimum(&inputs[1])?;
            magnitude.sub(slope.mul(0.5)?)?.mul(slope)?
        }
        Trunc => select(&x.lt(0)?, x.ceil()?, x.floor()?)?,
        Relu if !x.dtype().is_float() => x.maximum(0)?.cast(x.dtype())?,
        Relu6 if !x.dtype().is_float() => x.maximum(0)?.minimum(6)?.cast(x.dtype())?,
        ReluGrad => select(&inputs[1].gt(0)?, x, 0)?,
        Relu6Grad => select(&inputs[1].gt(0)?.logical_and(inputs[1].lt(6)?)?, x, 0)?,
        GeluGrad | GeluTanhGrad | Special(_) | Conj | Imag | Complex => return Ok(None),
        _ => widened(Op::Map(function), inputs, vec![], metas)?.swap_remove(0),
    }))
}

fn offset(input: &Tensor) -> Result<usize> {
    Ok(i64::from_scalar(input.item()?) as usize)
}

fn rearrangement(primitive: &dyn Primitive, inputs: &[Tensor], meta: &Meta) -> Result<Option<Tensor>> {
    let same = |op: Op, sizes: Vec<i64>| emit(op, inputs, sizes, meta);
    let output = if primitive.downcast::<Reshape>().is_some() {
        same(Op::Reshape, signed(&meta.shape))
    } else if primitive.downcast::<Broadcast>().is_some() {
        same(Op::Broadcast, signed(&meta.shape))
    } else if let Some(Permute(axes)) = primitive.downcast() {
        if axes.is_sorted() { Ok(inputs[0].clone()) } else { same(Op::Permute(axes.to_vec()), vec![]) }
    } else if let Some(&ops::join::Concat { axis }) = primitive.downcast() {
        same(Op::Concat { axis }, vec![])
    } else if let Some(slice) = primitive.downcast() {
        sliced(slice, &inputs[0], offset(&inputs[1])?, meta)
    } else if let Some(window) = primitive.downcast::<ReadWindow>() {
        let flat = inputs[0].reshaped(&[inputs[0].size()])?;
        flat.taken(0, &window_positions(window, offset(&inputs[1])?)?)
    } else if let Some(WriteWindow(window)) = primitive.downcast() {
        written(window, &inputs[0], offset(&inputs[1])?, &inputs[2], meta)
    } else if let Some(range) = primitive.downcast() {
        positions(range, &inputs[0])
    } else if let Some(&Take { axis, selection }) = primitive.downcast() {
        same(if selection == Selection::Slices { Op::Gather { axis } } else { Op::GatherElements { axis } }, vec![])
    } else if let Some(CheckAndTake { axis, range }) = primitive.downcast() {
        inputs[0].taken_along(*axis, &positions(range, &inputs[1])?)
    } else if let Some(put) = primitive.downcast() {
        scattered(put, &inputs[0], &inputs[1], &inputs[2], meta)
    } else {
        return Ok(None);
    };
    output.map(Some)
}

fn sliced(&Slice { axis, len, step }: &Slice, x: &Tensor, start: usize, meta: &Meta) -> Result<Tensor> {
    let stride = step.unsigned_abs();
    let first = if step < 0 { start - len.saturating_sub(1) * stride } else { start };
    let end = first.saturating_add(len.saturating_mul(stride)).min(x.shape()[axis]);
    let forward = emit(Op::Slice { axis }, std::slice::from_ref(x), signed(&[first, end, stride]), meta)?;
    if step < 0 { emit(Op::Flip { axis }, &[forward], vec![], meta) } else { Ok(forward) }
}

/// The row-major position of each element of a window.
fn window_positions(window: &ReadWindow, offset: usize) -> Result<Tensor> {
    let (rank, mut positions) = (window.shape.len(), Tensor::scalar(offset as i64, DType::I64));
    for (axis, (&len, &stride)) in
        window.shape.iter().zip(&window.strides).enumerate().filter(|(_, (len, _))| **len != 1)
    {
        let shape = Vec::from_iter((axis..rank).map(|other| if other == axis { len } else { 1 }));
        let steps = emit(Op::Range, &[], vec![len as i64], &Meta::new(&[len], DType::I64))?;
        positions = positions.add(steps.mul(stride as i64)?.reshaped(&shape)?)?;
    }
    positions.reshaped(&window.shape)
}

fn written(window: &ReadWindow, base: &Tensor, offset: usize, values: &Tensor, meta: &Meta) -> Result<Tensor> {
    let (whole, values) = (Layout::contiguous(base.shape()), values.expanded(&window.shape)?);
    let filling = tracer::operands(base, Op::Broadcast)?.filter(|operands| operands[0].rank() == 0);
    if let Some(filling) = filling.filter(|_| window.strides == whole.strides && base.size() > 0) {
        let before =
            Vec::from_iter(whole.shape.iter().zip(&whole.strides).map(|(len, &stride)| offset / stride as usize % len));
        let after = (0..base.rank()).map(|axis| whole.shape[axis].checked_sub(before[axis] + window.shape[axis]));
        if let Some(after) = after.collect::<Option<Vec<usize>>>() {
            return emit(Op::Pad, &[values, filling[0].clone()], signed(&[before, after].concat()), meta);
        }
    }
    let flat = |x: &Tensor| x.reshaped(&[x.size()]);
    let places = flat(&window_positions(window, offset)?)?;
    flat(base)?.put(0, Selection::Elements, &places, &flat(&values)?, false)?.reshaped(base.shape())
}

/// A runtime checks the range itself, when it gathers.
fn positions(range: &CheckIndices, indices: &Tensor) -> Result<Tensor> {
    let mut positions = indices.cast(DType::I64)?;
    if let Some(skipped) = range.skipped {
        positions = select(&positions.eq(skipped)?, 0, positions)?;
    }
    if range.from_end { select(&positions.lt(0)?, positions.add(range.size)?, positions) } else { Ok(positions) }
}

fn scattered(put: &Put, base: &Tensor, positions: &Tensor, updates: &Tensor, meta: &Meta) -> Result<Tensor> {
    let (Take { axis, selection }, mut inputs) = (put.place.clone(), [base, positions, updates].map(Tensor::clone));
    if selection == Selection::Slices {
        let mut shape = base.shape().to_vec();
        shape[axis] = positions.size();
        let line = Vec::from_iter((0..shape.len()).map(|other| if other == axis { shape[axis] } else { 1 }));
        (inputs[1], inputs[2]) = (positions.reshaped(&line)?.expanded(&shape)?, updates.reshaped(&shape)?);
    }
    emit(Op::Scatter { axis, add: put.add }, &inputs, vec![], meta)
}

/// The window without its padding, which is fitted to the sizes: the input, the output and the padding before it.
fn unpadded(slides: window::Window) -> (Window, Vec<i64>) {
    let window = Window {
        kernel: slides.map(|slide| slide.kernel),
        stride: slides.map(|slide| slide.stride),
        dilation: slides.map(|slide| slide.dilation),
        padding: Padding::VALID,
    };
    (window, signed(slides.map(|slide| [slide.input, slide.output, slide.before]).as_flattened()))
}

/// The gradient of a convolution's weight, as a product with the unfolded windows.
fn weight_gradient(x: &Tensor, dy: &Tensor, slides: &window::Window, groups: usize, meta: &Meta) -> Result<Tensor> {
    let (outputs, taps) = (meta.shape[0], meta.shape[1..].iter().product());
    let places = dy.size() / outputs;
    let windows = x.unfolded(3, &slides[1])?.unfolded(2, &slides[0])?.permuted(&[1, 2, 4, 0, 3, 5])?;
    let dy = dy.permuted(&[1, 0, 2, 3])?.reshaped(&[groups, outputs / groups, places])?;
    dy.matmul(&windows.reshaped(&[groups, taps, places])?.swapaxes(1, 2)?)?.reshaped(&meta.shape)
}

fn layer(primitive: &dyn Primitive, inputs: &[Tensor], meta: &Meta) -> Result<Option<Tensor>> {
    let output = if let Some(Conv { sizes, result: Role::Output, .. }) = primitive.downcast() {
        let (window, geometry) = unpadded(sizes.window);
        emit(Op::Conv { window, groups: sizes.groups }, inputs, geometry, meta)
    } else if let Some(Conv { sizes, result: Role::Input, .. }) = primitive.downcast() {
        let widths = sizes.window.map(|slide| [slide.before, slide.reach().saturating_sub(slide.before + slide.input)]);
        let extra = sizes.window.map(|slide| (slide.before + slide.input).saturating_sub(slide.reach()));
        let window = Window { padding: Padding::Explicit(widths), ..unpadded(sizes.window).0 };
        let operands = [inputs[1].clone(), inputs[0].clone()];
        emit(Op::ConvTranspose { window, groups: sizes.groups, extra }, &operands, signed(&meta.shape), meta)
    } else if let Some(Conv { sizes, result: Role::Weight, .. }) = primitive.downcast() {
        weight_gradient(&inputs[0], &inputs[1], &sizes.window, sizes.groups, meta)
    } else if let Some(&ops::pooling::MaxPool(slides)) = primitive.downcast() {
        let (window, geometry) = unpadded(slides);
        emit(Op::MaxPool { window }, inputs, geometry, meta)
    } else if let Some(&ops::softmax::Softmax { axis, log }) = primitive.downcast() {
        emit(Op::Softmax { axis, log }, inputs, vec![], meta)
    } else if let Some(ops::layer_norm::LayerNorm { epsilon }) = primitive.downcast() {
        emit(Op::LayerNorm { epsilon: epsilon.get() }, inputs, vec![], meta)
    } else if primitive.downcast::<ops::cross_entropy::CrossEntropy>().is_some() {
        ops::cross_entropy::decomposed(&inputs[0], &inputs[1])
    } else {
        return Ok(None);
    };
    output.map(Some)
}

/// The states of a time loop. Formats have an op for it together with the product that projects its inputs.
fn recurrence(kind: Recurrence, inputs: &[Tensor]) -> Result<Tensor> {
    let [projected, initial, weight, bias] = [0, 1, 2, 3].map(|input| &inputs[input]);
    let (product, input_bias) = match tracer::operands(projected, Op::Map(Function::Add))? {
        Some(terms) if terms[1].shape() == bias.shape() => (terms[0].clone(), terms[1].clone()),
        _ => (projected.clone(), Tensor::zeros(bias.shape(), bias.dtype())?),
    };
    let factors = tracer::operands(&product, Op::MatMul { transposed: [false, true] })?;
    let Some(factors) = factors.filter(|factors| tracer::is_fused(kind) && factors[1].rank() == 2) else {
        return ops::recurrent::unrolled(kind, projected, initial, weight, bias);
    };
    let (steps, batch, hidden) = (projected.shape()[0], initial.shape()[1], initial.shape()[2]);
    let starts = initial.split(&vec![1; kind.states()], 0)?;
    let operands = [&factors[..], &[weight.clone(), input_bias, bias.clone()], &starts].concat();
    let metas = [steps, 1].map(|len| Meta::new(&[len, batch, hidden], DType::F32));
    let outputs = tracer::emit(Action::Op(Op::Recurrent(kind)), &operands, vec![], &metas[..kind.states()])?;
    let mut parts = vec![starts[0].clone(), outputs[0].clone()];
    parts.extend(outputs.get(1).map(|cell| cell.expanded(&[steps + 1, batch, hidden])).transpose()?);
    let states = concat(&parts, 0)?.reshaped(&[kind.states(), steps + 1, batch, hidden])?;
    if kind == Recurrence::Lstm {
        tracer::note_lstm_states(&states)?;
    }
    Ok(states)
}
