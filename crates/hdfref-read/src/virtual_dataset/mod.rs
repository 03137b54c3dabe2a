//! Virtual datasets: which sources exist, how far they reach, and the pieces that they make.
//!
//! A source is a dataset of any layout, so the shape and the array of every dataset start here.

mod assemble;
mod nesting;
mod picks;

use std::collections::HashMap;
use std::sync::Arc;

use hdfref_core::{BoxFuture, Error, ErrorKind, Locate, Result};
use hdfref_model::{Array, Piece, Span, Values};
use hdfref_parse::ObjectKind;
use hdfref_parse::internal::{Address, DataLayout, Mapping, ObjectHeader, Selection};

use self::assemble::Placement;
pub(crate) use self::nesting::Nesting;
use self::picks::{Axis, Picks, unlimited};
use crate::file::{Context, Hdf5};
use crate::resolve::resolve;
use crate::storage::Stored;
use crate::{WINDOW, layouts, text};

/// A source takes as long to open as this many objects take to list.
const OBJECTS_FOR_A_SOURCE: u64 = 64;
/// Each source is looked up through the same nodes of its group, which therefore count this much less.
const LOOKUP_DISCOUNT: u64 = 16;

/// A source's file and path, with any block number put in.
type Name = (Vec<u8>, Vec<u8>);

/// A dataset that a mapping names. Its array is there unless only its shape was wanted.
struct Found {
    shape: Vec<u64>,
    array: Option<Arc<Array>>,
}

struct Resolver<'r> {
    context: &'r Context<'r>,
    stored: &'r Stored,
    nesting: Nesting<'r>,
    with_arrays: bool,
}

impl Stored {
    /// With the shape that it has now.
    pub(crate) async fn read<'a>(
        context: &Context<'a>,
        object: &ObjectHeader<'a>,
        nesting: &Nesting<'_>,
    ) -> Result<Self> {
        let mut stored = Self::as_stated(context, object).await?;
        if stored.is_virtual() && stored.is_unlimited().any(|it| it) {
            stored.shape = shape(context, &stored, nesting).await?;
        }
        Ok(stored)
    }

    /// Its array, with no names. Given a `selection`, that holds only the chunks this touches.
    pub(crate) async fn array(
        &self,
        context: &Context<'_>,
        path: &str,
        selection: Option<&[Span]>,
        nesting: &Nesting<'_>,
    ) -> Result<Array> {
        let encoding = self.encoding(context, path).await?;
        let (dtype, shape) = (encoding.dtype.clone(), self.shape.clone());
        let pieces = if self.is_virtual() && !shape.contains(&0) && self.header.external.is_empty()
        {
            pieces(context, self, path, encoding.fill, selection, nesting).await?
        } else {
            layouts::pieces(context, self, path, encoding, selection, nesting.holes()).await?
        };
        let (name, dimensions, attributes) = Default::default();
        Ok(Array { name, dimensions, shape, dtype, type_name: None, attributes, pieces })
    }

    fn is_virtual(&self) -> bool {
        matches!(self.header.layout, DataLayout::Virtual(_))
    }
}

/// With this returned first, none of the rest is linked.
fn not_built<'a, T: 'a>() -> BoxFuture<'a, Result<T>> {
    Box::pin(async {
        let error = Error::unsupported("reading a virtual dataset is not in this build");
        Err(error.with_remedy("build hdfref with the feature `virtual`"))
    })
}

/// The shape that the sources give an unlimited virtual dataset now, as libhdf5 sets it by default:
/// far enough for the source that reaches farthest.
fn shape<'a>(
    context: &'a Context<'a>,
    stored: &'a Stored,
    nesting: &'a Nesting<'a>,
) -> BoxFuture<'a, Result<Vec<u64>>> {
    if !cfg!(feature = "virtual") {
        return not_built();
    }
    Box::pin(async move {
        let resolver = Resolver::new(context, stored, nesting, false)?;
        let mut least = vec![0; stored.shape.len()];
        let mut grown: Vec<Option<u64>> = vec![None; stored.shape.len()];
        let mappings = resolver.mappings().await?;
        let growing: Vec<&Mapping> =
            mappings.iter().filter(|it| unlimited(&it.target).is_some()).collect();
        for mapping in &mappings {
            let open_axis = unlimited(&mapping.target).map(|(axis, _)| axis);
            for axes in Picks::new(&mapping.target, &stored.shape)?.0 {
                for (axis, (picked, (least, grown))) in
                    axes.iter().zip(least.iter_mut().zip(&mut grown)).enumerate()
                {
                    match open_axis == Some(axis) {
                        true => *grown = Some(0),
                        false => *least = picked.bounds().end.max(*least),
                    }
                }
            }
        }
        for placement in resolver.place(&growing, &mut Vec::new()).await? {
            for (picked, grown) in placement.target.0.iter().flatten().zip(&mut grown) {
                *grown = grown.map(|grown| picked.bounds().end.max(grown));
            }
        }
        let axes = stored.shape.iter().zip(least).zip(grown);
        Ok(axes
            .map(|((stated, least), grown)| grown.map_or(*stated, |grown| grown.max(least)))
            .collect())
    })
}

