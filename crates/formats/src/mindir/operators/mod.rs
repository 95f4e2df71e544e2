//! MindSpore's primitives, each as ops of the engine.
//!
//! A result is cast to the dtype that the file declares, so an operator need not choose it.

use std::collections::HashMap;

use rustspore_core::{DType, Element, Operand, Result, Tensor, ensure, fail};

use super::value::{Declared, Value};

pub(super) type Operator = fn(&Call) -> Result<Value>;

/// Defines `find`, from names and expressions in the [`Call`] `$call`.
macro_rules! operators {
    ($call:ident; $($($name:literal)|+ => $body:expr;)*) => {
        pub(super) fn find(name: &str) -> Option<super::Operator> {
            let operator: super::Operator = match name {
                $($($name)|+ => |#[allow(unused_variables)] $call| $crate::mindir::value::IntoValue::into_value($body),)*
                _ => return None,
            };
            Some(operator)
        }
    };
}

// Declared here, to see the macro above.
mod arithmetic;
mod arrays;
mod control;
mod layers;

pub(super) fn find(name: &str) -> Option<Operator> {
    [arithmetic::find, arrays::find, control::find, layers::find].iter().find_map(|find| find(name))
}

/// What an operator is applied to.
pub(super) struct Call<'a> {
    pub(super) inputs: &'a [Value],
    pub(super) attributes: &'a HashMap<String, Value>,
    pub(super) result: &'a Declared,
}

/// The position of an input, or the name of an attribute.
trait Place: Copy + std::fmt::Debug {
    fn within<'a>(self, call: &Call<'a>) -> Option<&'a Value>;
}

impl Place for usize {
    fn within<'a>(self, call: &Call<'a>) -> Option<&'a Value> {
        call.inputs.get(self).filter(|value| !matches!(value, Value::State))
    }
}

impl Place for &str {
    fn within<'a>(self, call: &Call<'a>) -> Option<&'a Value> {
        call.attributes.get(self)
    }
}

impl<'a> Call<'a> {
    fn given(&self, place: impl Place) -> Option<&'a Value> {
        place.within(self).filter(|value| !matches!(value, Value::None))
    }

    fn value(&self, place: impl Place) -> Result<&'a Value> {
        match place.within(self) {
            Some(value) => Ok(value),
            None => fail!(Runtime, "its argument {place:?} is missing"),
        }
    }

    fn x(&self) -> Result<Tensor> {
        self.tensor(0)
    }

    fn tensor(&self, at: usize) -> Result<Tensor> {
        self.value(at)?.tensor()
    }

    fn optional(&self, at: usize) -> Result<Option<Tensor>> {
        self.given(at).map(Value::tensor).transpose()
    }

    fn tensors(&self, at: usize) -> Result<Vec<Tensor>> {
        self.value(at)?.leaves()
    }

    fn operand(&self, at: usize) -> Result<Operand> {
        self.value(at)?.operand()
    }

    fn int(&self, place: impl Place) -> Result<isize> {
        match self.ints(place)?[..] {
            [int] => Ok(int),
            _ => fail!(Value, "its argument {place:?} must be one integer"),
        }
    }

    fn maybe_int(&self, at: usize) -> Result<Option<isize>> {
        self.given(at).map(|_| self.int(at)).transpose()
    }

    fn ints(&self, place: impl Place) -> Result<Vec<isize>> {
        self.value(place)?.ints()
    }

    fn size(&self, place: impl Place) -> Result<usize> {
        self.last::<1>(place).map(|[size]| size)
    }

    fn sizes(&self, place: impl Place) -> Result<Vec<usize>> {
        let ints = self.ints(place)?;
        ensure!(ints.iter().all(|&int| int >= 0), Value, "its argument {place:?} must not be negative, got {ints:?}");
        Ok(ints.into_iter().map(|int| int as usize).collect())
    }

    /// The last `N` sizes, or one size for all.
    fn last<const N: usize>(&self, place: impl Place) -> Result<[usize; N]> {
        let sizes = self.sizes(place)?;
        match (&sizes[..], sizes.last_chunk()) {
            (&[size], _) => Ok([size; N]),
            (_, Some(last)) => Ok(*last),
            _ => fail!(Value, "its argument {place:?} must have {N} sizes, got {sizes:?}"),
        }
    }

    fn float(&self, place: impl Place) -> Result<f64> {
        Ok(self.value(place)?.scalar()?.to_f64())
    }

    fn flag(&self, place: impl Place) -> Result<bool> {
        self.value(place)?.scalar().map(bool::from_scalar)
    }

    /// In lower case.
    fn text(&self, place: impl Place) -> Result<String> {
        Ok(self.value(place)?.shown().to_lowercase())
    }

    /// The dtype that the file declares for the result.
    fn dtype(&self) -> Result<DType> {
        if let Declared::Tensor(dtype, _) = self.result { Ok(*dtype) } else { fail!(Type, "its result has no dtype") }
    }
}

/// Refuses a setting that has no counterpart here.
fn only(holds: bool, what: &str) -> Result<()> {
    ensure!(holds, Unsupported, "only {what} is supported");
    Ok(())
}
