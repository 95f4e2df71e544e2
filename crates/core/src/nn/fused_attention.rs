//! Scaled dot-product attention of projected sequences, in the layouts and with the masks of accelerator kernels.

use crate::check::Tuple;
use crate::ops::gather::CheckIndices;
use crate::ops::{composite, concat, select};
use crate::random::Draw;
use crate::{DType, Result, Tensor, check, ensure, fail};

/// The order of the axes: batch, sequence, heads (N), a head's width (D), or both of those as one (H).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeadLayout {
    Bsh,
    Sbh,
    Bsnd,
    Bnsd,
    /// The inputs are `Bnsd`, and the result is `Bsnd`.
    BnsdToBsnd,
    /// The sequences lie end to end along the first axis, and their lengths are given as running totals.
    Tnd,
}

/// The keys that a query sees: those from `before` it to `after` it.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    pub before: i64,
    pub after: i64,
    /// Whether the last query is level with the last key, rather than the first with the first.
    pub from_end: bool,
}

/// `softmax(scale * query @ key.T + shift) @ value` for each head, over the keys that a query sees. A query that
/// sees none gives zeros. Several heads of the query may share one of the key and the value.
#[derive(Clone, Copy, Debug)]
pub struct FusedAttention<'a> {
    pub layout: HeadLayout,
    pub heads: usize,
    /// The heads of the key, if they are to be checked.
    pub key_heads: Option<usize>,
    pub scale: f64,
    pub shift: Option<&'a Tensor>,
    /// Whether `scale` applies to `shift` too.
    pub scales_shift: bool,
    /// Hides where it is not zero: (queries, keys) or (batch, [heads,] queries, keys); for one query, (batch, keys).
    pub mask: Option<&'a Tensor>,
    pub band: Option<Band>,
    /// For each sample, how many of the first keys are seen even outside the band.
    pub prefixes: Option<&'a [usize]>,
    /// How many of the queries, and of the keys, count: one length for all samples, or one for each.
    pub lengths: [Option<&'a [usize]>; 2],
    /// If the key and the value are caches of pages, (pages, size, heads * width) or (pages, heads, size, width):
    /// the pages of each sample, in order, and their size.
    pub pages: Option<(&'a Tensor, usize)>,
    /// The probability of dropping a weight, and the seed that decides which.
    pub dropout: Option<(f64, u64)>,
    /// Whether [`Attended::statistics`] is wanted.
    pub with_statistics: bool,
}

/// The results of [`FusedAttention::attend`].
#[derive(Clone, Debug)]
pub struct Attended {
    pub output: Tensor,
    /// The greatest score of each query, and the sum of the exponentials of the scores less that. Each is
    /// (batch, heads, queries, 1) or (queries, heads, 1), in at least single precision, and has no gradient.
    pub statistics: Option<(Tensor, Tensor)>,
    /// The number of scores.
    pub scores: usize,
}

/// `x` (.., queries, keys) with four axes that broadcast to `shape`. Spare rows and columns are cut off.
fn fitted(name: &str, x: &Tensor, shape: &[usize; 4]) -> Result<Tensor> {
    let mut fitted = match *x.shape() {
        [batch, keys] if shape[2] == 1 && batch == shape[0] => x.reshaped(&[batch, 1, 1, keys])?,
        [queries, keys] => x.reshaped(&[1, 1, queries, keys])?,
        [batch, queries, keys] => x.reshaped(&[batch, 1, queries, keys])?,
        [_, _, _, _] => x.clone(),
        _ => fail!(Value, "'{name}' must have 2 to 4 axes, got shape {}", Tuple(x.shape())),
    };
    for axis in [2, 3] {
        fitted = fitted.sliced(axis, 0, fitted.shape()[axis].min(shape[axis]), 1)?;
    }
    let fits = (0..4).all(|axis| [1, shape[axis]].contains(&fitted.shape()[axis]));
    ensure!(fits, Mismatch, "'{name}' must cover the scores of shape {}, got {}", Tuple(shape), Tuple(x.shape()));
    Ok(fitted)
}

/// One count for all samples or one for each, shaped to broadcast with the scores.
fn per_sample(name: &str, counts: &[usize], batch: usize, most: usize) -> Result<Tensor> {
    let fits = [1, batch].contains(&counts.len()) && counts.iter().all(|&count| count <= most);
    ensure!(fits, Value, "{name} must be 1 or {batch} counts of at most {most}, got {}", Tuple(counts));
    super::sequences::counts(counts, &[counts.len(), 1, 1, 1])
}

impl FusedAttention<'_> {
    /// `x` as (batch, heads, length, width). Where the layout does not show the heads, each has that `width`.
    fn split(&self, name: &str, x: &Tensor, width: usize) -> Result<Tensor> {
        let has_heads = matches!(self.layout, HeadLayout::Bsnd | HeadLayout::Bnsd | HeadLayout::BnsdToBsnd);
        check::rank(name, x, 3 + usize::from(has_heads))?;
        let (shape, last) = (x.shape(), x.shape()[x.rank() - 1]);
        let split = || {
            let divides = width > 0 && last.is_multiple_of(width);
            ensure!(divides, Mismatch, "'{name}' must hold whole heads of width {width}, got shape {}", Tuple(shape));
            x.reshaped(&[shape[0], shape[1], last / width, width])
        };
        match self.layout {
            HeadLayout::Bsh => split()?.swapaxes(1, 2),
            HeadLayout::Sbh => split()?.permuted(&[1, 2, 0, 3]),
            HeadLayout::Bsnd => x.swapaxes(1, 2),
            HeadLayout::Bnsd | HeadLayout::BnsdToBsnd => Ok(x.clone()),
            HeadLayout::Tnd => x.swapaxes(0, 1)?.unsqueeze(0),
        }
    }

    /// [`FusedAttention::split`] of a key or a value, once any pages are joined.
    fn split_cache(&self, name: &str, x: &Tensor, width: usize) -> Result<Tensor> {
        let Some((table, size)) = self.pages else { return self.split(name, x, width) };
        check::rank("block_table", table, 2)?;
        let fits = matches!(x.rank(), 3 | 4) && x.shape()[x.rank() - 2] == size;
        ensure!(fits, Value, "'{name}' must hold pages of 'block_size' {size}, got shape {}", Tuple(x.shape()));
        let pages = x.taken(0, &CheckIndices::new("attention", "block_table", x.shape()[0]).positions(table)?)?;
        match x.rank() {
            3 => FusedAttention { layout: HeadLayout::Bsh, ..*self }.split(name, &pages.flatten(1, 2)?, width),
            _ => pages.swapaxes(1, 2)?.flatten(2, 3),
        }
    }

    /// The inverse of [`FusedAttention::split`].
    fn merged(&self, x: &Tensor) -> Result<Tensor> {
        match self.layout {
            HeadLayout::Bsh => x.swapaxes(1, 2)?.flatten(2, 3),
            HeadLayout::Sbh => x.permuted(&[2, 0, 1, 3])?.flatten(2, 3),
            HeadLayout::Bsnd | HeadLayout::BnsdToBsnd => x.swapaxes(1, 2),
            HeadLayout::Bnsd => Ok(x.clone()),
            HeadLayout::Tnd => x.at(0, 0)?.swapaxes(0, 1),
        }
    }

    /// Which scores of `shape` do not count, if there can be any. `lengths` are those of the queries and the keys.
    fn hidden(&self, shape: &[usize; 4], lengths: &[Option<Tensor>; 2]) -> Result<Option<Tensor>> {
        let &[batch, _, queries, keys] = shape;
        let positions = [Tensor::iota(queries)?.unsqueeze(1)?, Tensor::iota(keys)?.unsqueeze(0)?];
        let mut reasons = Vec::new();
        if let Some(mask) = self.mask {
            reasons.push(fitted("attn_mask", mask, shape)?.cast(DType::Bool)?);
        }
        for (positions, lengths) in positions.iter().zip(lengths) {
            reasons.extend(lengths.as_ref().map(|lengths| positions.ge(lengths)).transpose()?);
        }
        if let Some(Band { before, after, from_end }) = self.band {
            let mut ahead = positions[1].sub(&positions[0])?;
            if from_end {
                let end = |i: usize| lengths[i].clone().unwrap_or(Tensor::scalar(shape[2 + i] as i64, DType::I64));
                ahead = ahead.add(end(0).sub(end(1))?)?;
            }
            let outside = ahead.gt(after)?.logical_or(ahead.lt(before.saturating_neg())?)?;
            reasons.push(match self.prefixes {
                Some(prefixes) => {
                    outside.logical_and(positions[1].ge(per_sample("'prefix'", prefixes, batch, keys)?)?)?
                }
                None => outside,
            });
        }
        let Some(first) = reasons.pop() else { return Ok(None) };
        reasons.into_iter().try_fold(first, |all, reason| all.logical_or(reason)).map(Some)
    }

    /// Attention of tensors (batch, heads, length, width). `turn` tells apart the draws of one call.
    fn attend_split(&self, query: &Tensor, key: &Tensor, value: &Tensor, turn: u64) -> Result<Attended> {
        let ([batch, heads, queries, width], [_, groups, keys, _]) =
            (std::array::from_fn(|axis| query.shape()[axis]), std::array::from_fn(|axis| key.shape()[axis]));
        let (shape, rows) = ([batch, heads, queries, keys], heads / groups * queries);
        let lengths = [
            self.lengths[0].map(|counts| per_sample("the lengths of 'query'", counts, batch, queries)).transpose()?,
            self.lengths[1].map(|counts| per_sample("the lengths of 'key'", counts, batch, keys)).transpose()?,
        ];
        // What lies past a sequence's end may be anything, and even a weight of zero would pass on a NaN.
        let cleared = |x: &Tensor, lengths: &Option<Tensor>| match lengths {
            Some(lengths) => select(&Tensor::iota(x.shape()[2])?.unsqueeze(1)?.lt(lengths)?, x, 0),
            None => Ok(x.clone()),
        };
        let grouped = cleared(query, &lengths[0])?.reshaped(&[batch, groups, rows, width])?;
        let mut scores =
            grouped.matmul(&cleared(key, &lengths[1])?.swapaxes(2, 3)?)?.mul(self.scale)?.reshaped(&shape)?;
        if let Some(shift) = self.shift {
            let shift = fitted("pse", shift, &shape)?.cast(scores.dtype())?;
            scores = if self.scales_shift { shift.mul_add(self.scale, scores)? } else { scores.add(shift)? };
        }
        let mut is_blind = None;
        if let Some(hidden) = self.hidden(&shape, &lengths)? {
            // A row of nothing but minus infinity has no softmax.
            let blind = hidden.all(&[-1], true)?;
            let filling = select(&blind, 0.0, Tensor::scalar(f64::NEG_INFINITY, scores.dtype()))?;
            (scores, is_blind) = (select(&hidden, filling, scores)?, Some(blind));
        }
        let or_if_blind =
            |x: Tensor, value: f64| is_blind.as_ref().map_or(Ok(x.clone()), |blind| select(blind, value, &x));
        let mut weights = scores.softmax(-1)?;
        if let Some((probability, seed)) = self.dropout {
            weights = super::dropout(&weights, probability, Draw::fixed(seed, turn))?;
        }
        let output = weights.reshaped(&[batch, groups, rows, keys])?.matmul(&cleared(value, &lengths[1])?)?;
        let statistics = || -> Result<_> {
            let scores = scores.detach()?;
            let greatest = scores.amax(&[3], true)?;
            let sums = scores.sub(&greatest)?.exp()?.sum(&[3], true)?;
            Ok((or_if_blind(greatest, f64::NEG_INFINITY)?, or_if_blind(sums, 0.0)?))
        };
        Ok(Attended {
            output: or_if_blind(output.reshaped(&[batch, heads, queries, value.shape()[3]])?, 0.0)?,
            statistics: self.with_statistics.then(statistics).transpose()?,
            scores: scores.size(),
        })
    }

    /// [`FusedAttention::attend_split`] within each of the sequences that lie end to end.
    fn attend_each(&self, query: &Tensor, key: &Tensor, value: &Tensor) -> Result<Attended> {
        let is_plain = self.shift.is_none() && self.prefixes.is_none();
        ensure!(is_plain, Unsupported, "'pse' and 'prefix' are not supported in the layout 'TND'");
        let [Some(query_ends), Some(key_ends)] = self.lengths else {
            fail!(Value, "the layout 'TND' needs 'actual_seq_qlen' and 'actual_seq_kvlen'")
        };
        let cut = |name: &str, x: &Tensor, ends: &[usize]| {
            let (count, total) = (query_ends.len(), x.shape()[2]);
            let fits = ends.len() == count && ends.is_sorted() && ends.last() == Some(&total);
            ensure!(fits, Value, "'{name}' must be {count} running totals that end at {total}, got {}", Tuple(ends));
            x.split(&Vec::from_iter(ends.iter().scan(0, |start, &end| Some(end - std::mem::replace(start, end)))), 2)
        };
        let queries = cut("actual_seq_qlen", query, query_ends)?;
        let (keys, values) = (cut("actual_seq_kvlen", key, key_ends)?, cut("actual_seq_kvlen", value, key_ends)?);
        let (each, mut parts, mut scores) =
            (FusedAttention { lengths: [None; 2], ..*self }, [const { Vec::new() }; 3], 0);
        for (turn, query) in queries.iter().enumerate() {
            let part = each.attend_split(query, &keys[turn], &values[turn], turn as u64)?;
            scores += part.scores;
            parts[0].push(part.output);
            if let Some((greatest, sums)) = part.statistics {
                parts[1].push(self.merged(&greatest)?);
                parts[2].push(self.merged(&sums)?);
            }
        }
        let statistics = if self.with_statistics { Some((concat(&parts[1], 0)?, concat(&parts[2], 0)?)) } else { None };
        Ok(Attended { output: concat(&parts[0], 2)?, statistics, scores })
    }

    /// The result is laid out like `query`, and computed in at least single precision.
    pub fn attend(&self, query: &Tensor, key: &Tensor, value: &Tensor) -> Result<Attended> {
        composite("attention", || {
            let (dtype, heads) = (query.dtype(), self.heads);
            check::floating("query", query)?;
            check::has_dtype("key", key, dtype)?;
            check::has_dtype("value", value, dtype)?;
            ensure!(heads > 0, Mismatch, "the number of heads must be positive, got 0");
            let width = query.shape().last().map_or(0, |last| last / heads);
            let q = self.split("query", query, width)?.cast(dtype.computed_as())?;
            let split = |name, x: &Tensor| self.split_cache(name, x, q.shape()[3])?.cast(q.dtype());
            let (k, v) = (split("key", key)?, split("value", value)?);
            let groups = self.key_heads.unwrap_or(k.shape()[1]);
            ensure!(
                q.shape()[1] == heads
                    && heads.is_multiple_of(groups)
                    && k.shape() == [q.shape()[0], groups, v.shape()[2], q.shape()[3]]
                    && k.shape()[..2] == v.shape()[..2],
                Mismatch,
                "'query' must have {heads} heads, a multiple of the {groups} of 'key' and 'value', and all must agree \
                 in their other sizes, got shapes {}, {} and {}",
                Tuple(query.shape()),
                Tuple(key.shape()),
                Tuple(value.shape())
            );
            let attended = match self.layout {
                HeadLayout::Tnd => self.attend_each(&q, &k, &v)?,
                _ => self.attend_split(&q, &k, &v, 0)?,
            };
            Ok(Attended { output: self.merged(&attended.output)?.cast(dtype)?, ..attended })
        })
    }
}
