//! Follows one link of an HDF5 file, and reads as much of its object as is wanted.

use hdfref_core::{Error, Locate, Result, try_join, try_join_all};
use hdfref_model::{Array, DataType, Piece, grid};
use hdfref_parse::ObjectKind;
use hdfref_parse::internal::{Address, DataLayout, DatasetHeader, Link, ObjectHeader, Target};

use super::agenda::{Interest, Visit, variable_name};
use super::attributes::{self, Sorted};
use super::found::{FoundDataset, FoundGroup};
use super::options::IndexOptions;
use super::unpadded;
use crate::file::{Context, is_local};
use crate::object::named_type;
use crate::path::split;
use crate::resolve::{Node, WORK_FOR_A_FILE, is_dangling, resolve};
use crate::storage::Stored;
use crate::virtual_dataset::Nesting;

pub(super) enum Finding {
    Group {
        node: Node,
        attributes: Sorted,
        links: Vec<Link>,
    },
    Dataset(Box<FoundDataset>, Vec<(String, Error)>),
    Type(DataType),
    /// An object that is not wanted, unless another turns out to need it.
    Unwanted,
    Nothing,
}

#[derive(Clone, Copy)]
pub(super) struct Inspector<'s> {
    pub(super) context: &'s Context<'s>,
    pub(super) options: &'s IndexOptions<'s>,
    /// Whether every variable of the file is read.
    pub(super) takes_all: bool,
    /// Whether the netCDF library is known to have written the file.
    pub(super) by_netcdf: bool,
}

/// What is asked of the object at a path.
#[derive(Clone, Copy)]
struct Errand<'v> {
    path: &'v str,
    interest: Interest,
    enters: bool,
}

impl<'v> From<&'v Visit> for Errand<'v> {
    fn from(visit: &'v Visit) -> Self {
        Self { path: &visit.path, interest: visit.interest, enters: visit.enters }
    }
}

/// What the references to this file's chunks of `array` count as. Each repeats the `path`.
fn work_for_keys(context: &Context<'_>, array: &Array, path: &str) -> u64 {
    let is_own =
        |piece: &&Piece| piece.source().is_some_and(|it| it.location == context.file.location());
    let chunks = array.pieces.iter().filter(is_own).map(|piece| piece.chunks.len());
    chunks.fold(0, u64::saturating_add).saturating_mul((path.len() as u64 / 8).saturating_add(16))
}

