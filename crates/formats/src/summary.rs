//! Event files that TensorBoard shows: `Event` messages in TFRecord framing.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::SystemTime;

use rustspore_core::check::Tuple;
use rustspore_core::{DType, Result, Tensor, ensure};

use crate::files::Fault;
use crate::tfrecord::write_record;
use crate::wire::{put_bytes, put_fixed, put_number};

const HISTOGRAM_BUCKETS: usize = 30;
const IMAGES_PER_ROW: usize = 8;

/// One value to record.
#[derive(Clone, Debug)]
pub enum Summary {
    /// A tensor with one element.
    Scalar(Tensor),
    /// The distribution of the finite elements.
    Histogram(Tensor),
    /// A batch of shape (N, 1 or 3, H, W), laid out in a grid. Levels are 0 to 255 for `U8`, and otherwise 0 to 1;
    /// a batch that leaves that range is stretched to fit it.
    Image(Tensor),
    /// All elements, as `F64`.
    Tensor(Tensor),
    Text(String),
}

/// A message, built by `fill`, as a field of another.
fn put_message(out: &mut Vec<u8>, field: u64, fill: impl FnOnce(&mut Vec<u8>)) {
    let mut message = Vec::new();
    fill(&mut message);
    put_bytes(out, field, &message, 0);
}

fn put_doubles(out: &mut Vec<u8>, field: u64, numbers: impl IntoIterator<Item = f64>) {
    put_message(out, field, |packed| packed.extend(numbers.into_iter().flat_map(f64::to_le_bytes)));
}

fn numbers(x: &Tensor) -> Result<Vec<f64>> {
    x.cast(DType::F64)?.to_vec()
}

/// The least and the greatest finite number, or zeros.
fn range(numbers: &[f64]) -> (f64, f64) {
    let finite = || numbers.iter().copied().filter(|x| x.is_finite());
    (finite().reduce(f64::min).unwrap_or_default(), finite().reduce(f64::max).unwrap_or_default())
}

fn put_histogram(out: &mut Vec<u8>, mut numbers: Vec<f64>) {
    numbers.retain(|x| x.is_finite());
    let (least, most) = range(&numbers);
    let mut counts = vec![0.0; if least < most { HISTOGRAM_BUCKETS } else { 1 }];
    let (len, width) = (counts.len(), (most - least) / counts.len() as f64);
    for x in &numbers {
        counts[(((x - least) / width) as usize).min(len - 1)] += 1.0;
    }
    let figures = [least, most, numbers.len() as f64, numbers.iter().sum(), numbers.iter().map(|x| x * x).sum()];
    (1..).zip(figures).for_each(|(field, figure)| put_fixed(out, field, &figure.to_le_bytes()));
    put_doubles(out, 6, (1..=len).map(|bucket| least + width * bucket as f64));
    put_doubles(out, 7, counts);
}

/// The fields of an `Image` message.
fn image(batch: &Tensor) -> Result<Vec<u8>, Fault> {
    let (numbers, &[count, channels, height, width]) = (numbers(batch)?, batch.shape()) else {
        unreachable!("the shape has been checked")
    };
    let (black, white) = match range(&numbers) {
        _ if batch.dtype() == DType::U8 => (0.0, 255.0),
        (0.0.., ..=1.0) => (0.0, 1.0),
        range => range,
    };
    let (across, down) = (count.min(IMAGES_PER_ROW) * width, count.div_ceil(IMAGES_PER_ROW) * height);
    let mut pixels = vec![0; down * across * channels];
    for (at, line) in numbers.chunks(width).enumerate() {
        let (picture, channel, y) = (at / height / channels, at / height % channels, at % height);
        let start = (picture / IMAGES_PER_ROW * height + y) * across + picture % IMAGES_PER_ROW * width;
        for (x, level) in line.iter().enumerate() {
            pixels[(start + x) * channels + channel] = ((level - black) / (white - black) * 255.0).round() as u8;
        }
    }
    let (mut encoded, mut out) = (Vec::new(), Vec::new());
    let mut encoder = png::Encoder::new(&mut encoded, across as u32, down as u32);
    encoder.set_color(if channels == 1 { png::ColorType::Grayscale } else { png::ColorType::Rgb });
    let mut writer = encoder.write_header().map_err(io::Error::other)?;
    writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(io::Error::other)?;
    (1..).zip([down, across, channels]).for_each(|(field, size)| put_number(&mut out, field, size as u64));
    put_bytes(&mut out, 4, &encoded, 0);
    Ok(out)
}

