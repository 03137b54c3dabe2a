//! Object headers, which keep their links and attributes in creation order, as NetCDF needs.

use hdfref_core::Result;

use super::dense;
pub(crate) use super::dense::Named;
use super::message::{Kind, LARGEST_MESSAGE, Message};
use super::{Fields, Image, UNDEFINED};

/// An object with more links or attributes keeps them in dense storage.
const MOST_COMPACT: usize = 64;
const FEWEST_DENSE: u64 = 6;
/// A size of 4 bytes, attribute order tracked and indexed, and the two limits above.
const HEADER_FLAGS: u64 = 0x1e;
const TRACKED_AND_INDEXED: u64 = 0x03;
const HAS_LIMITS: u64 = 0x01;

/// Writes a dataset or a named type, and gives its address.
pub(crate) fn object(
    image: &mut Image,
    mut messages: Vec<Message>,
    attributes: Vec<Named>,
) -> Result<u64> {
    let is_dense = attributes.len() > MOST_COMPACT
        || attributes.iter().any(|attribute| attribute.message.len() > LARGEST_MESSAGE);
    let storage = if is_dense { dense::attributes(image, &attributes)? } else { [UNDEFINED; 3] };
    let info = Fields::new(&[0]).u8(TRACKED_AND_INDEXED).u16(attributes.len() as u64);
    messages.push(Message::new(Kind::AttributeInfo, info.each(storage, Fields::u64)));
    let compact = (0..).zip(attributes).filter(|_| !is_dense);
    messages.extend(compact.map(|(order, attribute)| Message {
        order,
        ..Message::new(Kind::Attribute, Fields(attribute.message))
    }));

    let body = Fields::default().each(messages, Message::append_to).finish();
    let header = Fields::new(b"OHDR\x02")
        .u8(HEADER_FLAGS)
        .each([MOST_COMPACT as u64, FEWEST_DENSE], Fields::u16)
        .u32(body.len() as u64)
        .bytes(&body);
    Ok(image.push(&header.checksum().finish()))
}

/// Writes a group of the named `members`, and gives its address.
pub(crate) fn group(
    image: &mut Image,
    members: Vec<(String, u64)>,
    attributes: Vec<Named>,
) -> Result<u64> {
    let links: Vec<Named> = (0..).zip(members).map(link).collect();
    let is_dense = links.len() > MOST_COMPACT;
    let storage = if is_dense { dense::links(image, &links)? } else { [UNDEFINED; 3] };
    let info = Fields::new(&[0]).u8(TRACKED_AND_INDEXED).u64(links.len() as u64);
    let limits = Fields::new(&[0]).u8(HAS_LIMITS).u16(MOST_COMPACT as u64).u16(FEWEST_DENSE);
    let mut messages = vec![
        Message::new(Kind::LinkInfo, info.each(storage, Fields::u64)),
        Message::new(Kind::GroupInfo, limits),
    ];
    let compact = links.into_iter().filter(|_| !is_dense);
    messages.extend(compact.map(|link| Message::new(Kind::Link, Fields(link.message))));
    object(image, messages, attributes)
}

/// A hard link. libhdf5 works out its size again when it moves one, so each field is as short as
/// it would make it.
fn link((order, (name, address)): (u64, (String, u64))) -> Named {
    const HAS_ORDER: u64 = 0x04;
    const HAS_CHARACTER_SET: u64 = 0x10;
    let (is_long, is_utf8) = (name.len() > 255, !name.is_ascii());
    let message = Fields::new(&[1])
        .u8(u64::from(is_long) | HAS_ORDER | if is_utf8 { HAS_CHARACTER_SET } else { 0 })
        .u64(order)
        .uint(1, is_utf8.into())
        .uint(name.len() as u64, if is_long { 2 } else { 1 })
        .bytes(name.as_bytes())
        .u64(address);
    Named { name, message: message.finish() }
}