impl Inspector<'_> {
    pub(super) async fn root(&self) -> Result<Finding> {
        let errand = Errand { path: "/", interest: Interest::Variable, enters: true };
        self.inspect(self.context, self.context.file.root, errand).await.in_object("/")
    }

    /// The inner failure concerns this link alone.
    pub(super) async fn visit(
        &self,
        groups: &[FoundGroup],
        visit: &Visit,
    ) -> Result<Result<Finding>> {
        self.context.job.check_cancelled()?;
        let Some(FoundGroup { node, .. }) = groups.get(visit.parent) else {
            return Ok(Ok(Finding::Nothing));
        };
        let found = match visit.link.target {
            Target::Hard(address) if node.file.is(self.context.file) => {
                self.inspect(self.context, address, visit.into()).await
            }
            _ => Box::pin(self.follow(node, visit)).await,
        };
        match found {
            Err(error) if !is_local(&error) => Err(error.in_object(&visit.path)),
            found => Ok(found),
        }
    }

    /// Inspects what a soft or external link leads to, or a member of another file's group.
    async fn follow(&self, group: &Node, visit: &Visit) -> Result<Finding> {
        let (own, job) = (self.context, self.context.job);
        let target = if group.file.is(own.file) {
            resolve(own, group.address, &visit.link.name).await
        } else {
            own.reader.charge(WORK_FOR_A_FILE)?;
            resolve(
                &group.file.access(job).await?.context_within(own).await?,
                group.address,
                &visit.link.name,
            )
            .await
        };
        match target {
            Err(error) if is_dangling(&error) && matches!(visit.link.target, Target::Soft(_)) => {
                own.warn(&visit.path, &format!("left out, since {}", own.job.spell(error.cause())));
                Ok(Finding::Nothing)
            }
            Err(error) => Err(error),
            Ok(node) if node.file.is(own.file) => {
                self.inspect(own, node.address, visit.into()).await
            }
            Ok(node) => {
                let access = node.file.access(job).await?;
                self.inspect(&access.context_within(own).await?, node.address, visit.into())
                    .await
                    .in_file(node.file.location())
            }
        }
    }

    async fn inspect(
        &self,
        context: &Context<'_>,
        address: Address,
        errand: Errand<'_>,
    ) -> Result<Finding> {
        let header = ObjectHeader::read(&context.reader, address).await?;
        match header.kind()? {
            ObjectKind::Dataset if errand.interest == Interest::None => Ok(Finding::Unwanted),
            ObjectKind::Dataset => self.dataset(context, &header, errand).await,
            ObjectKind::Group if errand.enters => {
                let both = try_join(
                    attributes::read(context, &header, None),
                    header.links(&context.reader),
                );
                let (attributes, links) = Box::pin(both).await?;
                let node = Node { file: context.file.clone(), address };
                Ok(Finding::Group { node, attributes, links })
            }
            ObjectKind::Group if errand.interest == Interest::Scale => Ok(Finding::Unwanted),
            ObjectKind::Group => Ok(Finding::Nothing),
            _ => Ok(Box::pin(named_type(context, &header))
                .await
                .map_or(Finding::Nothing, Finding::Type)),
        }
    }

    async fn dataset<'a>(
        &self,
        context: &Context<'a>,
        header: &ObjectHeader<'a>,
        Errand { path, interest, .. }: Errand<'_>,
    ) -> Result<Finding> {
        let nesting = Nesting::outermost(self.options.holes);
        let stored = Stored::read(context, header, &nesting).await?;
        let Sorted { shown, mut marks, mut unreadable } =
            attributes::read(context, header, self.options.memo).await?;
        marks.is_scale &= !stored.header.dataspace.shape.is_empty();
        if interest == Interest::Scale && !marks.is_scale {
            return Ok(Finding::Unwanted);
        }
        let (name, kept) = (split(path).1, interest != Interest::Dimension);
        let is_bare_dimension = marks.is_scale && marks.without_variable;
        // Recent netCDF numbers its dimensions and tracks that order. Others see a dataset here.
        if kept && is_bare_dimension && !(marks.id.is_some() && header.tracks_attribute_order()) {
            // Without the file's name, so that a whole series gives one note.
            context.job.note(format!("{path}: left out, since it only marks a NetCDF dimension"));
        }
        let mut array = None;
        if kept && !is_bare_dimension {
            // A header may state any shape, and a dataset counts its elements in 64 bits.
            grid::element_count(&stored.shape)?;
            let bare = stored.array(context, path, None, &nesting).await?;
            let array =
                array.insert(Array { name: variable_name(name).into(), attributes: shown, ..bare });
            context.reader.charge(work_for_keys(context, array, path))?;
            // netCDF has no way to write a chunk but through libhdf5, which pads it.
            if !self.by_netcdf && unpadded::may_be_short(array) {
                Box::pin(unpadded::copy_short_chunks(context, array)).await?;
            }
            let is_coordinate = marks.is_scale && stored.shape.len() == 1;
            self.options
                .keep_values(context.job, &context.reader.budget, array, is_coordinate)
                .await?;
        } else {
            unreadable.clear();
        }
        let unlimited: Vec<bool> = stored.is_unlimited().collect();
        let mut reach = 0;
        if !self.takes_all
            && marks.id.is_some()
            && marks.is_scale
            && unlimited.first() == Some(&true)
        {
            reach = Box::pin(reach_of_users(context, header)).await?;
        }
        let fill = &stored.header.fill;
        let found = FoundDataset {
            name: name.into(),
            ordinal: 0,
            address: header.address,
            marks,
            unlimited,
            reach,
            has_fill: fill.value.is_some() && !fill.never_written,
            padded_with_fill: !fill.never_written
                && matches!(stored.header.layout, DataLayout::Chunked(_)),
            shape: stored.shape,
            array,
        };
        Ok(Finding::Dataset(Box::new(found), unreadable))
    }
}

/// The length of netCDF's unlimited dimension `scale`: that of the longest variable along it.
async fn reach_of_users<'a>(context: &Context<'a>, scale: &ObjectHeader<'a>) -> Result<u64> {
    let reader = &context.reader;
    let length = async |(address, axis): (Address, usize)| match async {
        DatasetHeader::read(reader, &ObjectHeader::read(reader, address).await?).await
    }
    .await
    {
        Ok(user) => Ok(user.dataspace.shape.get(axis).copied().unwrap_or_default()),
        Err(error) if is_local(&error) => Ok(0),
        Err(error) => Err(error),
    };
    let users = Vec::from_iter(attributes::users_of(context, scale).await?.into_iter().map(length));
    Ok(try_join_all(users).await?.into_iter().max().unwrap_or_default())
}
