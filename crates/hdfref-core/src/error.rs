//! The one error type of the workspace: where, why, and the way out.

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::fmt;

use crate::message;
use crate::message::Message;
use crate::setting::Spelling;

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

/// The problems of one error that its text spells out. The rest are only counted there.
const MOST_LISTED: usize = 10;

/// A failure, with the file, object and structure it was met in.
///
/// It displays with options as Rust spells them. [`Error::message`] has the other spellings.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    cause: Message,
    file: Option<String>,
    object: Option<String>,
    structure: Option<(&'static str, u64)>,
    remedy: Option<Message>,
    problems: Vec<Error>,
    source: Option<Arc<dyn core::error::Error + Send + Sync>>,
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

    /// What went wrong, without the place and the way out.
    pub fn cause(&self) -> &Message {
        &self.0.cause
    }

    /// The way out, where one is known.
    pub fn remedy(&self) -> Option<Message> {
        self.0.remedy.clone().or_else(|| match self.0.kind {
            _ if !self.0.problems.is_empty() => None,
            ErrorKind::Truncated => Some("download or copy the file again".into()),
            ErrorKind::Corrupt => Some("the file is damaged: get a fresh copy".into()),
            _ => None,
        })
    }

    /// Each thing that is wrong, with its own file, object and way out. Most errors are just one.
    pub fn problems(&self) -> &[Self] {
        if self.0.problems.is_empty() { core::slice::from_ref(self) } else { &self.0.problems }
    }

    /// The place, the cause and the way out.
    pub fn message(&self) -> Message {
        self.message_within("", "")
    }
}

/// For the hdfref crates alone. Each place is set once, so the innermost caller wins.
#[doc(hidden)]
impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, cause: impl Into<Message>) -> Self {
        Self::of(kind, cause.into())
    }

    fn of(kind: ErrorKind, cause: Message) -> Self {
        let (file, object, structure, remedy, problems, source) = Default::default();
        Self(Box::new(Details { kind, cause, file, object, structure, remedy, problems, source }))
    }

    pub fn corrupt(cause: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Corrupt, cause)
    }

    pub fn unsupported(cause: impl Into<Message>) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    pub fn invalid(cause: impl Into<Message>) -> Self {
        Self::new(ErrorKind::InvalidInput, cause)
    }

    /// Fails with all of `problems` as one error of the first one's kind, if there is any.
    pub fn check_all(mut problems: Vec<Self>) -> Result<()> {
        let (kind, count) = match problems.as_slice() {
            [] | [_] => return problems.pop().map_or(Ok(()), Err),
            all @ [first, ..] => (first.kind(), all.len()),
        };
        let mut text = Message::from(format!("{count} problems:"));
        for problem in problems.iter().take(MOST_LISTED) {
            text.push(message!["\n  ", problem.message()]);
        }
        if count > MOST_LISTED {
            text.push(format!("\n  and {} more", count.saturating_sub(MOST_LISTED)));
        }
        Err(Self::of(kind, text).with_problems(problems))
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

    pub fn with_remedy(mut self, remedy: impl Into<Message>) -> Self {
        self.0.remedy.get_or_insert_with(|| remedy.into());
        self
    }

    /// Adds `more` to the end of its message.
    pub fn followed_by(mut self, more: impl Into<Message>) -> Self {
        match self.remedy() {
            Some(remedy) => self.0.remedy = Some(remedy.and(more)),
            None => self.0.cause.push(more),
        }
        self
    }

    /// Lists the `problems` that its cause sums up.
    pub fn with_problems(mut self, problems: Vec<Self>) -> Self {
        self.0.problems = problems;
        self
    }

    /// Keeps the error of another library that its cause retells.
    pub fn with_source(mut self, source: impl core::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// The message for a reader who knows that it is about `object` in `file`.
    pub fn message_within(&self, file: &str, object: &str) -> Message {
        let mut text = Message::default();
        for (place, known) in [(self.file(), file), (self.object(), object)] {
            if let Some(place) = place.filter(|place| *place != known) {
                text.push(format!("{place}: "));
            }
        }
        if let Some((structure, offset)) = self.0.structure {
            text.push(format!("{structure} at byte {offset}: "));
        }
        text.push(&self.0.cause);
        self.remedy().into_iter().fold(text, |text, remedy| message![text, "; ", remedy])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message().spelled(Spelling::Rust))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}: {self}", self.0.kind)
    }
}

impl core::error::Error for Error {
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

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

#[cfg(test)]
mod tests {
    use alloc::string::ToString;

    use super::*;
    use crate::Setting;

    #[test]
    fn every_problem_is_kept_though_only_the_first_are_spelled_out() {
        let problem = |number| {
            let remedy = message!["raise ", Setting::named("max_rank")];
            Error::new(ErrorKind::Limit, "too deep")
                .in_file(&format!("{number}.nc"))
                .with_remedy(remedy)
        };
        let error = Error::check_all((0..12).map(problem).collect()).unwrap_err();
        assert_eq!((error.kind(), error.problems()[11].file()), (ErrorKind::Limit, Some("11.nc")));
        let text = error.message().spelled(Spelling::CommandLine);
        assert!(text.starts_with("12 problems:\n  0.nc: too deep; raise --max-rank\n"), "{text}");
        assert!(text.ends_with("9.nc: too deep; raise --max-rank\n  and 2 more"), "{text}");
        assert_eq!(problem(0).problems()[0].to_string(), "0.nc: too deep; raise max_rank");
    }
}
