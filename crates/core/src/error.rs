//! Errors that name the call, the argument, the rule and the value.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use rustspore_kernels::OutOfMemory;

/// What went wrong, in the classes that MindSpore's exceptions distinguish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument has the right type but a value or shape that is not allowed.
    Value,
    /// An argument has the wrong type or dtype.
    Type,
    /// A subscript does not fit the tensor.
    Index,
    /// Operands do not fit each other. MindSpore raises `ValueError` or `RuntimeError`, depending on the spelling.
    Mismatch,
    /// An index or label held in a tensor is out of range.
    Bounds,
    Runtime,
    Memory,
    Unsupported,
    /// Reading or writing failed; the source is the `std::io::Error`.
    Io,
    /// The user's own code failed inside a callback; the source is its error.
    Callback,
}

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    call: &'static str,
    message: String,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    /// Set for an error that surfaced later than the call that caused it, whose name must then stay.
    deferred: bool,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error(Box::new(Details { kind, call: "", message: message.into(), source: None, deferred: false }))
    }

    /// An error with a cause, which [`std::error::Error::source`] gives back.
    pub fn caused_by(
        kind: ErrorKind,
        message: impl Into<String>,
        source: impl std::error::Error + Send + Sync + 'static,
    ) -> Error {
        let mut error = Error::new(kind, message);
        error.0.source = Some(Arc::new(source));
        error
    }

    /// The error to report for a panic that was caught in `place`.
    #[doc(hidden)]
    #[cold]
    pub fn internal(place: &str, payload: &(dyn Any + Send)) -> Error {
        let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        let text = text.unwrap_or("a panic");
        Error::new(ErrorKind::Runtime, format!("internal error in rustspore's {place}; please report it: {text}"))
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Names the call that failed. The outermost name wins, being the one that the user wrote.
    #[cold]
    pub fn in_call(mut self, call: &'static str) -> Error {
        if !self.0.deferred {
            self.0.call = call;
        }
        self
    }

    pub(crate) fn deferred(mut self) -> Error {
        self.0.deferred = !self.0.call.is_empty();
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.call {
            "" => f.write_str(&self.0.message),
            call => write!(f, "{call}: {}", self.0.message),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_deref().map(|source| source as _)
    }
}

impl From<OutOfMemory> for Error {
    fn from(error: OutOfMemory) -> Error {
        Error::new(ErrorKind::Memory, error.to_string())
    }
}

impl From<rustspore_cuda::Error> for Error {
    fn from(error: rustspore_cuda::Error) -> Error {
        let kind = match error {
            rustspore_cuda::Error::Memory(_) => ErrorKind::Memory,
            rustspore_cuda::Error::TooLarge(_) => ErrorKind::Unsupported,
            rustspore_cuda::Error::Device(_) => ErrorKind::Runtime,
        };
        Error::new(kind, error.to_string())
    }
}

/// Returns an [`Error`] of the given [`ErrorKind`] with a formatted message.
#[macro_export]
macro_rules! fail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)+)).into())
    };
}

/// Like [`fail`], unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        match $condition {
            true => {}
            false => $crate::fail!($kind, $($message)+),
        }
    };
}
