//! Follows a path through hard, soft and external links.

use hdfref_core::{Error, ErrorKind, Limits, Result};
use hdfref_parse::ObjectKind;
use hdfref_parse::internal::{Address, ObjectHeader, Target};

use crate::file::{Context, Hdf5};
use crate::text;

/// What opening another file counts as, in bytes of work.
pub(crate) const WORK_FOR_A_FILE: u64 = 8192;

/// An object of some file.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) file: Hdf5,
    pub(crate) address: Address,
}

impl Node {
    pub(crate) fn is(&self, other: &Self) -> bool {
        self.address == other.address && self.file.location() == other.file.location()
    }
}

/// A path that is being followed.
#[derive(Default)]
struct Trip {
    /// The names still to look up, the next one last.
    names: Vec<Vec<u8>>,
    links: u64,
}

enum Arrival {
    At(Address),
    /// The trip goes on from the root of the file of this name.
    Leaves(Vec<u8>),
}

/// The object that `path` names, from the group at `start`.
pub(crate) async fn resolve(context: &Context<'_>, start: Address, path: &[u8]) -> Result<Node> {
    let mut trip = Trip::default();
    trip.prepend(path);
    let mut arrival =
        trip.within(context, if path.starts_with(b"/") { None } else { Some(start) }).await?;
    let mut file = context.file.clone();
    loop {
        match arrival {
            Arrival::At(address) => return Ok(Node { file, address }),
            Arrival::Leaves(name) => {
                context.reader.charge(WORK_FOR_A_FILE)?;
                file = file.open_linked(context.job, &name).await?;
                let access = file.access(context.job).await?;
                arrival = trip.within(&access.context_within(context).await?, None).await?;
            }
        }
    }
}

impl Trip {
    fn prepend(&mut self, path: &[u8]) {
        let names = path.rsplit(|byte| *byte == b'/').filter(|name| !matches!(name, [] | [b'.']));
        self.names.extend(names.map(<[u8]>::to_vec));
    }

    /// Goes on from `start`, or from the root, as far as one file leads.
    async fn within(&mut self, context: &Context<'_>, start: Option<Address>) -> Result<Arrival> {
        let (reader, root) = (&context.reader, context.reader.superblock.root);
        let mut at = start.unwrap_or(root);
        while let Some(name) = self.names.pop() {
            let group = ObjectHeader::read(reader, at).await?;
            let link = if group.kind()? == ObjectKind::Group {
                group.link(reader, &name).await?
            } else {
                None
            };
            match link.ok_or_else(|| self.not_found(&name))?.target {
                Target::Hard(address) => at = address,
                Target::Soft(path) => {
                    self.follow(&path, reader.limits)?;
                    at = if path.starts_with(b"/") { root } else { at };
                }
                Target::External { file, path } => {
                    return self.follow(&path, reader.limits).map(|()| Arrival::Leaves(file));
                }
                Target::User(class) => {
                    let cause = format!(
                        "it is a link of the user-defined class {class}, which only its writer can follow"
                    );
                    return Err(Error::unsupported(cause));
                }
            }
        }
        Ok(Arrival::At(at))
    }

    fn follow(&mut self, path: &[u8], limits: &Limits) -> Result<()> {
        self.links = self.links.saturating_add(1);
        self.prepend(path);
        Limits::check(
            "the chain of links, perhaps a cycle,",
            self.links,
            limits.max_depth,
            "max_depth",
        )
    }

    fn not_found(&self, name: &[u8]) -> Error {
        let name = text(name);
        match self.links {
            0 => no_such_object(&name),
            _ => Error::new(
                ErrorKind::NotFound,
                format!("a link leads to \"{}\", which does not exist", name.escape_debug()),
            ),
        }
    }
}

pub(crate) fn no_such_object(name: &str) -> Error {
    Error::new(
        ErrorKind::NotFound,
        format!("there is no object called \"{}\"", name.escape_debug()),
    )
    .with_remedy("`hdfref ls` lists the objects")
}

/// Whether `error` says that a link names no object. A missing file has a remedy; this has none.
pub(crate) fn is_dangling(error: &Error) -> bool {
    error.kind() == ErrorKind::NotFound && error.remedy().is_none()
}
