//! What evaluation metrics need beyond the ops.

use rustspore_core::Tensor;
use rustspore_core::nn::{self, GridDistance};

use super::choice;
use crate::bind::bind;
use crate::convert::from_python;

from_python! {
    GridDistance, "str", |object| choice(object, &[
        ("euclidean", GridDistance::Euclidean), ("chessboard", GridDistance::Chessboard), ("taxicab", GridDistance::Taxicab),
    ]);
}

bind! {
    mod metrics;
    surface_distances(y_pred: Tensor, y: Tensor, distance_metric: GridDistance) => nn::surface_distances(&y_pred, &y, distance_metric);
}
