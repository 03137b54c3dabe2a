//! The one error type of the workspace: where, why, and the way out.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// The broad cause of an [`Error`], for programs that react to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Reading or writing failed.
    Io,
    /// A file, object or attribute does not exist.
    NotFound,
    /// Access was denied, or credentials have expired.
    PermissionDenied,
    /// The input is neither HDF5, NetCDF nor a reference set.
    UnknownFormat,
    /// The file is shorter than it says it is.
    Truncated,
    /// The bytes break their format's rules.
    Corrupt,
    /// The input is valid, but cannot be read or expressed in the output.
    Unsupported,
    /// The input is past an adjustable limit.
    Limit,
    /// The inputs do not fit together.
    Conflict,
    /// An argument or option is wrong.
    InvalidInput,
    /// A source is no longer the one that was opened or indexed.
    Changed,
    /// The caller cancelled the work.
    Cancelled,
}

/// A failure, with the file, object and structure it was met in.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    cause: String,
    file: Option<String>,
    object: Option<String>,
    structure: Option<(&'static str, u64)>,
    remedy: Option<String>,
}

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The path or URL of the file concerned, where there is one.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The path of the object concerned, where there is one.
    pub fn object(&self) -> Option<&str> {
        self.0.object.as_deref()
    }
}

/// For the hdfref crates alone. Each place is set once, so the innermost caller wins.
#[doc(hidden)]
impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self(Box::new(Details {
            kind,
            cause,
            file: None,
            object: None,
            structure: None,
            remedy: None,
        }))
    }

    pub fn corrupt(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Corrupt, cause)
    }

    pub fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    pub fn invalid(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, cause)
    }

    pub fn in_file(mut self, file: &str) -> Self {
        self.0.file.get_or_insert_with(|| file.into());
        self
    }

    pub fn in_object(mut self, path: &str) -> Self {
        self.0.object.get_or_insert_with(|| path.into());
        self
    }

    pub fn in_structure(mut self, structure: &'static str, offset: u64) -> Self {
        self.0.structure.get_or_insert((structure, offset));
        self
    }

    pub fn with_remedy(mut self, remedy: impl Into<String>) -> Self {
        self.0.remedy.get_or_insert_with(|| remedy.into());
        self
    }

    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    pub fn remedy(&self) -> Option<&str> {
        self.0.remedy.as_deref().or(match self.0.kind {
            ErrorKind::Truncated => Some("download or copy the file again"),
            ErrorKind::Corrupt => Some("the file is damaged: get a fresh copy"),
            _ => None,
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for place in [&self.0.file, &self.0.object].into_iter().flatten() {
            write!(out, "{place}: ")?;
        }
        if let Some((structure, offset)) = self.0.structure {
            write!(out, "{structure} at byte {offset}: ")?;
        }
        out.write_str(&self.0.cause)?;
        self.remedy().map_or(Ok(()), |remedy| write!(out, "; {remedy}"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {self}", self.0.kind)
    }
}

impl core::error::Error for Error {}

/// Adds the place of a failure to a result.
pub trait Locate: Sized {
    /// Names the file, unless one is named already.
    fn in_file(self, file: &str) -> Self;
    /// Names the object, unless one is named already.
    fn in_object(self, path: &str) -> Self;
    /// Names the structure and its first byte, unless one is named already.
    fn in_structure(self, structure: &'static str, offset: u64) -> Self;
}

impl<T> Locate for Result<T> {
    #[inline]
    fn in_file(self, file: &str) -> Self {
        self.map_err(|error| error.in_file(file))
    }

    #[inline]
    fn in_object(self, path: &str) -> Self {
        self.map_err(|error| error.in_object(path))
    }

    #[inline]
    fn in_structure(self, structure: &'static str, offset: u64) -> Self {
        self.map_err(|error| error.in_structure(structure, offset))
    }
}
