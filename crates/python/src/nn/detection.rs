//! Bounding boxes and regions of interest.

use rustspore_core::Tensor;
use rustspore_core::nn::{self, BoxCoding, RegionBins, RotatedOverlap};

use crate::bind::bind;

bind! {
    mod detection;
    bounding_box_encode(anchor_box: Tensor, groundtruth_box: Tensor, means: [f64; 4], stds: [f64; 4]) =>
        BoxCoding { means, deviations: stds }.encode(&anchor_box, &groundtruth_box);
    bounding_box_decode(anchor_box: Tensor, deltas: Tensor, max_shape: [f64; 2], means: [f64; 4], stds: [f64; 4], wh_ratio_clip: f64) =>
        BoxCoding { means, deviations: stds }.decode(&anchor_box, &deltas, max_shape, wh_ratio_clip);
    check_valid(bboxes: Tensor, img_metas: Tensor) => nn::boxes_within(&bboxes, &img_metas);
    iou(anchor_boxes: Tensor, gt_boxes: Tensor, over_box: bool) => nn::box_overlaps(&anchor_boxes, &gt_boxes, over_box);
    rotated_iou(boxes: Tensor, query_boxes: Tensor, trans: bool, over_first: bool, is_cross: bool) =>
        RotatedOverlap { by_corners: trans, over_first, all_pairs: is_cross }.of(&boxes, &query_boxes);
    nms_with_mask(bboxes: Tensor, iou_threshold: f64) => nn::suppress_boxes(&bboxes, iou_threshold);
    roi_align(features: Tensor, rois: Tensor, bins: [usize; 2], spatial_scale: f64, sample_num: usize, includes_end: bool) =>
        nn::roi_align(&features, &rois, RegionBins { bins, scale: spatial_scale, samples: sample_num, includes_end });
}
