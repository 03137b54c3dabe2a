//! Compares two files or sets by what they hold, whatever way they store it.

use std::collections::BTreeMap;
use std::fmt;

use hdfref_core::{Error, Result};
use hdfref_model::{Attributes, Element, Scalar, Span, Values, grid, json};
use serde::{Deserialize, Serialize};

use crate::file::{Attribute, Dataset, Entry, EntryKind, File, Taken};

/// The decoded bytes that are compared at once, where chunks are smaller.
const BLOCK_BYTES: u64 = 64 << 20;
/// The characters of a value that a difference shows.
const SHOWN: usize = 60;
/// Attributes that say only which library wrote a file.
const OF_THE_WRITER: [&str; 2] = ["_NCProperties", "_nc3_strict"];

/// What counts as a difference.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), group(skip))]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct DiffOptions {
    /// How far numbers may differ, as a fraction of the larger
    #[cfg_attr(feature = "clap", arg(long, value_name = "FRACTION", default_value_t))]
    tolerance: f64,
    /// How far numbers may differ, whatever their size
    #[cfg_attr(feature = "clap", arg(long, value_name = "AMOUNT", default_value_t))]
    absolute_tolerance: f64,
    /// Compare no attributes
    #[cfg_attr(feature = "clap", arg(long))]
    no_attributes: bool,
}

impl DiffOptions {
    /// Every difference counts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets numbers differ by this `fraction` of the larger.
    pub fn tolerance(mut self, fraction: f64) -> Self {
        self.tolerance = fraction;
        self
    }

    /// Lets numbers differ by this `amount`.
    pub fn absolute_tolerance(mut self, amount: f64) -> Self {
        self.absolute_tolerance = amount;
        self
    }

    /// Compares no attributes. Values are still decoded by theirs.
    pub fn no_attributes(mut self, none: bool) -> Self {
        self.no_attributes = none;
        self
    }

    fn is_exact(&self) -> bool {
        self.tolerance == 0.0 && self.absolute_tolerance == 0.0
    }

    fn are_close(&self, one: Scalar, other: Scalar) -> bool {
        let (a, b) = (one.as_f64(), other.as_f64());
        let gap = match (one, other) {
            (Scalar::Int(one), Scalar::Int(other)) => one.abs_diff(other) as f64,
            _ => (a - b).abs(),
        };
        let allowed = self.absolute_tolerance.max(self.tolerance * a.abs().max(b.abs()));
        one.same_as(other) || (gap.is_finite() && gap <= allowed)
    }

    fn agree(&self, one: Element<'_>, other: Element<'_>) -> bool {
        use hdfref_model::DataType::Compound;
        if one.same_as(other) || self.is_exact() {
            return one.same_as(other);
        }
        if let Some((one, other)) = one.scalar().zip(other.scalar()) {
            return self.are_close(one, other);
        }
        if let Some((one, other)) = one.complex().zip(other.complex()) {
            return one.into_iter().zip(other).all(|(one, other)| self.are_close(one, other));
        }
        if let Some((one, other)) = one.items().zip(other.items()) {
            return one.len() == other.len() && one.zip(other).all(|(a, b)| self.agree(a, b));
        }
        let (Compound { fields: a, .. }, Compound { fields: b, .. }) = (one.dtype, other.dtype)
        else {
            return false;
        };
        a.len() == b.len()
            && a.iter()
                .zip(b)
                .all(|(a, b)| a.name == b.name && self.agree(one.member(a), other.member(b)))
    }
}

/// One way in which two files differ. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The path of the object.
    pub path: String,
    /// What differs, with the first file's side first.
    pub description: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.path, self.description)
    }
}

/// How two files or sets differ in their objects, shapes, dimensions, attributes and values.
///
/// Chunks, filters, byte orders and the widths of numbers do not count. Nor do fill values, packing
/// and the units of times, since values are compared as they decode; NaN equals NaN. Beside a set, a
/// file is taken as [`File::netcdf`] shows it.
///
/// ```
/// # std::env::set_current_dir("../../testdata/samples")?;
/// use hdfref::{DiffOptions, File};
///
/// let (file, set) = (File::open("days/day_1.nc")?, hdfref::index("days/day_1.nc")?.open()?);
/// assert_eq!(hdfref::diff(&file, &set, &DiffOptions::new())?, []);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If any part of either cannot be read, so that nothing can be said of it.
pub fn diff(first: &File<'_>, second: &File<'_>, options: &DiffOptions) -> Result<Vec<Difference>> {
    if !(options.tolerance >= 0.0 && options.absolute_tolerance >= 0.0) {
        return Err(Error::invalid("a tolerance must be 0 or more"));
    }
    let as_netcdf = first.is_set() || second.is_set();
    let (ours, mut theirs) = (objects(first, as_netcdf)?, objects(second, as_netcdf)?);
    let mut found = Vec::new();
    for (path, one) in ours {
        let descriptions = match theirs.remove(&path) {
            Some(other) => compare(&one, &other, options)?,
            None => vec![format!("only in {}", first.location())],
        };
        found.extend(
            descriptions
                .into_iter()
                .map(|description| Difference { path: one.path(), description }),
        );
    }
    let description = format!("only in {}", second.location());
    found.extend(
        theirs.values().map(|it| Difference { path: it.path(), description: description.clone() }),
    );
    Ok(found)
}

