//! Replacing files safely, and errors that name the file.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rustspore_core::{Error, ErrorKind, Result};

/// A failure in reading or writing a file whose name is added later.
pub(crate) enum Fault {
    Io(io::Error),
    /// The bytes break the format's rules.
    Corrupt(String),
    Other(Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Fault::Io(error)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Fault::Other(error)
    }
}

impl Fault {
    pub(crate) fn in_file(self, action: &str, name: &Path) -> Error {
        let start = format!("cannot {action} '{}'", name.display());
        match self {
            Fault::Io(error) => Error::caused_by(ErrorKind::Io, format!("{start}: {error}"), error),
            Fault::Corrupt(why) => {
                Error::new(ErrorKind::Value, format!("{start}: it is truncated, corrupt or of another format ({why})"))
            }
            Fault::Other(error) => error,
        }
    }
}

/// Returns [`Fault::Corrupt`] with a formatted reason, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($why:tt)+) => {
        if !$condition {
            return Err($crate::files::Fault::Corrupt(format!($($why)+)));
        }
    };
}
pub(crate) use require;

/// Has `write` make a file beside `path`, and renames that to `path` once it is on disk. Whatever fails, and
/// whenever, `path` holds either all of the old file or all of the new one.
///
/// A new file has the permissions that the umask gives; a replaced one keeps its own.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&Path) -> Result<(), Fault>) -> Result<()> {
    let attempt = || {
        // Through a link, it is the link's target that is replaced.
        let target = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let folder = target.parent().unwrap_or(&target);
        // The error of `tempfile` would hide the system's code, and name a file that the user never chose.
        fs::metadata(folder)?;
        let old = fs::metadata(&target).ok();
        let mut builder = tempfile::Builder::new();
        // The draft of a replacement stays private, as the file that it replaces may be.
        #[cfg(unix)]
        if old.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let draft = builder.suffix(".tmp").tempfile_in(folder)?.into_temp_path();
        // Read before `write`, which may put another file in the draft's place.
        let permissions = old.map_or_else(|| fs::metadata(&draft), Ok)?.permissions();
        write(&draft)?;
        File::options().write(true).open(&draft)?.sync_all()?;
        fs::set_permissions(&draft, permissions)?;
        Ok(draft.persist(&target).map_err(|failure| failure.error)?)
    };
    attempt().map_err(|fault: Fault| fault.in_file("write", path))
}
