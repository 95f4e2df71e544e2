//! Products with fixed ranks, triangles and diagonals.

use rustspore_core::{Operand, Tensor};

use crate::bind::bind;

bind! {
    mod matrix;
    mm(input: Tensor, mat2: Tensor, transpose_a: bool, transpose_b: bool) => input.mm(&mat2, [transpose_a, transpose_b]);
    bmm(input: Tensor, mat2: Tensor, transpose_a: bool, transpose_b: bool) => input.bmm(&mat2, [transpose_a, transpose_b]);
    addmm(input: Tensor, mat1: Tensor, mat2: Tensor, beta: Operand, alpha: Operand) => input.addmm(&mat1, &mat2, beta, alpha);
    baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, beta: Operand, alpha: Operand) => input.baddbmm(&batch1, &batch2, beta, alpha);
    outer(input: Tensor, vec2: Tensor) => input.outer(&vec2);
    einsum(equation: String, operands: Vec<Tensor>) => Tensor::einsum(&equation, &operands);
    tril(input: Tensor, diagonal: isize) => input.tril(diagonal);
    triu(input: Tensor, diagonal: isize) => input.triu(diagonal);
    diagonal(input: Tensor, offset: isize, dim1: isize, dim2: isize) => input.diagonal(offset, dim1, dim2);
}