/// The entries of `file` by path, but for the datasets that only stand for NetCDF's dimensions.
fn objects<'a>(file: &File<'a>, as_netcdf: bool) -> Result<BTreeMap<Vec<u8>, Entry<'a>>> {
    let file = if as_netcdf { &file.netcdf()? } else { file };
    let entries = file.walk()?;
    let skipped = file.root().in_set().into_iter().flat_map(|(set, _)| &set.skipped);
    let skipped =
        skipped.map(|it| Error::unsupported(&it.reason).in_file(&it.file).in_object(&it.path));
    Error::check_all(entries.iter().filter_map(Entry::problem).cloned().chain(skipped).collect())?;
    let is_dimension = |it: &Attribute| {
        it.name_as_bytes() == b"NAME"
            && it.text().is_some_and(|text| text.starts_with("This is a netCDF dimension but not"))
    };
    let objects = entries.into_iter().filter(|entry| !entry.attributes().iter().any(is_dimension));
    Ok(objects.map(|entry| (entry.path_as_bytes().into(), entry)).collect())
}

fn compare(one: &Entry<'_>, other: &Entry<'_>, options: &DiffOptions) -> Result<Vec<String>> {
    if one.kind() != other.kind() {
        return Ok(vec![format!("a {} and a {}", one.kind().name(), other.kind().name())]);
    }
    let mut found = Vec::new();
    let target = |it: &Entry<'_>| {
        Vec::from_iter(it.target_file().into_iter().chain(it.target_path())).join(":")
    };
    if target(one) != target(other) {
        found.push(format!("links to {} and to {}", target(one), target(other)));
    }
    if let (EntryKind::Datatype, Some(a), Some(b)) = (one.kind(), one.datatype(), other.datatype())
    {
        let (a, b) = (a?, b?);
        found.extend((a != b).then(|| format!("the types {a} and {b}")));
    }
    let codings =
        [Attribute::for_decoding(one.attributes())?, Attribute::for_decoding(other.attributes())?];
    let are_times = codings.iter().all(|it| hdfref_cf::Clock::of(it).is_some());
    if let Some((a, b)) = one.dataset().zip(other.dataset()) {
        let names = one.dimensions().iter().zip(other.dimensions());
        let is_made_up = |name: &String| name.starts_with("phony_dim_");
        for (axis, (a, b)) in
            names.enumerate().filter_map(|(at, (a, b))| Some((at, a.as_ref().zip(b.as_ref())?)))
        {
            found.extend(
                (a != b && !is_made_up(a) && !is_made_up(b))
                    .then(|| format!("axis {axis} is {a} and {b}")),
            );
        }
        let show =
            |it: &Dataset<'_>| it.shape().map_or("none".into(), |shape| format!("{shape:?}"));
        match a.shape() == b.shape() {
            true => found.extend(compare_values([&a, &b], &codings, are_times, options)?),
            false => found.push(format!("the shapes {} and {}", show(&a), show(&b))),
        }
    }
    if !options.no_attributes {
        let (ours, mut theirs) = (meaningful(one, are_times)?, meaningful(other, are_times)?);
        for (name, a) in ours {
            let agree = |b: &Values| {
                a.len() == b.len()
                    && a.elements().zip(b.elements()).all(|(a, b)| options.agree(a, b))
            };
            match theirs.remove(&name) {
                Some(b) if agree(b) => {}
                b => found.push(format!("attribute {name} is {} and {}", shown(Some(a)), shown(b))),
            }
        }
        found.extend(
            theirs
                .into_iter()
                .map(|(name, b)| format!("attribute {name} is absent and {}", shown(Some(b)))),
        );
    }
    Ok(found)
}

