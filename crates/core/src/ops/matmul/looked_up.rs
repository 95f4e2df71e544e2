//! Products with rows that were looked up in a table, as where an embedding feeds a recurrent or dense layer.
//!
//! Text repeats its tokens, so these multiply each distinct row once. The gradients sum what reaches a row before they
//! multiply.

use std::sync::Arc;

use rustspore_kernels::elementwise::{Op, cast};
use rustspore_kernels::{index, sort, unique};

use super::MatMul;
use crate::capture::{Graph, Node, Slot};
use crate::ops::elementwise::Elementwise;
use crate::ops::gather::{Put, Selection, Take};
use crate::ops::view::{Permute, Reshape, Slice, inverse};
use crate::primitive::{Inputs, Metas, Outputs, Primitive, one};
use crate::value::Meta;
use crate::{Array, DType, Result, Shape, device};

const ROWS: Take = Take { axis: 0, selection: Selection::Slices };
/// Copying an element to or from its distinct row takes about as long as this many multiply-adds.
const COPYING_COST: usize = 48;
/// With fewer rows or columns, finding the repeats would cost more than it can save.
const LEAST_SIZE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Role {
    /// The left operand is the table.
    Forward,
    /// This operand is the table, and the product sums over the rows of both.
    WeightGradient(usize),
    /// The rows of the product are added to the last input, which is shaped like the table.
    TableGradient,
}

/// Inputs: the positions, and those of the `product`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct LookedUpMatMul {
    role: Role,
    product: MatMul,
    /// What puts the positions in the order of the product's rows.
    moves: Vec<Move>,
    result: Shape,
}

/// A step that moves whole rows, as it applies to their positions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Move {
    Permute(Shape),
    Flip(usize),
    Reshape { from: Shape, to: Shape },
}

impl Move {
    fn undone(self) -> Move {
        match self {
            Move::Permute(axes) => Move::Permute(inverse(&axes)),
            Move::Flip(_) => self,
            Move::Reshape { from, to } => Move::Reshape { from: to, to: from },
        }
    }

    fn apply(&self, positions: Array) -> Result<Array> {
        Ok(match self {
            Move::Permute(axes) => positions.permute(axes),
            &Move::Flip(axis) => {
                let len = positions.shape()[axis];
                positions.view(positions.layout().slice(axis, len - 1, len, -1))
            }
            Move::Reshape { to, .. } => positions.reshape(to)?,
        })
    }
}

/// The rows to multiply.
struct Distinct {
    positions: Array,
    /// Which of them each looked-up row is. Without it, repeats were too few to pay, and were left in.
    numbers: Option<Array>,
}

impl Distinct {
    fn among(positions: Array, width: usize) -> Result<Distinct> {
        let [firsts, numbers] = unique::unique(positions.clone())?;
        let (count, shape) = (positions.size(), [firsts.size()]);
        if (count - firsts.size()) * width < count * COPYING_COST {
            return Ok(Distinct { positions, numbers: None });
        }
        let numbers = Some(cast(numbers, DType::I64)?);
        Ok(Distinct { positions: index::take(positions, 0, firsts, &shape)?, numbers })
    }

    fn rows_of(&self, table: &Array) -> Result<Array> {
        rows_at(table.clone(), &self.positions)
    }

    /// From a row for each of these to a row for each that was looked up.
    fn spread(&self, rows: Array) -> Result<Array> {
        self.numbers.iter().try_fold(rows, rows_at)
    }

    /// The way back, which sums the repeats.
    fn collect(&self, rows: &Array) -> Result<Array> {
        let width = rows.shape()[rows.shape().len() - 1];
        let rows = rows.reshape(&[rows.size() / width, width])?;
        let Some(numbers) = self.numbers.clone() else { return Ok(rows) };
        Ok(index::put(Array::zeros(DType::F32, &[self.positions.size(), width])?, 0, numbers, rows, true)?)
    }
}

fn rows_at(matrix: Array, positions: &Array) -> Result<Array> {
    let shape = [positions.size(), matrix.shape()[1]];
    Ok(index::take(matrix, 0, positions.clone(), &shape)?)
}

impl Primitive for LookedUpMatMul {
    fn infer(&self, _inputs: &[&Meta]) -> Metas {
        [Meta::new(&self.result, DType::F32)].into()
    }

    fn eval(&self, mut inputs: Inputs, outputs: &[Meta]) -> Result<Outputs> {
        let positions = self.moves.iter().try_fold(inputs.remove(0), |positions, step| step.apply(positions))?;
        let table = match self.role {
            Role::Forward => 0,
            Role::WeightGradient(operand) => operand,
            Role::TableGradient => 2,
        };
        let distinct = Distinct::among(positions.reshape(&[positions.size()])?, inputs[table].shape()[1])?;
        let multiply = |inputs: Inputs, shape: &[usize]| -> Result<Array> {
            Ok(self.product.eval(inputs, &[Meta::new(shape, DType::F32)])?.swap_remove(0))
        };
        let rows = [distinct.positions.size(), self.result[self.result.len() - 1]];
        one(match self.role {
            Role::Forward => {
                inputs[0] = distinct.rows_of(&inputs[0])?;
                distinct.spread(multiply(inputs, &rows)?)?.reshape(&outputs[0].shape)?
            }
            Role::WeightGradient(_) => {
                inputs[table] = distinct.rows_of(&inputs[table])?;
                inputs[1 - table] = distinct.collect(&inputs[1 - table])?;
                multiply(inputs, &self.result)?
            }
            Role::TableGradient => {
                let base = inputs.remove(table);
                inputs[0] = distinct.collect(&inputs[0])?;
                index::put(base, 0, distinct.positions, multiply(inputs, &rows)?, true)?
            }
        })
    }
}

