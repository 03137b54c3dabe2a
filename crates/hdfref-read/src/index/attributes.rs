//! Attributes as netCDF4 shows them, and the hidden ones that describe dimensions.

use hdfref_core::{Error, Result};
use hdfref_model::{Attribute, Attributes, DataType, Values};
use hdfref_parse::internal::{
    self as parse, Address, Class, HeapId, Message, ObjectHeader, Padding, ReferenceKind, to_usize,
};

use super::marks::Marks;
use super::memo::{AttributeMemo, Key};
use crate::attribute::convert;
use crate::conversion::Conversion;
use crate::file::{Context, is_local};
use crate::text;

/// How the `NAME` of a scale starts that only stands for its dimension.
const NO_VARIABLE: &[u8] = b"This is a netCDF dimension but not a netCDF variable";

/// The attributes of one object.
#[derive(Default)]
pub(super) struct Sorted {
    pub(super) shown: Attributes,
    pub(super) marks: Marks,
    /// Each that cannot be read, by name.
    pub(super) unreadable: Vec<(String, Error)>,
}

pub(super) async fn read<'a>(
    context: &Context<'a>,
    header: &ObjectHeader<'a>,
    memo: Option<&AttributeMemo>,
) -> Result<Sorted> {
    let messages = header.attributes(&context.reader).await?;
    let (mut own, mut lists) = (Vec::with_capacity(messages.len()), Vec::new());
    for message in &messages {
        match parse::Attribute::name(&context.reader, message)? {
            b"REFERENCE_LIST" | b"_ARRAY_DIMENSIONS" => {}
            b"DIMENSION_LIST" => lists.push(message),
            name => own.push((name, message)),
        }
    }
    let memo = memo.map(|it| (it, Key::of(context.reader.widths(), own.iter().map(|it| it.1))));
    let mut sorted = match memo.as_ref().and_then(|(memo, key)| memo.recall(key)) {
        Some((shown, marks)) => Sorted { shown, marks, unreadable: Vec::new() },
        None => {
            let (sorted, stands_alone) = Box::pin(decode(context, &own)).await?;
            if let Some((memo, key)) = memo.filter(|_| stands_alone) {
                memo.keep(key, &sorted.shown, &sorted.marks);
            }
            sorted
        }
    };
    for list in lists {
        match attached_scales(context, list).await {
            Ok(scales) => sorted.marks.scales = scales,
            Err(error) if is_local(&error) => {
                sorted.unreadable.push(("DIMENSION_LIST".into(), error));
            }
            Err(error) => return Err(error),
        }
    }
    Ok(sorted)
}

/// The attributes in the named `messages`, and whether those bytes alone decide them.
async fn decode(
    context: &Context<'_>,
    messages: &[(&[u8], &Message<'_>)],
) -> Result<(Sorted, bool)> {
    let (mut shown, mut sorted) = (Vec::with_capacity(messages.len()), Sorted::default());
    let mut stands_alone = true;
    for (name, message) in messages {
        match take(context, name, message, &mut sorted.marks, &mut stands_alone).await {
            Ok(attribute) => shown.extend(attribute),
            Err(error) if is_local(&error) => sorted.unreadable.push((text(name), error)),
            Err(error) => return Err(error),
        }
    }
    stands_alone &= sorted.unreadable.is_empty();
    Ok((Sorted { shown: shown.into_iter().collect(), ..sorted }, stands_alone))
}

/// Whether decoding `stored` reads nothing else of its file, and says nothing about that file.
fn is_self_contained(stored: &parse::Attribute<'_>) -> bool {
    let is_plain =
        |(dtype, conversion): (DataType, Conversion)| !dtype.uses_heap() && !conversion.rounds();
    !stored.has_shared_parts && Conversion::plan(&stored.datatype).is_ok_and(is_plain)
}

/// The attribute in `message`, unless it is hidden and only adds to `marks`.
async fn take(
    context: &Context<'_>,
    name: &[u8],
    message: &Message<'_>,
    marks: &mut Marks,
    stands_alone: &mut bool,
) -> Result<Option<Attribute>> {
    if let b"_NCProperties" | b"_nc3_strict" = name {
        marks.by_netcdf = true;
        return Ok(None);
    }
    let mut stored = parse::Attribute::read(&context.reader, message).await?;
    *stands_alone = *stands_alone && is_self_contained(&stored);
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
    message: &Message<'_>,
) -> Result<Vec<Option<Address>>> {
    let list = parse::Attribute::read(&context.reader, message).await?;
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
