//! Data whose source is missing, which libhdf5 reads as fill values without a word.

use hdfref_core::{Error, ErrorKind, Result, Setting, message};

use crate::file::Context;

/// What to make of such data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Holes {
    /// An error, since an output would keep the fill values for good.
    #[default]
    Refuse,
    /// What libhdf5 reads, with a warning.
    Fill,
}

impl Holes {
    /// Refuses the dataset at `path`, or warns that it reads as `filling`.
    pub(crate) fn meet(
        self,
        context: &Context<'_>,
        path: &str,
        cause: &str,
        filling: &str,
    ) -> Result<()> {
        if self == Self::Fill {
            context.warn(path, &format!("{cause}; what is missing reads as {filling}"));
            return Ok(());
        }
        let fill = Setting::text("missing", "fill");
        let remedy = message![
            "restore what is missing, or pass ",
            fill,
            format!(" to take {filling} for it")
        ];
        Err(Error::new(ErrorKind::Conflict, cause).with_remedy(remedy))
    }
}
