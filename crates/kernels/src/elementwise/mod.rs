//! Element-wise operations, run as short programs over tiles that stay in the L1 cache.
//!
//! A lone operation is a program of one step, so each loop exists once, fused or not.

mod cuda;
mod loops;
mod program;
mod run;

pub use loops::Special;
pub use program::{Builder, Program, Register};

use crate::{Array, DType, Result};

/// A function of one to three elements. The inputs share one dtype, except for the condition of `Select`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Conversion to a dtype; to the input's own, a copy.
    Cast(DType),
    Neg,
    Abs,
    Sign,
    Sqrt,
    Rsqrt,
    Exp,
    Expm1,
    Log,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Asinh,
    Acosh,
    Atanh,
    Tanh,
    Sigmoid,
    Erf,
    Erfc,
    Floor,
    Ceil,
    /// To the nearest integer, and halves to the even one.
    Round,
    Trunc,
    /// Logical for booleans and bitwise for integers, as are `And`, `Or` and `Xor`.
    Not,
    Conj,
    Imag,
    Relu,
    Relu6,
    Gelu,
    GeluTanh,

    Add,
    Sub,
    Mul,
    /// A product that is zero where the second factor is, even if the first is not finite.
    MulOrZero,
    Div,
    /// Rounds down. Integer division by zero gives zero, as does the remainder.
    FloorDiv,
    /// The remainder with the sign of the divisor.
    Mod,
    Pow,
    Atan2,
    /// `(x, delta)`: `x² / 2` up to `delta` on either side, and a straight line beyond.
    Huber,
    Max,
    Min,
    Eq,
    Ne,
    Lt,
    Le,
    And,
    Or,
    Xor,
    /// A complex number from its two parts.
    Complex,
    /// `(dy, y)`: passes `dy` where the activation's output `y` is not saturated.
    ReluGrad,
    Relu6Grad,
    /// `(dy, x)`: `dy` times the slope at `x`.
    GeluGrad,
    GeluTanhGrad,

    /// `(condition, then, otherwise)`.
    Select,
    /// `a * b + c`.
    MulAdd,

    Special(Special),
    Idiom(Idiom),
}

/// Several operations on `f32` operands `(x, a, b)` in one loop, each rounded as it would be alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Idiom {
    /// `min(max(x, a), b)`.
    Clamp,
    /// `x` above `a`, and otherwise `x * b`.
    Leaky,
    /// `b` where `abs(x)` is at most `a`, and otherwise `x`.
    Shrink,
    /// `x * (relu6(x + a) / b)`.
    HardSwish,
    /// `a` where `x` is NaN, and otherwise `x`.
    ReplaceNan,
    /// `relu6(x + a) / b`.
    HardSigmoid,
    /// `x - min(max(x, a), b)`.
    SoftShrink,
    /// `b` where `x` is at most `a`, and otherwise `x`.
    Threshold,
    /// `x + a * b`.
    AddProduct,
    /// `x + a / b`.
    AddQuotient,
    /// `(a - x) * b + x`, where the last two are one [`Op::MulAdd`].
    Lerp,
}

impl Op {
    /// The dtype of the result for inputs of `dtype`, or `None` if the operation is not defined on them.
    pub fn output(self, dtype: DType) -> Option<DType> {
        match self {
            Op::Cast(to) => Some(to),
            Op::Select => Some(dtype),
            _ => loops::find(self, dtype.computed_as()).map(|_| match self {
                Op::Eq | Op::Ne | Op::Lt | Op::Le => DType::Bool,
                Op::Abs | Op::Imag => dtype.real(),
                Op::Complex if dtype == DType::F64 => DType::C128,
                Op::Complex => DType::C64,
                _ => dtype,
            }),
        }
    }

    /// Roughly how many cheap operations one on `dtype` takes, for deciding when threads pay.
    pub fn cost(self, dtype: DType) -> usize {
        use Op::*;
        use loops::Special::*;
        match self {
            Special(Zeta | Igamma | Igammac | IgammaSlope | BesselK0 | BesselK1 | BesselK0e | BesselK1e) => 64,
            Special(CopySign | NextAfter | CountOnes | ShiftLeft | ShiftRight) => 1,
            Special(_) | Pow | Expm1 | Log1p | Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Asinh
            | Acosh | Atanh | Erf | Erfc | Gelu | GeluGrad | FloorDiv | Mod => {
                if dtype == DType::F32 {
                    4
                } else {
                    32
                }
            }
            _ => 1,
        }
    }

    /// The program of this operation alone, on inputs like these.
    pub fn program(self, inputs: &[Array]) -> Program {
        let mut builder = Builder::default();
        let operands: smallvec::SmallVec<[_; 3]> = inputs.iter().map(|input| builder.input(input.dtype())).collect();
        let result = builder.apply(self, &operands);
        builder.finish(&[result])
    }

    /// Runs the operation alone, over inputs that broadcast to `shape`.
    pub fn run(self, shape: &[usize], inputs: &[Array]) -> Result<Array> {
        if let Some(out) = run::directly(self, shape, inputs)? {
            return Ok(out);
        }
        Ok(self.program(inputs).run(shape, inputs)?.swap_remove(0))
    }
}

/// `array` converted to `dtype`, or itself if it has that dtype.
pub fn cast(array: Array, dtype: DType) -> Result<Array> {
    if array.dtype() == dtype {
        return Ok(array);
    }
    let inputs = [array];
    Op::Cast(dtype).run(inputs[0].shape(), &inputs)
}
