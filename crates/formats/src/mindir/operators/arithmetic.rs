//! Element-wise functions, reductions and products.

use rustspore_core::{Operand, Result, Tensor, ops};

use super::Call;
use crate::mindir::value::Value;

operators! { c;
    "Neg" => c.x()?.neg();
    "Abs" => c.x()?.abs();
    "Sign" => c.x()?.sign();
    "Square" => c.x()?.square();
    "Sqrt" => c.x()?.sqrt();
    "Rsqrt" => c.x()?.rsqrt();
    "Reciprocal" | "Inv" => c.x()?.reciprocal();
    "Exp" => c.x()?.exp();
    "Expm1" => c.x()?.expm1();
    "Log" => c.x()?.log();
    "Log1p" => c.x()?.log1p();
    "Sin" => c.x()?.sin();
    "Cos" => c.x()?.cos();
    "Tan" => c.x()?.tan();
    "Asin" | "AsinExt" => c.x()?.asin();
    "ACos" | "AcosExt" => c.x()?.acos();
    "Atan" | "AtanExt" => c.x()?.atan();
    "Sinh" => c.x()?.sinh();
    "Cosh" => c.x()?.cosh();
    "Tanh" => c.x()?.tanh();
    "Asinh" | "AsinhExt" => c.x()?.asinh();
    "Acosh" | "AcoshExt" => c.x()?.acosh();
    "Atanh" => c.x()?.atanh();
    "Erf" => c.x()?.erf();
    "Erfc" => c.x()?.erfc();
    "Floor" => c.x()?.floor();
    "Ceil" => c.x()?.ceil();
    "Trunc" => c.x()?.trunc();
    "Round" => match c.maybe_int(1)? { None | Some(0) => c.x()?.round(), Some(decimals) => c.x()?.round_to(decimals) };
    "IsNan" => c.x()?.isnan();
    "IsInf" => c.x()?.isinf();
    "IsFinite" => c.x()?.isfinite();
    "LogicalNot" => c.x()?.logical_not();
    "Invert" | "BitwiseNot" => c.x()?.bitwise_not();
    "Cast" => c.x()?.cast(c.dtype()?)?.copy();

    "Add" => binary(c, ops::add);
    "Sub" => binary(c, ops::sub);
    "AddExt" | "AddScalar" => ops::add_scaled(c.operand(0)?, c.operand(1)?, c.operand(2)?);
    "SubExt" | "SubScalar" => ops::sub_scaled(c.operand(0)?, c.operand(1)?, c.operand(2)?);
    "AddN" => ops::addn(&c.tensors(0)?);
    "Mul" | "Muls" => binary(c, ops::mul);
    "Div" | "Divs" | "RealDiv" => binary(c, if c.dtype()?.is_integer() { ops::trunc_div } else { ops::div });
    "TruncateDiv" => binary(c, ops::trunc_div);
    "FloorDiv" | "FloorDivScalar" => binary(c, ops::floor_div);
    "FloorMod" | "RemainderTensorScalar" | "RemainderTensorTensor" | "RemainderScalarTensor" => binary(c, ops::remainder);
    "Mod" | "TruncateMod" | "FmodScalar" | "FmodTensor" => binary(c, ops::fmod);
    "Pow" | "PowTensorScalar" | "PowScalarTensor" => binary(c, ops::pow);
    "SquaredDifference" => binary(c, ops::sub)?.square();
    "Atan2" | "Atan2Ext" => binary(c, ops::atan2);
    "Maximum" => binary(c, ops::maximum);
    "Minimum" => binary(c, ops::minimum);
    "Equal" | "EqScalar" | "EqualScalar" => binary(c, ops::eq);
    "NotEqual" | "NeScalar" | "NotEqualScalar" => binary(c, ops::ne);
    "Less" | "LessScalar" => binary(c, ops::lt);
    "LessEqual" | "LessEqualScalar" => binary(c, ops::le);
    "Greater" | "GreaterScalar" => binary(c, ops::gt);
    "GreaterEqual" | "GreaterEqualScalar" => binary(c, ops::ge);
    "LogicalAnd" => binary(c, ops::logical_and);
    "LogicalOr" => binary(c, ops::logical_or);
    "LogicalXor" => binary(c, ops::logical_xor);
    "BitwiseAnd" | "BitwiseAndTensor" | "BitwiseAndScalar" => binary(c, ops::bitwise_and);
    "BitwiseOr" | "BitwiseOrTensor" | "BitwiseOrScalar" => binary(c, ops::bitwise_or);
    "BitwiseXor" | "BitwiseXorTensor" | "BitwiseXorScalar" => binary(c, ops::bitwise_xor);
    "Select" | "SelectV2" => ops::select(&c.x()?, c.operand(1)?, c.operand(2)?);
    "MaskedFill" | "MaskedFillScalar" => ops::select(&c.tensor(1)?, c.operand(2)?, c.x()?);
    "ClampScalar" | "ClampTensor" => {
        let [low, high] = [1, 2].map(|at| c.given(at).map(Value::operand).transpose());
        c.x()?.clamp(low?, high?)
    };

    // The last flag has an empty list of axes mean none of them.
    "ReduceSum" => if c.flag(3)? && c.ints(1)?.is_empty() { c.x() } else { reduced(c, Tensor::sum) };
    "SumExt" => reduced(c, Tensor::sum);
    "ReduceProd" | "ProdExt" => reduced(c, Tensor::prod);
    "ReduceMean" | "MeanExt" => reduced(c, Tensor::mean);
    "ReduceMax" => reduced(c, Tensor::amax);
    "ReduceMin" => reduced(c, Tensor::amin);
    "ReduceAny" => reduced(c, Tensor::any);
    "ReduceAll" => reduced(c, Tensor::all);
    "Max" => c.x()?.amax(&[], false);
    "Min" => c.x()?.amin(&[], false);
    "Argmax" => c.x()?.argmax(Some(c.int(1)?), false);
    "Argmin" => c.x()?.argmin(Some(c.int(1)?), false);
    "ArgMaxExt" => c.x()?.argmax(c.maybe_int(1)?, c.flag(2)?);
    "ArgMinExt" => c.x()?.argmin(c.maybe_int(1)?, c.flag(2)?);
    "MaxDim" => c.x()?.max(c.int(1)?, c.flag(2)?);
    "MinDim" => c.x()?.min(c.int(1)?, c.flag(2)?);
    "ArgMaxWithValue" => c.x()?.max(c.int(1)?, c.flag(2)?).map(|(values, positions)| (positions, values));
    "ArgMinWithValue" => c.x()?.min(c.int(1)?, c.flag(2)?).map(|(values, positions)| (positions, values));
    "CumSum" => c.x()?.cumsum_with(c.int(1)?, c.flag(2)?, c.flag(3)?);
    "CumsumExt" => c.x()?.cast(c.dtype()?)?.cumsum(c.int(1)?);
    "CumProd" => c.x()?.cumprod(c.int(1)?, c.flag(2)?, c.flag(3)?);
    "Sort" => c.x()?.sort(c.int("axis")?, c.flag("descending")?);
    "TopK" => c.x()?.topk(c.size(1)?, -1, true);

    "MatMul" | "BatchMatMul" => {
        let factor = |at: usize| if c.flag(at + 2)? { c.tensor(at)?.swapaxes(-2, -1) } else { c.tensor(at) };
        match (c.flag(2)?, c.flag(3)?, c.tensor(1)?.rank()) {
            (false, true, 2) => ops::linear(&c.x()?, &c.tensor(1)?, None),
            _ => factor(0)?.matmul(&factor(1)?),
        }
    };
    "MatMulExt" | "BatchMatMulExt" | "Mm" => c.x()?.matmul(&c.tensor(1)?);
    "Dense" => ops::linear(&c.x()?, &c.tensor(1)?, c.optional(2)?.as_ref());
}

fn binary(call: &Call, op: fn(Operand, Operand) -> Result<Tensor>) -> Result<Tensor> {
    op(call.operand(0)?, call.operand(1)?)
}

/// A reduction in the dtype of its result.
fn reduced(call: &Call, op: fn(&Tensor, &[isize], bool) -> Result<Tensor>) -> Result<Tensor> {
    op(&call.x()?.cast(call.dtype()?)?, &call.ints(1)?, call.flag(2)?)
}
