//! Building programs: lowering operations to loops, and giving their values room in the cache.

use smallvec::{SmallVec, smallvec};

use super::Op;
use super::loops::{self, Loop};
use crate::DType;

/// A value in a program: an input, or the result of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub usize);

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) op: Op,
    pub(super) run: Loop,
    /// Padded with the last operand.
    pub(super) operands: [Register; 3],
    pub(super) result: Register,
    /// The tile of working memory that holds the result, unless it goes straight to an output.
    pub(super) tile: usize,
}

/// Collects the steps of a [`Program`].
#[derive(Default)]
pub struct Builder {
    dtypes: SmallVec<[DType; 8]>,
    inputs: SmallVec<[Register; 4]>,
    steps: SmallVec<[Step; 4]>,
    cost: usize,
}

/// Element-wise steps that run together, one tile of elements at a time.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) dtypes: SmallVec<[DType; 8]>,
    pub(super) inputs: SmallVec<[Register; 4]>,
    pub(super) outputs: SmallVec<[Register; 4]>,
    pub(super) steps: SmallVec<[Step; 4]>,
    /// For each register, the last step that reads it.
    pub(super) last_read: SmallVec<[usize; 8]>,
    pub(super) tiles: usize,
    /// That of all the steps, for one element.
    pub(super) cost: usize,
}

impl Builder {
    fn register(&mut self, dtype: DType) -> Register {
        self.dtypes.push(dtype);
        Register(self.dtypes.len() - 1)
    }

    /// Declares the program's next input.
    pub fn input(&mut self, dtype: DType) -> Register {
        let register = self.register(dtype);
        self.inputs.push(register);
        register
    }

    /// Appends `op`, which must be defined on the operands' dtype.
    pub fn apply(&mut self, op: Op, operands: &[Register]) -> Register {
        let dtype = self.dtypes[operands[operands.len() - 1].0];
        let wanted = op.output(dtype).unwrap_or_else(|| panic!("{op:?} is not defined on {dtype}"));
        let Some(run) = loops::find(op, dtype) else {
            let wide: SmallVec<[_; 3]> = operands.iter().map(|&x| self.apply(Op::Cast(DType::F32), &[x])).collect();
            let result = self.apply(op, &wide);
            return if self.dtypes[result.0] == wanted { result } else { self.apply(Op::Cast(wanted), &[result]) };
        };
        assert!(op.accepts(operands.iter().map(|x| self.dtypes[x.0])), "{op:?} was given the wrong operands");
        let result = self.register(wanted);
        let operands = [0, 1, 2].map(|i| operands[i.min(operands.len() - 1)]);
        self.cost += op.cost(dtype);
        self.steps.push(Step { op, run, operands, result, tile: 0 });
        result
    }

    /// Finishes the program. The outputs must be distinct results of its steps.
    pub fn finish(self, outputs: &[Register]) -> Program {
        let Builder { dtypes, inputs, mut steps, cost } = self;
        assert!(outputs.iter().enumerate().all(|(i, x)| !inputs.contains(x) && !outputs[..i].contains(x)));
        let mut last_read: SmallVec<[usize; 8]> = smallvec![0; dtypes.len()];
        for (at, step) in steps.iter().enumerate() {
            step.operands.iter().for_each(|operand| last_read[operand.0] = at);
        }
        // For each tile, the last step that needs its contents.
        let mut busy_until: SmallVec<[usize; 8]> = SmallVec::new();
        for (at, step) in steps.iter_mut().enumerate() {
            step.tile = busy_until.iter().position(|&until| until < at).unwrap_or_else(|| {
                busy_until.push(0);
                busy_until.len() - 1
            });
            busy_until[step.tile] = if outputs.contains(&step.result) { usize::MAX } else { last_read[step.result.0] };
        }
        Program { dtypes, inputs, outputs: outputs.into(), steps, last_read, tiles: busy_until.len(), cost }
    }
}

/// What another back end needs to compile a program.
impl Program {
    pub fn dtype(&self, register: Register) -> DType {
        self.dtypes[register.0]
    }

    pub fn inputs(&self) -> &[Register] {
        &self.inputs
    }

    pub fn outputs(&self) -> &[Register] {
        &self.outputs
    }

    /// Each operation, with its operands and its result.
    pub fn steps(&self) -> impl Iterator<Item = (Op, &[Register], Register)> {
        self.steps.iter().map(|step| (step.op, &step.operands[..step.op.arity()], step.result))
    }
}

impl Op {
    /// How many inputs the operation takes.
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Special(function) => function.arity(),
            Idiom(super::Idiom::ReplaceNan) => 2,
            Select | MulAdd | Idiom(_) => 3,
            Add | Sub | Mul | MulOrZero | Div | FloorDiv | Mod | Pow | Atan2 | Max | Min | Eq | Ne | Lt | Le | And
            | Or | Xor | Complex | Huber | ReluGrad | Relu6Grad | GeluGrad | GeluTanhGrad => 2,
            _ => 1,
        }
    }

    /// Whether these are the dtypes that the operation's loops read.
    pub(super) fn accepts(self, mut dtypes: impl ExactSizeIterator<Item = DType>) -> bool {
        let count = dtypes.len();
        let condition = self != Op::Select || dtypes.next() == Some(DType::Bool);
        let first = dtypes.next();
        count == self.arity() && condition && dtypes.all(|dtype| Some(dtype) == first)
    }
}
