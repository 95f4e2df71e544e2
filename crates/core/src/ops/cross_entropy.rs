//! The cross-entropy of logits against class labels, on which the classification losses are built.

use super::composite;
use super::gather::CheckIndices;
use crate::{Result, Tensor, check};

/// `-log_softmax(logits)[i, labels[i]]` for each row of `logits` (rows, classes).
/// A row whose label is `ignored` gives zero; any other label outside `0..classes` is an error.
pub fn sparse_cross_entropy(logits: &Tensor, labels: &Tensor, ignored: Option<i64>) -> Result<Tensor> {
    composite("cross_entropy", || {
        check::floating("logits", logits)?;
        check::rank("logits", logits, 2)?;
        check::has_shape("labels", labels, &logits.shape()[..1])?;
        crate::ensure!(logits.shape()[1] > 0, Value, "'logits' must have at least one class, got 0");
        let classes = CheckIndices {
            from_end: false,
            skipped: ignored,
            ..CheckIndices::new("cross_entropy", "labels", logits.shape()[1])
        };
        let losses = decomposed(logits, &classes.positions(labels)?)?;
        ignored.map_or(Ok(losses.clone()), |ignored| losses.masked_fill(&labels.eq(ignored)?, 0))
    })
}

fn decomposed(logits: &Tensor, classes: &Tensor) -> Result<Tensor> {
    logits.log_softmax(1)?.taken_along(1, &classes.unsqueeze(1)?)?.reshaped(classes.shape())?.neg()
}
