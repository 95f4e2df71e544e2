//! Sequences of labels, their losses, and recurrent operators.

use rustspore_core::Tensor;
use rustspore_core::nn::{self, PackedLstm, SparseCtc, SparseSequences};

use crate::bind::bind;
use crate::convert::Ints;

bind! {
    mod sequences;
    ctc_greedy_decoder(inputs: Tensor, sequence_length: Ints<usize>, merge_repeated: bool) =>
        nn::ctc_greedy_decode(&inputs, &sequence_length, merge_repeated).map(Vec::from);
    ctc_loss(
        x: Tensor, labels_indices: Tensor, labels_values: Tensor, sequence_length: Ints<usize>, collapses_labels: bool,
        merges_repeats: bool, skips_longer: bool
    ) => nn::sparse_ctc_loss(&x, &labels_indices, &labels_values, &sequence_length, SparseCtc { collapses_labels, merges_repeats, skips_longer });
    rnnt_loss(acts: Tensor, labels: Tensor, input_lengths: Ints<usize>, label_lengths: Ints<usize>, blank_label: usize) =>
        nn::transducer_loss(&acts, &labels, [&input_lengths, &label_lengths], blank_label);
    edit_distance(
        hypothesis_indices: Tensor, hypothesis_values: Tensor, hypothesis_shape: Ints<usize>, truth_indices: Tensor,
        truth_values: Tensor, truth_shape: Ints<usize>, normalize: bool
    ) => nn::edit_distance(
        SparseSequences { indices: &hypothesis_indices, values: &hypothesis_values, shape: &hypothesis_shape },
        SparseSequences { indices: &truth_indices, values: &truth_values, shape: &truth_shape },
        normalize,
    );
    no_repeat_ngram(state_seq: Tensor, log_probs: Tensor, ngram_size: usize) => nn::no_repeat_ngram(&state_seq, &log_probs, ngram_size);
    lstm(input: Tensor, h: Tensor, c: Tensor, w: Tensor, sizes: [usize; 4], has_bias: bool, bidirectional: bool, dropout: f64) => {
        let [features, hidden, layers, projection] = sizes;
        let projection = (projection > 0).then_some(projection);
        PackedLstm { features, hidden, layers, has_bias, bidirectional, dropout, projection }.run(&input, [&h, &c], &w).map(Vec::from)
    };
    dynamic_rnn(x: Tensor, w: Tensor, b: Tensor, init_h: Tensor, init_c: Tensor, forget_bias: f64) =>
        nn::lstm_with_gates(&x, &w, &b, [&init_h, &init_c], forget_bias);
    dynamic_gru(
        x: Tensor, weight_input: Tensor, weight_hidden: Tensor, bias_input: Option<Tensor>, bias_hidden: Option<Tensor>,
        init_h: Tensor, reset_first: bool, reset_after: bool
    ) => nn::gru_with_gates(&x, [&weight_input, &weight_hidden], [bias_input.as_ref(), bias_hidden.as_ref()], &init_h, reset_first, reset_after);
}
