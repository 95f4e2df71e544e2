//! The arguments and results of an op that can be replayed.

use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::linalg::MatrixNorm;
use crate::nn::{Alignment, Border, Interpolation, Reduction, Sliding3d};
use crate::ops::Sliding;
use crate::{DType, Operand, Scalar, Tensor};

/// All that a value feeds to a hasher, kept whole, so that equal words mean equal values.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Words(SmallVec<[u64; 32]>);

impl Hasher for Words {
    fn write(&mut self, bytes: &[u8]) {
        let word = |chunk: &[u8]| chunk.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        self.write_usize(bytes.len());
        self.0.extend(bytes.chunks(8).map(word));
    }

    #[inline]
    fn write_u8(&mut self, value: u8) {
        self.0.push(value.into());
    }

    #[inline]
    fn write_u64(&mut self, value: u64) {
        self.0.push(value);
    }

    #[inline]
    fn write_usize(&mut self, value: usize) {
        self.0.push(value as u64);
    }

    fn finish(&self) -> u64 {
        unreachable!("the words are compared, not condensed")
    }
}

/// The tensors of a call, and all else that its plan may depend on.
#[derive(Default)]
pub struct Call<'a> {
    pub(super) words: Words,
    pub(super) tensors: SmallVec<[&'a mut Tensor; 4]>,
}

impl<'a> Call<'a> {
    #[inline]
    pub(super) fn of(arguments: &'a mut impl Argument) -> Call<'a> {
        let mut call = Call::default();
        arguments.describe(&mut call);
        call
    }

    #[inline]
    fn note(&mut self, setting: impl Hash) {
        setting.hash(&mut self.words);
    }
}

/// An argument of a [replayed](super::replayed) op.
pub trait Argument {
    /// Adds every part of the argument to `call`.
    fn describe<'a>(&'a mut self, call: &mut Call<'a>);
}

macro_rules! arguments {
    ($($($type:ty),+ => |$argument:ident, $call:ident| $body:expr;)*) => {$($(
        impl Argument for $type {
            #[inline]
            fn describe<'a>(&'a mut self, $call: &mut Call<'a>) {
                let $argument = self;
                $body
            }
        }
    )+)*};
}

arguments! {
    bool, i64, isize, usize, String, DType, Alignment, Border, Interpolation, Reduction, Sliding, Sliding3d =>
        |setting, call| call.note(setting);
    f64 => |number, call| call.note(number.to_bits());
    Tensor => |tensor, call| {
        call.note((tensor.dtype(), tensor.rank()));
        tensor.shape().iter().for_each(|size| call.note(size));
        call.tensors.push(tensor);
    };
    Operand => |operand, call| match operand {
        Operand::Tensor(tensor) => {
            call.note(0u8);
            tensor.describe(call);
        }
        Operand::Scalar(Scalar::Bool(flag)) => call.note((1u8, flag)),
        Operand::Scalar(Scalar::Int(number)) => call.note((2u8, number)),
        Operand::Scalar(Scalar::UInt(number)) => call.note((3u8, number)),
        Operand::Scalar(Scalar::Float(number)) => call.note((4u8, number.to_bits())),
        Operand::Scalar(Scalar::Complex(number)) => call.note((5u8, number.re.to_bits(), number.im.to_bits())),
    };
    MatrixNorm => |norm, call| {
        call.note(std::mem::discriminant(&*norm));
        if let MatrixNorm::Order(order) = norm {
            order.describe(call);
        }
    };
}

macro_rules! sequences {
    ($($type:ty $(where $N:ident)?),*) => {$(
        impl<T: Argument $(, const $N: usize)?> Argument for $type {
            fn describe<'a>(&'a mut self, call: &mut Call<'a>) {
                call.note(self.iter().len());
                self.iter_mut().for_each(|item| item.describe(call));
            }
        }
    )*};
}
sequences!(Option<T>, Vec<T>, [T; N] where N);

macro_rules! tuples {
    () => {};
    ($First:ident $($T:ident)*) => {
        impl<$First: Argument, $($T: Argument),*> Argument for ($First, $($T,)*) {
            #[allow(non_snake_case)]
            fn describe<'a>(&'a mut self, call: &mut Call<'a>) {
                let ($First, $($T,)*) = self;
                $First.describe(call);
                $($T.describe(call);)*
            }
        }
        tuples!($($T)*);
    };
}
tuples!(A B C D E F G H);

/// The results of a [replayed](super::replayed) op.
pub trait Results {
    /// Appends them to `list`.
    fn list(self, list: &mut Vec<Option<Tensor>>);

    /// The inverse of [`Results::list`].
    fn from_list(list: &mut impl Iterator<Item = Option<Tensor>>) -> Self;
}

impl Results for Option<Tensor> {
    fn list(self, list: &mut Vec<Option<Tensor>>) {
        list.push(self);
    }

    fn from_list(list: &mut impl Iterator<Item = Option<Tensor>>) -> Self {
        list.next().flatten()
    }
}

impl Results for Tensor {
    fn list(self, list: &mut Vec<Option<Tensor>>) {
        list.push(Some(self));
    }

    fn from_list(list: &mut impl Iterator<Item = Option<Tensor>>) -> Self {
        list.next().flatten().expect("the op listed a tensor here")
    }
}

impl<A: Results, B: Results> Results for (A, B) {
    fn list(self, list: &mut Vec<Option<Tensor>>) {
        self.0.list(list);
        self.1.list(list);
    }

    fn from_list(list: &mut impl Iterator<Item = Option<Tensor>>) -> Self {
        (A::from_list(list), B::from_list(list))
    }
}
