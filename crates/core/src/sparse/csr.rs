//! The format of compressed rows. Its arithmetic is that of [`Coo`].

use super::{Coo, index_dtype};
use crate::check::Tuple;
use crate::ops::{composite, stack};
use crate::{Array, DType, Result, Shape, Tensor, check, ensure, fail};

/// A tensor whose row `i` has the entries `indptr[i]..indptr[i + 1]`, each a column in `indices` and a value.
///
/// The offsets and columns are checked by the ops that use them.
#[derive(Clone, Debug)]
pub struct Csr {
    indptr: Tensor,
    indices: Tensor,
    values: Tensor,
    shape: Shape,
}

impl Csr {
    pub fn new(indptr: Tensor, indices: Tensor, values: Tensor, shape: &[usize]) -> Result<Csr> {
        ensure!(shape.len() >= 2, Value, "'shape' must have at least 2 sizes, got {}", Tuple(shape));
        check::integer("indptr", &indptr)?;
        check::integer("indices", &indices)?;
        check::has_shape("indptr", &indptr, &[shape[0].saturating_add(1)])?;
        check::rank("indices", &indices, 1)?;
        check::has_shape("values", &values, &[indices.shape(), &shape[2..]].concat())?;
        Ok(Csr { indptr, indices, values, shape: shape.into() })
    }

    /// The same entries, in row-major order. There must be two sparse axes.
    pub fn from_coo(coo: &Coo) -> Result<Csr> {
        composite("to_csr", || {
            ensure!(coo.depth() == 2, Value, "the tensor must have 2 sparse axes, got {}", coo.depth());
            let Coo { indices, values, shape } = coo.sorted("to_csr")?;
            let rows = indices.at(1, 0)?.cast(DType::I64)?;
            let indptr = rows.searchsorted(Tensor::iota(shape[0].saturating_add(1))?, false)?;
            Csr::new(indptr.cast(index_dtype(indices.dtype(), coo.count()))?, indices.at(1, 1)?.copy()?, values, &shape)
        })
    }

    /// The same entries, in the same order.
    pub fn to_coo(&self) -> Result<Coo> {
        composite("to_coo", || {
            let (offsets, count) = (self.indptr.to_vec::<i64>()?, self.indices.size());
            let ends = [offsets[0], offsets[self.shape[0]]];
            ensure!(ends == [0, count as i64], Value, "'indptr' must run from 0 to {count}, got the ends {ends:?}");
            if let Some(row) = offsets.windows(2).position(|pair| pair[0] > pair[1]) {
                fail!(Value, "'indptr' must not fall, got {} and then {}", offsets[row], offsets[row + 1]);
            }
            let mut rows =
                (0i64..).zip(offsets.windows(2)).flat_map(|(row, pair)| (pair[0]..pair[1]).map(move |_| row));
            let rows = Tensor::from_array(Array::from_fn(&[count], |_| rows.next().unwrap_or(0))?)?;
            let dtype = index_dtype(self.indices.dtype(), self.shape[0].saturating_sub(1));
            Coo::new(stack(&[rows.cast(dtype)?, self.indices.cast(dtype)?], 1)?, self.values.clone(), &self.shape)
        })
    }

    pub fn indptr(&self) -> &Tensor {
        &self.indptr
    }

    pub fn indices(&self) -> &Tensor {
        &self.indices
    }

    pub fn values(&self) -> &Tensor {
        &self.values
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }
}
