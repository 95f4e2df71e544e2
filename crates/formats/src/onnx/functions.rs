//! Element-wise functions as ONNX nodes. Those that ONNX lacks are built from others.

use std::f64::consts::{PI, SQRT_2};

use rustspore_core::export::Function;
use rustspore_core::{DType, Result, Tensor};

use super::Builder;
use super::proto::int;
use crate::model_files::unsupported;

/// A formula in the inputs of a function.
#[derive(Clone)]
enum Term {
    Value(String),
    Number(f64),
    Node(&'static str, Vec<Term>),
}

impl From<f64> for Term {
    fn from(number: f64) -> Term {
        Term::Number(number)
    }
}

impl From<&Term> for Term {
    fn from(term: &Term) -> Term {
        term.clone()
    }
}

macro_rules! node {
    ($op:ident($($input:expr),+)) => {
        Term::Node(stringify!($op), vec![$(Term::from($input)),+])
    };
}

/// Whether the sign bit of a number is set.
fn is_negative(x: &Term) -> Term {
    node!(Or(node!(Less(x, 0.0)), node!(Less(node!(Reciprocal(x)), 0.0))))
}

fn native(function: Function, dtype: DType) -> Option<&'static str> {
    use Function::*;
    Some(match (function, dtype == DType::Bool) {
        (Not, false) => "BitwiseNot",
        (And, false) => "BitwiseAnd",
        (Or, false) => "BitwiseOr",
        (Xor, false) => "BitwiseXor",
        (Eq, _) => "Equal",
        (Lt, _) => "Less",
        (Le, _) => "LessOrEqual",
        (Select, _) => "Where",
        _ => return None,
    })
}

impl Builder<'_> {
    fn term(&mut self, term: &Term, dtype: DType) -> Result<String> {
        match term {
            Term::Value(name) => Ok(name.clone()),
            Term::Number(number) => self.constant(&Tensor::scalar(*number, dtype)),
            Term::Node(op, inputs) => {
                let inputs = inputs.iter().map(|input| self.term(input, dtype)).collect::<Result<Vec<_>>>()?;
                Ok(self.op(op, &super::borrowed(&inputs)))
            }
        }
    }

    /// Computes a term once, for a formula that uses it several times.
    fn shared(&mut self, term: Term, dtype: DType) -> Result<Term> {
        self.term(&term, dtype).map(Term::Value)
    }

    /// The quotient that is rounded down, and its remainder.
    fn floored(&mut self, inputs: &[&str], dtype: DType) -> Result<[Term; 2]> {
        let [a, b] = &[0, 1].map(|i| Term::Value(inputs[i].into()));
        let by_zero = &self.shared(node!(Equal(b, 0.0)), dtype)?;
        if dtype.is_integer() {
            let b = &self.shared(node!(Where(by_zero, 1.0, b)), dtype)?;
            let rest = self.shared(node!(Mod(a, b)), dtype)?;
            return Ok([node!(Where(by_zero, 0.0, node!(Div(node!(Sub(a, &rest)), b)))), rest]);
        }
        let rest = &Term::Value(self.with("Mod", inputs, vec![int("fmod", 1)]));
        let signs_differ = node!(Xor(node!(Less(rest, 0.0)), node!(Less(b, 0.0))));
        let wraps = &self.shared(node!(And(node!(Not(node!(Equal(rest, 0.0)))), signs_differ)), dtype)?;
        let whole = node!(Sub(node!(Round(node!(Div(node!(Sub(a, rest)), b)))), node!(Where(wraps, 1.0, 0.0))));
        Ok([node!(Where(by_zero, node!(Div(a, b)), whole)), node!(Where(wraps, node!(Add(rest, b)), rest))])
    }

    /// `dtype` is that of the last input.
    pub(super) fn function(&mut self, function: Function, inputs: &[&str], dtype: DType) -> Result<String> {
        use Function::*;
        if let Some(op) = native(function, dtype) {
            return Ok(self.op(op, inputs));
        }
        let [x, y] = &[0, inputs.len() - 1].map(|i| Term::Value(inputs[i].into()));
        let formula = match function {
            Cast(to) => return Ok(self.cast(inputs[0], to)),
            Neg | Abs | Sign | Sqrt | Exp | Log | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Asinh
            | Acosh | Atanh | Tanh | Sigmoid | Erf | Floor | Ceil | Round | Relu | Add | Sub | Mul | Div | Pow
            | Max | Min | Not | And | Or | Xor => return Ok(self.op(&format!("{function:?}"), inputs)),
            Ne => node!(Not(node!(Equal(x, y)))),
            Rsqrt => node!(Reciprocal(node!(Sqrt(x)))),
            Relu6 => node!(Clip(x, 0.0, 6.0)),
            Erfc => node!(Sub(1.0, node!(Erf(x)))),
            // Both keep their relative accuracy near zero.
            Expm1 => node!(Mul(node!(Tanh(node!(Mul(x, 0.5)))), node!(Add(node!(Exp(x)), 1.0)))),
            Log1p => {
                let is_small = node!(Less(node!(Abs(x)), 0.5));
                let sum = &self.shared(node!(Add(x, 1.0)), dtype)?;
                let lost = node!(Div(node!(Sub(x, node!(Sub(sum, 1.0)))), sum));
                node!(Add(node!(Log(sum)), node!(Where(is_small, lost, 0.0))))
            }
            // These two have the form that runtimes recognise and fuse.
            Gelu => node!(Mul(node!(Mul(x, node!(Add(node!(Erf(node!(Div(x, SQRT_2)))), 1.0)))), 0.5)),
            GeluTanh => {
                let cubic = node!(Add(x, node!(Mul(node!(Pow(x, 3.0)), 0.044715))));
                node!(Mul(node!(Mul(x, 0.5)), node!(Add(node!(Tanh(node!(Mul(cubic, (2.0 / PI).sqrt())))), 1.0))))
            }
            Atan2 => {
                let ratio = node!(Where(node!(Equal(x, 0.0)), x, node!(Div(x, y))));
                let turn = node!(Where(is_negative(y), node!(Where(is_negative(x), -PI, PI)), 0.0));
                node!(Add(node!(Atan(ratio)), turn))
            }
            FloorDiv => self.floored(inputs, dtype)?[0].clone(),
            Mod => self.floored(inputs, dtype)?[1].clone(),
            other => return Err(unsupported(format!("{other:?}"), "ONNX")),
        };
        self.term(&formula, dtype)
    }
}