/// The value whose rows `slot` holds, and the steps from there to `slot`, latest first. `may_pass` picks the values to
/// look behind.
fn source(graph: &Graph, mut slot: Slot, may_pass: impl Fn(Slot) -> bool) -> (Slot, Vec<Move>) {
    let mut moves = Vec::new();
    while let Some(node) = graph.producer(slot).filter(|_| may_pass(slot)).map(|at| graph.node(at)) {
        let (Some(&input), after) = (node.inputs.first(), graph.meta(slot)) else { break };
        let (before, primitive, last) = (graph.meta(input), &node.primitive, after.shape.len() - 1);
        match (primitive.downcast(), primitive.downcast()) {
            _ if before.dtype != after.dtype || before.shape.last() != after.shape.last() => break,
            (Some(Permute(axes)), _) if axes[last] == last => moves.push(Move::Permute(axes[..last].into())),
            (_, Some(&Slice { axis, step: -1, .. })) if before == after && axis < last => moves.push(Move::Flip(axis)),
            _ if primitive.downcast::<Reshape>().is_some() => moves.push(Move::Reshape {
                from: before.shape[..before.shape.len() - 1].into(),
                to: after.shape[..last].into(),
            }),
            _ if primitive.downcast() == Some(&Elementwise(Op::Cast(DType::F32))) && before == after => {}
            _ => break,
        }
        slot = input;
    }
    (slot, moves)
}

/// Whether the rows of `table` at `positions` are worth a search for repeats.
fn is_worth_searching(graph: &Graph, table: Slot, positions: Slot) -> bool {
    let (table, count) = (graph.meta(table), graph.meta(positions).size());
    table.dtype == DType::F32
        && matches!(table.shape[..], [_, width] if width > COPYING_COST)
        && (LEAST_SIZE..=sort::MAX_LEN).contains(&count)
        && device::gpu().is_none()
}

/// Replaces the product at `at` if it reads the rows of a table.
pub(super) fn fuse_take(graph: &mut Graph, at: usize) -> Option<()> {
    let (product, node) = graph.matching::<MatMul>(at).filter(|(product, _)| !product.epilogue.has_addend())?;
    let (result, rank) = (graph.meta(node.outputs[0]), |operand: usize| graph.meta(node.inputs[operand]).shape.len());
    let candidates: &[_] = match (product.transposed, rank(0), rank(1)) {
        ([false, _], _, 2) => &[(Role::Forward, 0)],
        ([true, false], 2, 2) => &[(Role::WeightGradient(0), 0), (Role::WeightGradient(1), 1)],
        _ => &[],
    };
    let node = candidates.iter().find_map(|&(role, operand)| {
        let (rows, mut moves) = source(graph, node.inputs[operand], |_| true);
        let (_, take) = graph.matching::<Take>(graph.producer(rows)?).filter(|(take, _)| **take == ROWS)?;
        let (table, positions) = (take.inputs[0], take.inputs[1]);
        let columns = result.shape[result.shape.len() - 1 - operand];
        (columns >= LEAST_SIZE && is_worth_searching(graph, table, positions)).then(|| {
            let mut inputs = node.inputs.clone();
            inputs[operand] = table;
            inputs.insert(0, positions);
            moves.reverse();
            let primitive = LookedUpMatMul { role, product: product.clone(), moves, result: result.shape.clone() };
            Node { primitive: Arc::new(primitive), inputs, outputs: node.outputs.clone() }
        })
    })?;
    graph.replace(at, node);
    Some(())
}

/// Replaces the [`Put`] at `at` if it adds the rows of a product, which nothing else reads, to those of a table.
pub(crate) fn fuse_put(graph: &mut Graph, at: usize) -> Option<()> {
    let (_, put) = graph.matching::<Put>(at).filter(|(put, _)| put.add && put.place == ROWS)?;
    let [base, positions, updates] = put.inputs[..] else { return None };
    let is_private = |slot| graph.sole_reader(slot).is_some();
    let (rows, moves) = is_worth_searching(graph, base, positions).then(|| source(graph, updates, is_private))?;
    let (product, node) = graph.matching::<MatMul>(graph.producer(rows).filter(|_| is_private(rows))?)?;
    let [left, right] = node.inputs[..] else { return None };
    let fits = *product == MatMul::plain([false, product.transposed[1]])
        && graph.meta(right).shape.len() == 2
        && graph.meta(left).shape.last() >= Some(&LEAST_SIZE);
    if !fits {
        return None;
    }
    let (moves, result) = (moves.into_iter().map(Move::undone).collect(), graph.meta(base).shape.clone());
    let primitive = Arc::new(LookedUpMatMul { role: Role::TableGradient, product: product.clone(), moves, result });
    let node = Node { primitive, inputs: [positions, left, right, base].into(), outputs: put.outputs.clone() };
    graph.replace(at, node);
    Some(())
}
