//! Tensors as text, laid out as MindSpore's `repr` is.

use std::fmt::{self, Write};

use crate::{Array, DType, Result, Scalar, Tensor};

/// How many positions of a long axis are shown at each end.
const EDGE: usize = 3;
/// A vector is shown whole up to this length.
const LONGEST_VECTOR: usize = 1000;
/// Past this many elements, which takes more than seven axes, the first axes show one position only.
const MOST_SHOWN: usize = (2 * EDGE).pow(7);

/// As C's `%.*e`.
fn scientific(value: f64, decimals: usize) -> String {
    let text = format!("{value:.decimals$e}");
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text.to_lowercase(),
    }
}

/// As C's `%g`.
fn general(value: f64) -> String {
    const DECIMALS: i32 = 5;
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let text = scientific(value, DECIMALS as usize);
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent, exponent.parse().ok()?))) {
        Some((_, _, power @ -4..=DECIMALS)) => trimmed(&format!("{value:.0$}", (DECIMALS - power) as usize)),
        Some((digits, exponent, _)) => format!("{}e{exponent}", trimmed(digits)),
        None => text,
    }
}

fn alone(value: Scalar) -> String {
    match value {
        Scalar::Float(value) => general(value),
        Scalar::Complex(z) => {
            format!("{}{}{}j", general(z.re), if z.im < 0.0 { '-' } else { '+' }, general(z.im.abs()))
        }
        exact => exact.to_string(),
    }
}

fn among_others(value: Scalar, dtype: DType) -> String {
    match (value, dtype) {
        (Scalar::Float(value), DType::F16) => format!("{:>11}", scientific(value, 4)),
        (Scalar::Float(value), DType::F32 | DType::F64) => format!("{:>15}", scientific(value, 8)),
        (Scalar::Bool(_), _) => format!("{:>5}", value.to_string()),
        _ => alone(value),
    }
}

/// The text around the shown elements: `gaps[i]` comes before `elements[i]`, and the last gap after them all.
#[derive(Default)]
struct Listing {
    gaps: Vec<String>,
    elements: Vec<String>,
    gap: String,
}

impl Listing {
    fn add(&mut self, array: &Array, axis: usize) {
        let shape = array.shape();
        let Some(&len) = shape.get(axis) else {
            self.gaps.push(std::mem::take(&mut self.gap));
            return self.elements.push(among_others(array.first(), array.dtype()));
        };
        let shown = shape[axis..].iter().fold(1usize, |count, &len| count.saturating_mul(len.min(2 * EDGE)));
        let (head, tail) = match len {
            _ if shown > MOST_SHOWN => (1, 0),
            _ if len <= if shape.len() == 1 { LONGEST_VECTOR } else { 2 * EDGE } => (len, 0),
            _ => (EDGE, EDGE),
        };
        let per_line = if array.dtype().is_integer() || array.dtype().is_complex() { 24 } else { 12 };
        let (is_row, next_line) = (axis + 1 == shape.len(), format!("\n{}", " ".repeat(axis + 1)));
        self.gap.push('[');
        for position in (0..head).chain(len - tail..len) {
            match (position, is_row) {
                (0, _) => {}
                (_, true) if tail > 0 && position == len - tail => self.gap += " ... ",
                (_, true) if tail == 0 && position % per_line == 0 => self.gap += ", \n ",
                (_, true) => self.gap += ", ",
                _ if tail > 0 && position == len - tail => self.gap += &format!(",{next_line}...{next_line}"),
                _ => self.gap += &format!(",{next_line}"),
            }
            self.add(&array.narrow(axis, position, 1), axis + 1);
        }
        self.gap += if tail == 0 && head < len { " ...]" } else { "]" };
    }
}

impl Tensor {
    /// The shape, the dtype and the elements; of a long axis, only the ends. Pending ops are run first.
    pub fn describe(&self) -> Result<String> {
        let (array, separator) = (self.array()?, if self.rank() > 1 { '\n' } else { ' ' });
        let mut text = format!("Tensor(shape={:?}, dtype={}, value={separator}", self.shape(), self.dtype());
        if self.rank() == 0 {
            text += &alone(array.first());
        } else if self.size() > 0 {
            let mut listing = Listing::default();
            listing.add(&array, 0);
            let widest = listing.elements.iter().map(String::len).max().filter(|_| !self.dtype().is_complex());
            for (gap, element) in listing.gaps.iter().zip(&listing.elements) {
                let _ = write!(text, "{gap}{element:>0$}", widest.unwrap_or(0));
            }
            text += &listing.gap;
        }
        Ok(text + ")")
    }
}

/// [`Tensor::describe`], or the error that kept the tensor from being computed.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.describe() {
            Ok(text) => f.write_str(&text),
            Err(error) => write!(f, "{self:?}, not computed: {error}"),
        }
    }
}
