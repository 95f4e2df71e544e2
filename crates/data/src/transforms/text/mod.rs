//! Transforms of text: normalising, cutting into tokens, and looking tokens up.

mod jieba;
mod normalizing;
mod sequences;
mod tokenizers;
mod vectors;
mod vocabulary;

pub use jieba::{JiebaMode, JiebaModel};
pub use normalizing::NormalForm;
pub use tokenizers::{BasicRules, WordPieces};
pub use vectors::Vectors;
pub use vocabulary::{Vocabulary, WordCounts};

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use fancy_regex::Regex;
use rustspore_core::{Error, ErrorKind, Result, fail};

/// Calls `read` on each line of a UTF-8 file until it returns false. Its errors get the file's name and the line.
fn for_each_line(path: &Path, mut read: impl FnMut(&str) -> Result<bool>) -> Result<()> {
    let file = match File::open(path) {
        Ok(file) => file,
        Err(error) => fail!(Mismatch, "cannot open '{}': {error}", path.display()),
    };
    for (index, line) in BufReader::new(file).lines().enumerate() {
        let line = line.map_err(|error| Error::new(ErrorKind::Runtime, error.to_string()));
        match line.and_then(|line| read(if index == 0 { line.trim_start_matches('\u{feff}') } else { &line })) {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) => fail!(Mismatch, "line {} of '{}': {error}", index + 1, path.display()),
        }
    }
    Ok(())
}

fn compiled(name: &str, pattern: &str) -> Result<Regex> {
    match Regex::new(pattern) {
        Ok(regex) => Ok(regex),
        Err(error) => fail!(Mismatch, "'{name}' must be a regular expression, got '{pattern}': {error}"),
    }
}

/// One of our own patterns.
fn pattern(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Patterns that look around or back may backtrack, up to a limit.
fn matched<T>(result: fancy_regex::Result<T>) -> Result<T> {
    result.map_err(|error| Error::new(ErrorKind::Runtime, format!("the pattern cannot be matched: {error}")))
}

fn replaced(regex: &Regex, text: &str, replacement: &str) -> Result<String> {
    Ok(matched(regex.try_replacen(text, 0, replacement))?.into_owned())
}
