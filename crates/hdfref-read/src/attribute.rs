//! Attributes' values.

use hdfref_core::{Error, Result};
use hdfref_model::{Element, Values, json};
use hdfref_parse::internal::{self as parse, Message, ObjectHeader};

use crate::conversion::Conversion;
use crate::file::{Context, is_local};
use crate::nuance::Nuance;
use crate::text;

/// A named value on an object.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Its name, which need not be UTF-8.
    pub name: Vec<u8>,
    /// Its value, or why that cannot be read. An empty dataspace has the shape `[0]`.
    pub values: Result<Values>,
    /// What more its stored type says.
    pub nuance: Nuance,
    /// Whether its dataspace is empty.
    pub is_null: bool,
}

impl Attribute {
    /// An attribute whose values say all there is to say.
    pub fn plain(name: Vec<u8>, values: Values) -> Self {
        Self { name, values: Ok(values), nuance: Nuance::None, is_null: false }
    }
}

/// Which attributes to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted<'n> {
    /// All of them.
    All,
    /// All, but with an error in place of references, whose targets take a walk of the file to name.
    WithoutReferences,
    /// The one with this name.
    Named(&'n [u8]),
}

impl Wanted<'_> {
    /// Whether the attribute called `name` is listed.
    pub fn has(self, name: &[u8]) -> bool {
        !matches!(self, Self::Named(wanted) if wanted != name)
    }
}

/// The `wanted` attributes of `header`, with the strings and in the order that h5py gives.
pub(crate) async fn read_all<'a>(
    context: &Context<'a>,
    header: &ObjectHeader<'a>,
    wanted: Wanted<'_>,
) -> Result<Vec<Attribute>> {
    let (messages, mut reads) = (header.attributes(&context.reader).await?, Vec::new());
    for message in &messages {
        let name = parse::Attribute::name(&context.reader, message)?;
        if wanted.has(name) {
            reads.push(read_one(context, message, name.to_vec(), wanted));
        }
    }
    let mut all = hdfref_core::try_join_all(reads).await?;
    if !header.tracks_attribute_order() {
        all.sort_by(|one, other| one.name.cmp(&other.name));
    }
    Ok(all)
}

async fn read_one(
    context: &Context<'_>,
    message: &Message<'_>,
    name: Vec<u8>,
    wanted: Wanted<'_>,
) -> Result<Attribute> {
    let (mut nuance, mut is_null) = (Nuance::None, false);
    let read = async {
        let stored = parse::Attribute::read(&context.reader, message).await?;
        (nuance, is_null) = (Nuance::of(&stored.datatype), stored.dataspace.null);
        if wanted == Wanted::WithoutReferences && nuance.has_references() {
            return Err(Error::invalid("it holds references, which were not asked for"));
        }
        let values = convert(context, &stored).await?;
        context.reader.charge(json::markup_size(&values) / 4).map(|()| values)
    };
    match read.await {
        Err(error) if !is_local(&error) => Err(error),
        values => Ok(Attribute { name, values, nuance, is_null }),
    }
}

pub(crate) async fn convert(
    context: &Context<'_>,
    stored: &parse::Attribute<'_>,
) -> Result<Values> {
    let (dtype, conversion) = Conversion::plan(&stored.datatype)?;
    let shape = if stored.dataspace.null { vec![0] } else { stored.dataspace.shape.clone() };
    if conversion.is_plain() {
        return Ok(Values::new(dtype, shape, stored.data.to_vec()));
    }
    if conversion.rounds() {
        context.note_rounding("an attribute");
    }
    Box::pin(context.file.shared.convert(&context.reader, &conversion, &dtype, shape, stored.data))
        .await
}

/// What the `attributes` of the dataset at `path` call each of its `rank` axes: the dimension scale
/// that is attached, else its label. A scale's first axis has the scale's own name.
pub fn dimension_names(path: &[u8], rank: usize, attributes: &[Attribute]) -> Vec<Option<String>> {
    let get = |name: &[u8]| attributes.iter().find(|it| it.name == name)?.values.as_ref().ok();
    let last_name = |path: &[u8]| {
        path.rsplit(|byte| *byte == b'/').next().filter(|it| !it.is_empty()).map(text)
    };
    let is_scale = get(b"CLASS").and_then(Values::as_text) == Some("DIMENSION_SCALE");
    let name = |axis: usize| {
        let entry = |name: &[u8]| get(name)?.elements().nth(axis);
        let scale = || {
            entry(b"DIMENSION_LIST")?.items()?.last().and_then(Element::text).and_then(last_name)
        };
        let label = || entry(b"DIMENSION_LABELS")?.text().filter(|it| !it.is_empty()).map(text);
        if is_scale && axis == 0 { last_name(path) } else { scale().or_else(label) }
    };
    (0..rank).map(name).collect()
}
