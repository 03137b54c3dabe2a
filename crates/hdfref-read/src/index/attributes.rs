//! Attributes as netCDF4 shows them, and the hidden ones that describe dimensions.

use hdfref_core::{Error, Result};
use hdfref_model::{Attribute, Attributes, DataType, Values};
use hdfref_parse::internal::{
    self as parse, Address, Class, HeapId, Message, ObjectHeader, Padding, ReferenceKind, to_usize,
};

use crate::attribute::convert;
use crate::file::{Context, is_local};
use crate::text;

/// How the `NAME` of a scale starts that only stands for its dimension.
const NO_VARIABLE: &[u8] = b"This is a netCDF dimension but not a netCDF variable";

/// What the hidden attributes of an object say.
#[derive(Debug, Default)]
pub(super) struct Marks {
    pub(super) is_scale: bool,
    pub(super) without_variable: bool,
    /// Whether the netCDF library wrote it.
    pub(super) by_netcdf: bool,
    /// A scale's `_Netcdf4Dimid`.
    pub(super) id: Option<i128>,
    /// The id of each axis's dimension, from `_Netcdf4Coordinates`.
    pub(super) ids: Vec<i128>,
    /// The scale that is attached to each axis.
    pub(super) scales: Vec<Option<Address>>,
}

/// The attributes of one object.
#[derive(Default)]
pub(super) struct Sorted {
    pub(super) shown: Attributes,
    pub(super) marks: Marks,
    /// Each that cannot be read, by name.
    pub(super) unreadable: Vec<(String, Error)>,
}

pub(super) async fn read<'a>(context: &Context<'a>, header: &ObjectHeader<'a>) -> Result<Sorted> {
    let messages = header.attributes(&context.reader).await?;
    let (mut shown, mut sorted) = (Vec::with_capacity(messages.len()), Sorted::default());
    for message in &messages {
        let name = parse::Attribute::name(&context.reader, message)?;
        match take(context, name, message, &mut sorted.marks).await {
            Ok(attribute) => shown.extend(attribute),
            Err(error) if is_local(&error) => sorted.unreadable.push((text(name), error)),
            Err(error) => return Err(error),
        }
    }
    Ok(Sorted { shown: shown.into_iter().collect(), ..sorted })
}

/// The attribute in `message`, unless it is hidden and only adds to `marks`.
async fn take(
    context: &Context<'_>,
    name: &[u8],
    message: &Message<'_>,
    marks: &mut Marks,
) -> Result<Option<Attribute>> {
    match name {
        b"REFERENCE_LIST" | b"_ARRAY_DIMENSIONS" => return Ok(None),
        b"_NCProperties" | b"_nc3_strict" => {
            marks.by_netcdf = true;
            return Ok(None);
        }
        _ => {}
    }
    let mut stored = parse::Attribute::read(&context.reader, message).await?;
    if name == b"DIMENSION_LIST" {
        marks.scales = attached_scales(context, &stored).await?;
        return Ok(None);
    }
    // netCDF shows spaces, and reads on past a zero byte unless there are several strings.
    if let Class::String(padding) = &mut stored.datatype.class {
        *padding =
            if stored.dataspace.shape.is_empty() { Padding::Zeros } else { Padding::Terminated };
    }
    let values = convert(context, &stored).await?;
    let starts_with = |start: &[u8]| {
        values.elements().next().and_then(|it| it.text()).is_some_and(|it| it.starts_with(start))
    };
    let integers = || values.scalars().filter_map(|value| value.as_integer());
    match name {
        b"CLASS" => marks.is_scale = starts_with(b"DIMENSION_SCALE"),
        b"NAME" => marks.without_variable = starts_with(NO_VARIABLE),
        b"_Netcdf4Dimid" => marks.id = integers().next(),
        b"_Netcdf4Coordinates" => marks.ids = integers().collect(),
        _ => {
            let name = text(name);
            return Ok(Some(Attribute { values: as_netcdf(&name, values), name }));
        }
    }
    Ok(None)
}

/// The last scale that `DIMENSION_LIST` gives each axis, which is the one that netCDF takes.
async fn attached_scales(
    context: &Context<'_>,
    list: &parse::Attribute<'_>,
) -> Result<Vec<Option<Address>>> {
    let Class::Sequence(item) = &list.datatype.class else {
        return Ok(Vec::new());
    };
    let Some(prefix) = address_prefix(&item.class) else { return Ok(Vec::new()) };
    let (reader, mut scales) = (&context.reader, Vec::new());
    for axis in list.data.chunks_exact(to_usize(list.datatype.size.into())?) {
        let mut input = reader.input(axis);
        let (Some(earlier), Some(id)) = (input.u32()?.checked_sub(1), HeapId::parse(&mut input)?)
        else {
            scales.push(None);
            continue;
        };
        let collection = context.file.shared.collection(reader, id.collection).await?;
        let mut input = reader.input(collection.object(id.index)?);
        input.skip(u64::from(earlier).saturating_mul(item.size.into()).saturating_add(prefix))?;
        scales.push(input.optional_address()?);
    }
    Ok(scales)
}

/// Text as netCDF4 gives it: a lone string loses its zero bytes.
pub(super) fn as_netcdf(name: &str, mut values: Values) -> Values {
    match (&values.dtype, &values.shape[..]) {
        (DataType::FixedString(_), _) if name == "_FillValue" && values.bytes.len() == 1 => values,
        (DataType::FixedString(_), [] | [0]) => {
            values.bytes.retain(|byte| *byte != 0);
            match values.bytes.len() {
                0 => Values::text(""),
                size => Values::new(DataType::FixedString(size), Vec::new(), values.bytes),
            }
        }
        _ => values,
    }
}

/// Each dataset that `scale` is attached to, and along which axis, by its `REFERENCE_LIST`.
pub(super) async fn users_of<'a>(
    context: &Context<'a>,
    scale: &ObjectHeader<'a>,
) -> Result<Vec<(Address, usize)>> {
    let reader = &context.reader;
    let messages = scale.attributes(reader).await?;
    let is_list = |it: &&Message<'_>| {
        parse::Attribute::name(reader, it).is_ok_and(|it| it == b"REFERENCE_LIST")
    };
    let Some(message) = messages.iter().find(is_list) else { return Ok(Vec::new()) };
    let list = parse::Attribute::read(reader, message).await?;
    let Class::Compound(members) = &list.datatype.class else { return Ok(Vec::new()) };
    let [dataset, axis] = &members[..] else { return Ok(Vec::new()) };
    let user = |record: &[u8]| {
        let at = |member: &parse::Member| Some(reader.input(record.get(member.offset as usize..)?));
        let prefix = address_prefix(&dataset.datatype.class)?;
        let mut reference = at(dataset)?;
        let address = reference.skip(prefix).and_then(|()| reference.address()).ok()?;
        // A rank fits in one byte, which lies first or last.
        let axis = at(axis)?.take(axis.datatype.size).ok()?.iter().max().copied()?;
        Some((address, axis.into()))
    };
    Ok(list.data.chunks_exact(to_usize(list.datatype.size.into())?).filter_map(user).collect())
}

/// The bytes before the address in a reference: a revised one starts with its kind, its flags and
/// the address's size.
fn address_prefix(class: &Class) -> Option<u64> {
    match class {
        Class::Reference(ReferenceKind::Object) => Some(0),
        Class::Reference(ReferenceKind::Revised) => Some(3),
        _ => None,
    }
}
