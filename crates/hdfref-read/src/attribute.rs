//! Attributes' values.

use hdfref_core::Result;
use hdfref_model::{Element, Values, json};
use hdfref_parse::internal::{self as parse, Message, ObjectHeader};

use crate::conversion::Conversion;
use crate::file::{Context, is_local};
use crate::text;

/// A named value on an object.
#[derive(Clone, Debug)]
pub struct Attribute {
    /// Its name, which need not be UTF-8.
    pub name: Vec<u8>,
    /// Its value, or why that cannot be read. An empty dataspace has the shape `[0]`.
    pub values: Result<Values>,
}

/// All attributes of `header`, with strings as h5py gives them.
pub(crate) async fn read_all<'a>(
    context: &Context<'a>,
    header: &ObjectHeader<'a>,
) -> Result<Vec<Attribute>> {
    let messages = header.attributes(&context.reader).await?;
    let reads: Vec<_> = messages.iter().map(|message| read_one(context, message)).collect();
    hdfref_core::try_join_all(reads).await
}

async fn read_one(context: &Context<'_>, message: &Message<'_>) -> Result<Attribute> {
    let name = parse::Attribute::name(&context.reader, message)?.to_vec();
    let read = async {
        let stored = parse::Attribute::read(&context.reader, message).await?;
        let values = convert(context, &stored).await?;
        context.reader.charge(json::markup_size(&values) / 4).map(|()| values)
    };
    match read.await {
        Err(error) if !is_local(&error) => Err(error),
        values => Ok(Attribute { name, values }),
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