impl Summary {
    /// Checks that the tensor suits the kind.
    pub fn check(&self, tag: &str) -> Result<()> {
        let (x, suits, wanted) = match self {
            Summary::Text(_) => return Ok(()),
            Summary::Scalar(x) => (x, x.size() == 1, "one element"),
            Summary::Image(x) => (x, x.size() > 0 && matches!(x.shape(), [_, 1 | 3, _, _]), "shape (N, 1 or 3, H, W)"),
            Summary::Histogram(x) | Summary::Tensor(x) => (x, true, ""),
        };
        ensure!(suits, Value, "the value of '{tag}' must have {wanted}, got shape {}", Tuple(x.shape()));
        ensure!(!x.dtype().is_complex(), Type, "the value of '{tag}' must be real, got dtype {}", x.dtype());
        Ok(())
    }

    /// The fields of a `Summary.Value` message.
    fn encoded(&self, tag: &str) -> Result<Vec<u8>, Fault> {
        const DT_DOUBLE: u64 = 2;
        const DT_STRING: u64 = 7;
        self.check(tag)?;
        let mut out = Vec::new();
        put_bytes(&mut out, 1, tag.as_bytes(), 0);
        match self {
            Summary::Scalar(x) => put_fixed(&mut out, 2, &(numbers(x)?[0] as f32).to_le_bytes()),
            Summary::Image(x) => put_bytes(&mut out, 4, &image(x)?, 0),
            Summary::Histogram(x) => {
                let numbers = numbers(x)?;
                put_message(&mut out, 5, |histogram| put_histogram(histogram, numbers));
            }
            Summary::Tensor(x) => {
                let numbers = numbers(x)?;
                put_message(&mut out, 8, |tensor| {
                    put_number(tensor, 1, DT_DOUBLE);
                    put_message(tensor, 2, |shape| {
                        x.shape().iter().for_each(|&len| put_message(shape, 2, |dim| put_number(dim, 1, len as u64)));
                    });
                    put_doubles(tensor, 4, numbers);
                });
            }
            Summary::Text(text) => {
                // TensorBoard reads text as Markdown, in which an indented block is shown as it is.
                let block: String = text.split(['\n', '\r']).map(|line| format!("    {line}\n")).collect();
                put_message(&mut out, 8, |tensor| {
                    put_number(tensor, 1, DT_STRING);
                    put_bytes(tensor, 8, block.as_bytes(), 0);
                });
                put_message(&mut out, 9, |metadata| {
                    put_message(metadata, 1, |plugin| put_bytes(plugin, 1, b"text", 0))
                });
            }
        }
        Ok(out)
    }
}

fn put_event(records: &mut Vec<u8>, step: i64, field: u64, content: &[u8]) -> io::Result<()> {
    let (mut event, now) = (Vec::new(), SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default());
    put_fixed(&mut event, 1, &now.as_secs_f64().to_le_bytes());
    put_number(&mut event, 2, step as u64);
    put_bytes(&mut event, field, content, 0);
    write_record(records, &event)
}

/// Adds the tagged `values` of one step to the file at `path`, whose name TensorBoard needs to contain "tfevents".
///
/// It gives false, and adds nothing, if the file would grow past `max_size` bytes.
pub fn append(path: &Path, step: i64, values: &[(String, Summary)], max_size: Option<u64>) -> Result<bool> {
    let attempt = || {
        let (mut summary, mut records) = (Vec::new(), Vec::new());
        for (tag, value) in values {
            put_bytes(&mut summary, 1, &value.encoded(tag)?, 0);
        }
        let mut file = File::options().create(true).append(true).open(path)?;
        let size = file.metadata()?.len();
        if size == 0 {
            put_event(&mut records, 0, 3, b"brain.Event:2")?;
        }
        put_event(&mut records, step, 5, &summary)?;
        if max_size.is_some_and(|most| size + records.len() as u64 > most) {
            return Ok(false);
        }
        // A reader stops at a torn record, so one would hide all later steps.
        file.write_all(&records).or_else(|error| file.set_len(size).and(Err(error)))?;
        Ok(true)
    };
    attempt().map_err(|fault: Fault| fault.in_file("write", path))
}
