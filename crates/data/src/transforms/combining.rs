//! Transforms that choose among others.

use rustspore_core::{Result, ensure};

use super::rules::{self, happens};
use super::{Transform, fuse};
use crate::{Rng, Row, Step, apply_steps};

impl Transform {
    pub(super) fn of_steps(
        steps: Vec<Step>,
        run: impl Fn(&[Step], Row, &mut Rng) -> Result<Row> + Send + Sync + 'static,
    ) -> Result<Transform> {
        ensure!(!steps.is_empty(), Value, "there must be at least one transform");
        let calls_host = steps.iter().any(|step| step.calls_host());
        // An error keeps the name of the transform that failed.
        Ok(Transform::of_rows("", move |row, rng| run(&steps, row, rng)).sequential(calls_host))
    }

    /// Runs `steps` in turn.
    pub fn compose(steps: Vec<Step>) -> Result<Transform> {
        Transform::of_steps(fuse(steps), apply_steps)
    }

    /// Runs all of `steps` with probability `prob`, and otherwise none.
    pub fn random_apply(steps: Vec<Step>, prob: f64) -> Result<Transform> {
        rules::probability("prob", prob)?;
        Transform::of_steps(
            fuse(steps),
            move |steps, row, rng| {
                if happens(rng, prob) { apply_steps(steps, row, rng) } else { Ok(row) }
            },
        )
    }

    /// Runs one of `steps`.
    pub fn random_choice(steps: Vec<Step>) -> Result<Transform> {
        Transform::of_steps(steps, |steps, row, rng| steps[rng.usize(..steps.len())].apply(row, rng))
    }

    /// Runs all of `steps`, in a random order.
    pub fn random_order(steps: Vec<Step>) -> Result<Transform> {
        Transform::of_steps(steps, |steps, row, rng| apply_steps(&shuffled(steps, rng), row, rng))
    }

    /// Picks `count` different steps, and runs each with probability one half.
    pub fn uniform_augment(steps: Vec<Step>, count: usize) -> Result<Transform> {
        rules::within("num_ops", count, 1..=steps.len())?;
        Transform::of_steps(steps, move |steps, row, rng| {
            let mut chosen = shuffled(steps, rng);
            chosen.truncate(count);
            chosen.retain(|_| rng.bool());
            apply_steps(&chosen, row, rng)
        })
    }
}

fn shuffled(steps: &[Step], rng: &mut Rng) -> Vec<Step> {
    let mut steps = steps.to_vec();
    rng.shuffle(&mut steps);
    steps
}