/// Pieces that tile the dataset. Mappings that `selection` does not reach are left as `fill`.
fn pieces<'a>(
    context: &'a Context<'a>,
    stored: &'a Stored,
    path: &'a str,
    fill: Values,
    selection: Option<&'a [Span]>,
    nesting: &'a Nesting<'a>,
) -> BoxFuture<'a, Result<Vec<Piece>>> {
    if !cfg!(feature = "virtual") {
        return not_built();
    }
    Box::pin(async move {
        let resolver = Resolver::new(context, stored, nesting, true)?;
        let (mappings, mut missing) = (resolver.mappings().await?, Vec::new());
        let wanted: Vec<&Mapping> =
            mappings.iter().filter(|it| reaches(&it.target, &stored.shape, selection)).collect();
        let placements = resolver.place(&wanted, &mut missing).await?;
        if let Some((file, dataset)) = missing.first() {
            let (count, file, dataset) = (missing.len(), text(file), text(dataset));
            let first =
                format!("the first is {} in {}", dataset.escape_debug(), file.escape_debug());
            let cause = format!("{count} of its mappings have no source ({first})");
            nesting.holes().meet(context, path, &cause, "the fill value")?;
        }
        assemble::pieces(context, &resolver.nesting, &stored.shape, fill, placements).await
    })
}

fn reaches(target: &Selection, shape: &[u64], selection: Option<&[Span]>) -> bool {
    let (Some(selection), Ok(picks)) = (selection, Picks::new(target, shape)) else {
        return true;
    };
    let meets = |(axis, span): (&Axis, &Span)| {
        let bounds = axis.bounds();
        span.within(bounds.start, bounds.end.saturating_sub(bounds.start)).is_some()
    };
    picks.0.iter().any(|axes| axes.iter().zip(selection).all(meets))
}

impl<'r> Resolver<'r> {
    fn new(
        context: &'r Context<'r>,
        stored: &'r Stored,
        outer: &'r Nesting<'r>,
        with_arrays: bool,
    ) -> Result<Self> {
        Ok(Self { context, stored, nesting: outer.enter(context, stored.address)?, with_arrays })
    }

    async fn mappings(&self) -> Result<Vec<Mapping>> {
        match self.stored.header.layout {
            DataLayout::Virtual(Some(id)) => Mapping::read_all(&self.context.reader, id).await,
            _ => Ok(Vec::new()),
        }
    }

    /// Where the sources of `mappings` go, in order. Those that do not exist are added to `missing`.
    async fn place(
        &self,
        mappings: &[&Mapping],
        missing: &mut Vec<Name>,
    ) -> Result<Vec<Placement>> {
        let mut names = Vec::new();
        for mapping in mappings.iter().filter(|mapping| !is_numbered(mapping)) {
            self.context
                .reader
                .charge(mapping.file.len().saturating_add(mapping.dataset.len()) as u64)?;
            names.push(name(mapping, 0));
        }
        names.sort_unstable();
        names.dedup();
        let opens: Vec<_> = names.iter().map(|name| self.open(name)).collect();
        let found = self.context.job.workers.try_join(WINDOW / 16, opens).await?;
        let found: HashMap<&Name, Option<Found>> = names.iter().zip(found).collect();

        let mut placements = Vec::new();
        for mapping in mappings {
            if is_numbered(mapping) {
                self.place_numbered(mapping, &mut placements).await?;
            } else if let Some(Some(source)) = found.get(&name(mapping, 0)) {
                placements.push(self.place_one(mapping, source)?);
            } else {
                missing.push(name(mapping, 0));
            }
        }
        Ok(placements)
    }