/// The attributes that say more than how values are stored.
fn meaningful<'e>(entry: &'e Entry<'_>, are_times: bool) -> Result<BTreeMap<String, &'e Values>> {
    let is_number =
        entry.datatype().is_some_and(|it| it.is_ok_and(|it| it.plain.number().is_some()));
    let counts = |attribute: &&Attribute| {
        let name = attribute.name();
        let is_coding = hdfref_cf::CODING.contains(&&*name) || (are_times && name == "units");
        !(attribute.is_bookkeeping(entry.attributes())
            || OF_THE_WRITER.contains(&&*name)
            || (is_number && is_coding))
    };
    entry
        .attributes()
        .iter()
        .filter(counts)
        .map(|it| Ok((it.name(), &it.values()?.plain)))
        .collect()
}

fn shown(values: Option<&Values>) -> String {
    let bare =
        |it: &Values| if it.len() == 1 { it.clone().reshaped(Vec::new()) } else { it.clone() };
    let text = values.map_or("absent".into(), |values| json::to_text(&bare(values)));
    text.char_indices().nth(SHOWN).map_or(text.clone(), |(end, _)| format!("{}…", &text[..end]))
}

/// How many values differ, and the first that does.
fn compare_values(
    datasets: [&Dataset<'_>; 2],
    codings: &[Attributes; 2],
    are_times: bool,
    options: &DiffOptions,
) -> Result<Option<String>> {
    let same = |name: &&str| match codings.each_ref().map(|it| it.get(name)) {
        [Some(one), Some(other)] => one.same_as(other),
        [one, other] => one.is_none() && other.is_none(),
    };
    let has_one_coding = hdfref_cf::CODING.iter().all(same);
    let as_dates = are_times && !["units", "calendar"].iter().all(same);
    let read = |side: usize, axes: &[Taken]| {
        let stored =
            datasets[side].run(async |job| datasets[side].read_values_in(job, axes).await)?.plain;
        let dates = as_dates.then(|| hdfref_cf::dates(&stored, &codings[side])).flatten();
        match dates {
            Some(dates) => Ok(Values::strings(dates.into_iter().map(Option::unwrap_or_default))),
            // Decoding rounds the largest integers, which only equal codings make needless.
            None if has_one_coding && options.is_exact() => Ok(stored),
            None => hdfref_cf::decode(stored, &codings[side]),
        }
    };
    let (mut count, mut first) = (0u64, None);
    for block in blocks(datasets)? {
        let axes = Vec::from_iter(block.iter().copied().map(Taken::Span));
        let (one, other) = (read(0, &axes)?, read(1, &axes)?);
        if one == other {
            continue;
        }
        for (index, (a, b)) in (0..).zip(one.elements().zip(other.elements())) {
            if options.agree(a, b) {
                continue;
            }
            count += 1;
            first.get_or_insert_with(|| {
                let mut at = vec![0; block.len()];
                grid::position_of(index, &Span::shape(&block), &mut at);
                let at = Vec::from_iter(block.iter().zip(at).map(|(span, steps)| span.at(steps)));
                let [a, b] = [a, b]
                    .map(|it| shown(Some(&Values::collect(it.dtype.clone(), [it].into_iter()))));
                format!("{a} and {b} at {at:?}")
            });
        }
    }
    let total = grid::element_count(datasets[0].extent())?;
    Ok(first.map(|first| format!("{count} of {total} values differ, such as {first}")))
}

/// Boxes that cover both datasets: whole chunks of the first, as many as fit.
fn blocks(datasets: [&Dataset<'_>; 2]) -> Result<impl Iterator<Item = Vec<Span>>> {
    let extent = datasets[0].extent().to_vec();
    let size = datasets[0].plain_type()?.size().max(datasets[1].plain_type()?.size()).max(8);
    let chunk = datasets[0].chunk_shape().filter(|_| !datasets[0].filters().is_empty());
    let chunk = chunk.map_or(vec![1; extent.len()], Vec::from);
    let chunks = Span::all(&grid::chunk_counts(&extent, &chunk));
    let most = BLOCK_BYTES / grid::byte_count(&chunk, size)?.max(1);
    let is_empty = extent.contains(&0);
    Ok(Span::split(&chunks, most).take_while(move |_| !is_empty).map(move |chunks| {
        let elements = |((span, chunk), end): ((&Span, &u64), &u64)| {
            Span::new(span.start * chunk, (span.count * chunk).min(end - span.start * chunk))
        };
        chunks.iter().zip(&chunk).zip(&extent).map(elements).collect()
    }))
}
