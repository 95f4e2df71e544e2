//! The CUDA expression of each operation whose CPU loop is in `loops`.

use super::{Idiom, Op, Special};
use crate::DType;

impl Op {
    /// The operation in CUDA C++, on operands `a`, `b` and `c`, the last of which has the type `T` of `dtype`.
    /// The functions that CUDA lacks are in the CUDA crate's `elements.cuh`. `None` leaves it to the CPU.
    pub fn cuda(self, dtype: DType) -> Option<&'static str> {
        use Op::*;
        let (is_bool, is_float) = (dtype == DType::Bool, dtype.is_float());
        Some(match self {
            Cast(to) if to == dtype || !dtype.is_complex() => "a",
            Select => "a ? b : c",
            _ if dtype.is_complex() => return None,
            Cast(_) | Conj | Imag | Complex => return None,
            Neg if is_float => "-a",
            Neg => "minus(T(0), a)",
            Abs if is_float => "fabs(a)",
            Abs => "a < T(0) ? minus(T(0), a) : a",
            Sign => "a != a ? a : T((a > T(0)) - (a < T(0)))",
            Sqrt => "sqrt(a)",
            Rsqrt => "T(1) / sqrt(a)",
            Exp => "exp(a)",
            Expm1 => "expm1(a)",
            Log => "log(a)",
            Log1p => "log1p(a)",
            Sin => "sin(a)",
            Cos => "cos(a)",
            Tan => "tan(a)",
            Asin => "asin(a)",
            Acos => "acos(a)",
            Atan => "atan(a)",
            Sinh => "sinh(a)",
            Cosh => "cosh(a)",
            Asinh => "asinh(a)",
            Acosh => "acosh(a)",
            Atanh => "atanh(a)",
            Tanh => "tanh(a)",
            Sigmoid => "sigmoid(a)",
            Erf => "erf(a)",
            Erfc => "erfc(a)",
            Floor => "floor(a)",
            Ceil => "ceil(a)",
            Round => "rint(a)",
            Trunc => "trunc(a)",
            Not if is_bool => "!a",
            Not => "~a",
            Relu => "a < T(0) ? T(0) : a",
            Relu6 => "clamped(a, T(0), T(6))",
            Gelu => "a * normal_cdf(a)",
            GeluTanh => "a * gelu_gate(a)",
            Add => "plus(a, b)",
            Sub => "minus(a, b)",
            Mul => "times(a, b)",
            MulOrZero => "b == T(0) ? T(0) : a * b",
            Div => "a / b",
            FloorDiv => "floor_divide(a, b).quotient",
            Mod => "floor_divide(a, b).rest",
            Pow if is_float => "pow(a, b)",
            Pow => "integer_power(a, b)",
            Atan2 => "atan2(a, b)",
            Max => "greater(a, b)",
            Min => "lesser(a, b)",
            Eq => "a == b",
            Ne => "a != b",
            Lt => "a < b",
            Le => "a <= b",
            And => "a & b",
            Or => "a | b",
            Xor => "a ^ b",
            Huber => "lesser(fabs(a), b) * (fabs(a) - T(0.5) * lesser(fabs(a), b))",
            ReluGrad => "b <= T(0) ? T(0) : a",
            Relu6Grad => "b <= T(0) || b >= T(6) ? T(0) : a",
            GeluGrad => "a * gelu_slope(b)",
            GeluTanhGrad => "a * tanh_gelu_slope(b)",
            MulAdd if dtype == DType::F32 => "fmaf(a, b, c)",
            MulAdd => "plus(times(a, b), c)",
            Special(function) => return function.cuda(dtype),
            Idiom(idiom) => idiom.cuda(),
        })
    }
}

impl Special {
    fn cuda(self, dtype: DType) -> Option<&'static str> {
        use Special::*;
        Some(match self {
            LogGamma => "lgamma(f64(a))",
            Erfinv => "erfinv(f64(a))",
            CubeRoot => "cbrt(f64(a))",
            Hypot => "hypot(a, b)",
            CopySign => "copysign(a, b)",
            NextAfter if !dtype.is_half() => "nextafter(a, b)",
            ShiftLeft => "u64(b) < 8 * sizeof(T) ? T(u64(a) << b) : T(0)",
            ShiftRight => "u64(b) < 8 * sizeof(T) ? T(a >> b) : T(-(a < T(0)))",
            _ => return None,
        })
    }
}

impl Idiom {
    fn cuda(self) -> &'static str {
        match self {
            Idiom::Clamp => "lesser(greater(a, b), c)",
            Idiom::Leaky => "b < a ? a : a * c",
            Idiom::Shrink => "fabs(a) <= b ? c : a",
            Idiom::HardSwish => "a * (clamped(a + b, T(0), T(6)) / c)",
            Idiom::ReplaceNan => "a != a ? b : a",
            Idiom::HardSigmoid => "clamped(a + b, T(0), T(6)) / c",
            Idiom::SoftShrink => "a - lesser(greater(a, b), c)",
            Idiom::Threshold => "a <= b ? c : a",
            Idiom::AddProduct => "plus(a, times(b, c))",
            Idiom::AddQuotient => "a + b / c",
            Idiom::Lerp => "fmaf(b - a, c, a)",
        }
    }
}