    fn place_one(&self, mapping: &Mapping, found: &Found) -> Result<Placement> {
        let mut source = Picks::new(&mapping.source, &found.shape)?;
        let mut target = Picks::new(&mapping.target, &self.stored.shape)?;
        if let Some(((from, _), (to, _))) =
            unlimited(&mapping.source).zip(unlimited(&mapping.target))
        {
            let (taken, shown) = (source.axis_mut(from)?, target.axis_mut(to)?);
            *taken = taken.clipped(found.shape.get(from).copied().unwrap_or_default());
            *shown = shown.first(taken.count);
            // The source may have grown since the shape was found.
            if self.with_arrays {
                *shown = shown.clipped(self.stored.shape.get(to).copied().unwrap_or_default());
                *taken = taken.first(shown.count);
            }
        }
        Ok(Placement { array: found.array.clone(), source, target })
    }

    /// A source for each block of the target, up to the first number that has none.
    async fn place_numbered(
        &self,
        mapping: &Mapping,
        placements: &mut Vec<Placement>,
    ) -> Result<()> {
        let Some((axis, pattern)) = unlimited(&mapping.target) else {
            return Ok(());
        };
        for number in 0u64.. {
            let start = pattern.start.saturating_add(number.saturating_mul(pattern.stride));
            let past_end = self.with_arrays
                && self.stored.shape.get(axis).is_some_and(|length| start >= *length);
            let Some(found) =
                (if past_end { None } else { self.open(&name(mapping, number)).await? })
            else {
                break;
            };
            let mut placement = self.place_one(mapping, &found)?;
            *placement.target.axis_mut(axis)? = Axis::run(start, pattern.block.unwrap_or_default());
            placements.push(placement);
        }
        Ok(())
    }

    async fn open(&self, (file, path): &Name) -> Result<Option<Found>> {
        let (job, own) = (self.context.job, self.context.file);
        job.check_cancelled()?;
        self.nesting.spend(OBJECTS_FOR_A_SOURCE, job.limits)?;
        let node = async {
            let file = if file == b"." { own.clone() } else { own.open_linked(job, file).await? };
            let access = file.access(job).await?;
            let mut context = access.context_within(self.context).await?;
            context.reader.budget = context.reader.budget.discounted(LOOKUP_DISCOUNT);
            resolve(&context, file.root, path).await
        };
        match node.await {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error),
            Ok(node) => {
                let path = text(path);
                self.read(&node.file, node.address, &path)
                    .await
                    .map(Some)
                    .in_file(node.file.location())
                    .in_object(&path)
            }
        }
    }

    async fn read(&self, file: &Hdf5, address: Address, path: &str) -> Result<Found> {
        let access = file.access(self.context.job).await?;
        let context = access.context_within(self.context).await?;
        let header = ObjectHeader::read(&context.reader, address).await?;
        if header.kind()? != ObjectKind::Dataset {
            return Err(Error::corrupt("the source of a virtual dataset is not a dataset"));
        }
        let stored = Stored::read(&context, &header, &self.nesting).await?;
        let array = match self.with_arrays {
            true => Some(Arc::new(stored.array(&context, path, None, &self.nesting).await?)),
            false => None,
        };
        Ok(Found { shape: stored.shape, array })
    }
}

/// Whether each block of the target has a source of its own.
fn is_numbered(mapping: &Mapping) -> bool {
    unlimited(&mapping.target).is_some() && unlimited(&mapping.source).is_none()
}

fn name(mapping: &Mapping, number: u64) -> Name {
    (substitute(&mapping.file, number), substitute(&mapping.dataset, number))
}

/// `pattern` with `number` for `%b`, and `%` for `%%`.
fn substitute(mut pattern: &[u8], number: u64) -> Vec<u8> {
    let mut name = Vec::new();
    loop {
        pattern = match pattern {
            [] => return name,
            [b'%', b'b', rest @ ..] => {
                name.extend(number.to_string().bytes());
                rest
            }
            [b'%', byte @ b'%', rest @ ..] | [byte, rest @ ..] => {
                name.push(*byte);
                rest
            }
        };
    }
}
