//! What each rule remembers, under the names that MindSpore's checkpoints use.

use smallvec::SmallVec;

use super::Rule;
use crate::{DType, Result, Shape, Tensor};

/// What an optimizer remembers between steps.
#[derive(Clone, Debug)]
pub struct OptimizerState {
    /// The number of steps taken, as one `I32`.
    pub global_step: Tensor,
    /// One number for each of [`Rule::scalar_names`]. If there are none, they are worked out from the step.
    pub scalars: Vec<Tensor>,
    /// For each of [`Rule::slots`], one tensor per weight.
    pub slots: Vec<Vec<Tensor>>,
}

/// Which parts of a weight a [`Slot`] has a number for.
#[derive(Clone, Copy, Debug)]
enum Extent {
    Elements,
    Whole,
    /// The rows of a stack of matrices. This and the next two have shape (1,) where they do not apply.
    Rows,
    Columns,
    /// The elements of a vector or a scalar.
    Unfactored,
}

/// One kind of state that a rule keeps for each weight.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// What a checkpoint puts before the weight's name.
    pub prefix: &'static str,
    initial: f64,
    extent: Extent,
}

impl Slot {
    pub(super) fn name(&self) -> &'static str {
        self.prefix.trim_end_matches(['.', '_'])
    }

    pub(super) fn shape(&self, weight: &[usize]) -> Shape {
        match (self.extent, weight) {
            (Extent::Elements, _) | (Extent::Unfactored, [] | [_]) => Shape::from_slice(weight),
            (Extent::Whole, _) => Shape::new(),
            (Extent::Rows, [stack @ .., len, _]) | (Extent::Columns, [stack @ .., _, len]) => {
                stack.iter().chain([len]).copied().collect()
            }
            _ => Shape::from_slice(&[1]),
        }
    }
}

impl Rule {
    /// The kinds of state that the rule keeps for each weight. One that a setting turns on comes last.
    pub fn slots(&self) -> SmallVec<[Slot; 4]> {
        let filled = |prefix, initial| Slot { prefix, initial, extent: Extent::Elements };
        let zeros = |prefix| filled(prefix, 0.0);
        let number = |prefix, initial| Slot { prefix, initial, extent: Extent::Whole };
        let over = |prefix, extent| Slot { prefix, initial: 0.0, extent };
        let listed = |always: &[Slot], last: Option<Slot>| always.iter().copied().chain(last).collect();
        let moments = [zeros("exp_avg."), zeros("exp_avg_sq.")];
        match *self {
            Rule::Sgd { .. } => listed(&[zeros("accum."), filled("stat.", 1.0)], None),
            Rule::MintSgd { .. } => listed(&[zeros("momentum_buf.")], None),
            Rule::Momentum { .. } | Rule::AddSign { .. } | Rule::PowerSign { .. } => listed(&[zeros("moments.")], None),
            Rule::Proximal { .. } => listed(&[], None),
            Rule::Asgd { .. } => listed(&[number("mu_", 1.0), number("eta_", 0.0), zeros("ax_.")], None),
            Rule::Rprop { .. } => listed(&[zeros("prev."), zeros("step_size.")], None),
            Rule::Adam { amsgrad, .. } => {
                listed(&[zeros("moment1."), zeros("moment2.")], amsgrad.then_some(zeros("vhat.")))
            }
            Rule::AdamWeightDecay { .. } => listed(&[zeros("adam_m."), zeros("adam_v.")], None),
            Rule::MintAdam { amsgrad, .. } => listed(&moments, amsgrad.then_some(zeros("max_exp_avg_sq."))),
            Rule::AdaMax { .. } => listed(&[zeros("moment1."), zeros("moment2.")], None),
            Rule::MintAdaMax { .. } => listed(&[zeros("exp_avg."), zeros("exp_inf.")], None),
            Rule::NAdam { .. } => listed(&moments, Some(number("mu_product_", 1.0))),
            Rule::RAdam { .. } => listed(&moments, None),
            Rule::Lamb { .. } => listed(&[zeros("lamb_m."), zeros("lamb_v.")], None),
            Rule::AdaFactor(settings) => listed(
                &[
                    over("exp_avg_sq_row_", Extent::Rows),
                    over("exp_avg_sq_col_", Extent::Columns),
                    over("exp_avg_sq_", Extent::Unfactored),
                ],
                (settings.beta1 > 0.0).then_some(moments[0]),
            ),
            Rule::Adagrad { initial, .. } | Rule::ProximalAdagrad { initial, .. } => {
                listed(&[filled("accum.", initial)], None)
            }
            Rule::AdagradDa { .. } => {
                listed(&[zeros("gradient_accumulator."), zeros("gradient_squared_accumulator.")], None)
            }
            Rule::Ftrl { initial, .. } => listed(&[filled("moments.", initial), zeros("linear.")], None),
            Rule::Adadelta { .. } => listed(&[zeros("accum."), zeros("accum_update.")], None),
            Rule::RmsProp { centered, .. } | Rule::MintRmsProp { centered, .. } => {
                let squares = filled("mean_square.", f64::from(matches!(self, Rule::RmsProp { .. })));
                listed(&[squares, zeros("moment.")], centered.then_some(zeros("mean_grad.")))
            }
        }
    }

    /// The names under which a checkpoint holds the state that all weights share.
    pub fn scalar_names(&self) -> &'static [&'static str] {
        match self {
            Rule::Adam { .. } => &["beta1_power", "beta2_power"],
            Rule::AdaMax { .. } => &["beta1_power"],
            Rule::AdaFactor(_) => &["afactor_step"],
            _ => &[],
        }
    }

    /// The state before the first step. That of a 16-bit weight is `F32`, as second moments would underflow.
    pub fn initial_state(&self, weights: &[Tensor]) -> Result<OptimizerState> {
        self.check()?;
        let tensors = |slot: &Slot| {
            let initial = |x: &Tensor| Tensor::full(&slot.shape(x.shape()), slot.initial, x.dtype().computed_as());
            weights.iter().map(initial).collect()
        };
        let scalar = |_| match self {
            Rule::Adam { .. } => Tensor::ones(&[], DType::F32),
            Rule::AdaMax { .. } => Tensor::ones(&[1], DType::F32),
            _ => Tensor::zeros(&[1], DType::F32),
        };
        Ok(OptimizerState {
            global_step: Tensor::zeros(&[1], DType::I32)?,
            scalars: self.scalar_names().iter().map(scalar).collect::<Result<_>>()?,
            slots: self.slots().iter().map(tensors).collect::<Result<_>>()?,
        })
    }
}
