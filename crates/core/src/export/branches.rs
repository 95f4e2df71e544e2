//! Functions that test a tensor. Each way through is traced, and the program selects among their results.

use std::cell::RefCell;

use super::Nested;
use crate::ops::select;
use crate::{DType, Result, Tensor, ensure, fail};

/// The most tests on one way through a function, and the most ways. A loop on the data exceeds the first.
const MAX_TESTS: usize = 16;
const MAX_WAYS: usize = 64;

/// The way that the function is taking.
#[derive(Default)]
struct Way {
    /// The outcomes of the first tests. All later ones hold.
    outcomes: Vec<bool>,
    conditions: Vec<Tensor>,
}

thread_local! {
    static WAY: RefCell<Way> = RefCell::default();
}

/// The outcome of testing a tensor that has one element and no data.
#[cold]
pub(crate) fn decide(tested: &Tensor) -> Result<bool> {
    let condition = tested.cast(DType::Bool)?.reshaped(&[])?.copy()?;
    WAY.with_borrow_mut(|way| {
        ensure!(
            way.conditions.len() < MAX_TESTS,
            Unsupported,
            "a loop whose length depends on the data cannot be exported, nor over {MAX_TESTS} such tests in a row"
        );
        way.conditions.push(condition);
        Ok(way.outcomes.get(way.conditions.len() - 1).copied().unwrap_or(true))
    })
}

fn merged(condition: &Tensor, then: &Nested<Tensor>, otherwise: &Nested<Tensor>) -> Result<Nested<Tensor>> {
    Ok(match (then, otherwise) {
        (Nested::One(a), Nested::One(b)) if (a.shape(), a.dtype()) == (b.shape(), b.dtype()) => {
            let is_same = std::sync::Arc::ptr_eq(&a.value()?.cell, &b.value()?.cell);
            Nested::One(if is_same { a.clone() } else { select(condition, a, b)? })
        }
        (Nested::Tuple(a), Nested::Tuple(b)) if a.len() == b.len() => {
            Nested::Tuple(a.iter().zip(b).map(|(a, b)| merged(condition, a, b)).collect::<Result<_>>()?)
        }
        _ => fail!(
            Unsupported,
            "the sides of a branch on the data must give the same shapes and dtypes, got {:?} and {:?}",
            then.leaves(),
            otherwise.leaves()
        ),
    })
}

type Call<'a> = &'a mut dyn FnMut() -> Result<Nested<Tensor>>;

/// The result of `call` over all ways that begin with `outcomes`.
fn explore(call: Call, outcomes: Vec<bool>, ways: &mut usize) -> Result<Nested<Tensor>> {
    *ways += 1;
    ensure!(*ways <= MAX_WAYS, Unsupported, "the network branches on the data in more than {MAX_WAYS} ways");
    let settled = outcomes.len();
    WAY.set(Way { outcomes, conditions: Vec::new() });
    let result = call();
    let Way { mut outcomes, conditions } = WAY.take();
    let mut result = result?.try_map(&mut Tensor::copy)?;
    for (test, condition) in conditions.iter().enumerate().skip(settled).rev() {
        outcomes.resize(test, true);
        result = merged(condition, &result, &explore(call, [&outcomes[..], &[false]].concat(), ways)?)?;
    }
    Ok(result)
}

/// The result of `call`, whichever way its tests go. Each call must start from the same state.
pub(super) fn over_all_ways(call: Call) -> Result<Nested<Tensor>> {
    explore(call, Vec::new(), &mut 0)
}
