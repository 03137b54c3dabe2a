//! FlexBuffers, which a repository's settings are stored in, as JSON values.
//!
//! The crate of that name panics on malformed bytes, and a repository may be anybody's.

use hdfref_core::{Budget, Error, Limits, Result};
use serde_json::Value;

const NULL: u8 = 0;
const INT: u8 = 1;
const UINT: u8 = 2;
const FLOAT: u8 = 3;
const KEY: u8 = 4;
const STRING: u8 = 5;
const MAP: u8 = 9;
const VECTOR: u8 = 10;
/// Vectors whose items all have one of the types from `INT` to `STRING`.
const TYPED_VECTORS: std::ops::RangeInclusive<u8> = 11..=15;
/// The same for two, three and four numbers, with no length stored.
const FIXED_VECTORS: std::ops::RangeInclusive<u8> = 16..=24;
const BOOL: u8 = 26;
const BOOL_VECTOR: u8 = 36;
const MOST_DEPTH: usize = 32;

struct Reader<'a> {
    buffer: &'a [u8],
    budget: Budget,
}

/// Where a value or the offset to it lies, in how many bytes, and its type and inner width.
#[derive(Clone, Copy)]
struct Slot {
    at: usize,
    width: usize,
    tag: u8,
}

pub(crate) fn decode(buffer: &[u8], limits: &Limits) -> Result<Value> {
    let reader = Reader { buffer, budget: Budget::new(0, limits) };
    let root = || {
        let (rest, [tag, width]) = buffer.split_last_chunk()?;
        let width = usize::from(*width);
        reader.value(Slot { at: rest.len().checked_sub(width)?, width, tag: *tag }, 0)
    };
    root().ok_or_else(|| Error::corrupt("the repository's settings are malformed"))
}

impl Reader<'_> {
    fn number(&self, at: usize, width: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        bytes.get_mut(..width)?.copy_from_slice(self.buffer.get(at..)?.get(..width)?);
        Some(u64::from_le_bytes(bytes))
    }

    /// The size that is stored so many `widths` before `at`.
    fn before(&self, at: usize, widths: usize, width: usize) -> Option<usize> {
        self.number(at.checked_sub(widths.checked_mul(width)?)?, width)?.try_into().ok()
    }

    fn text(&self, bytes: &[u8]) -> Option<Value> {
        self.budget.charge(bytes.len() as u64).ok()?;
        str::from_utf8(bytes).ok().map(Value::from)
    }

    fn value(&self, Slot { at, width, tag }: Slot, depth: usize) -> Option<Value> {
        self.budget.charge(size_of::<Value>() as u64).ok().filter(|()| depth < MOST_DEPTH)?;
        let (number, kind, inner) = (self.number(at, width)?, tag >> 2, 1usize << (tag & 3));
        let start = || at.checked_sub(number.try_into().ok()?);
        let length = || self.before(start()?, 1, inner);
        let items = |count, kind| self.items(start()?, count, inner, kind, depth);
        Some(match kind {
            NULL => Value::Null,
            BOOL => (number != 0).into(),
            UINT => number.into(),
            INT => {
                let unused = u32::try_from(64usize.checked_sub(width.checked_mul(8)?)?).ok()?;
                number.checked_shl(unused)?.cast_signed().checked_shr(unused)?.into()
            }
            FLOAT if width == 8 => f64::from_bits(number).into(),
            FLOAT => f32::from_bits(number.try_into().ok()?).into(),
            KEY => self.text(self.buffer.get(start()?..)?.split(|byte| *byte == 0).next()?)?,
            STRING => self.text(self.buffer.get(start()?..)?.get(..length()?)?)?,
            VECTOR => items(length()?, None)?.into(),
            BOOL_VECTOR => items(length()?, Some(BOOL))?.into(),
            _ if TYPED_VECTORS.contains(&kind) => {
                items(length()?, Some(kind.checked_sub(VECTOR)?.min(KEY)))?.into()
            }
            _ if FIXED_VECTORS.contains(&kind) => {
                let rank = kind.checked_sub(*FIXED_VECTORS.start())?;
                items(usize::from(rank / 3).checked_add(2)?, INT.checked_add(rank % 3))?.into()
            }
            MAP => {
                let pointer = start()?.checked_sub(inner.checked_mul(3)?)?;
                let keys = pointer.checked_sub(self.before(start()?, 3, inner)?)?;
                let key_width = self.before(start()?, 2, inner)?;
                let keys = self.items(keys, length()?, key_width, Some(KEY), depth)?;
                let keys = keys.iter().filter_map(Value::as_str).map(String::from);
                Value::Object(keys.zip(items(length()?, None)?).collect())
            }
            _ => return None,
        })
    }

    /// The items of a vector. Unless they are of one `kind`, their tags follow them.
    fn items(
        &self,
        start: usize,
        count: usize,
        width: usize,
        kind: Option<u8>,
        depth: usize,
    ) -> Option<Vec<Value>> {
        let place = |item: usize| start.checked_add(item.checked_mul(width)?);
        let tags = self.buffer.get(place(count)?..)?;
        let item = |item: usize| {
            let tag = kind.map(|kind| kind << 2).or_else(|| tags.get(item).copied())?;
            self.value(Slot { at: place(item)?, width, tag }, depth.checked_add(1)?)
        };
        (0..count).map(item).collect()
    }
}

/// A value that is ready for its slot: its type, and its bits or else where it starts.
type Written = (u8, Result<u64, usize>);

/// `value`, with every number and offset 8 bytes wide.
pub(crate) fn encode(value: &Value) -> Vec<u8> {
    let mut out = Vec::new();
    let root = write(&mut out, value);
    slots(&mut out, &[], &[root]);
    out.push(8);
    out
}

fn write(out: &mut Vec<u8>, value: &Value) -> Written {
    let length = |length: usize| (UINT, Ok(length as u64));
    match value {
        Value::Null => (NULL, Ok(0)),
        Value::Bool(value) => (BOOL, Ok((*value).into())),
        Value::Number(number) => match (number.as_u64(), number.as_i64()) {
            (Some(number), _) => (UINT, Ok(number)),
            (_, Some(number)) => (INT, Ok(number.cast_unsigned())),
            _ => (FLOAT, Ok(number.as_f64().unwrap_or(0.0).to_bits())),
        },
        Value::String(text) => {
            let start = slots(out, &[length(text.len())], &[]);
            out.extend(text.bytes().chain([0]));
            (STRING, Err(start))
        }
        Value::Array(items) => {
            let items = Vec::from_iter(items.iter().map(|item| write(out, item)));
            (VECTOR, Err(slots(out, &[length(items.len())], &items)))
        }
        Value::Object(members) => {
            let mut members = Vec::from_iter(members);
            members.sort_by_key(|(key, _)| *key);
            let (mut keys, mut values) = (Vec::new(), Vec::new());
            for (key, value) in members {
                keys.push((KEY, Err(out.len())));
                out.extend(key.bytes().chain([0]));
                values.push(write(out, value));
            }
            let keys = (KEY, Err(slots(out, &[length(keys.len())], &keys)));
            (MAP, Err(slots(out, &[keys, length(8), length(values.len())], &values)))
        }
    }
}

/// Appends the slots of a `head` and of `items`, then the items' tags. Gives where the items start.
fn slots(out: &mut Vec<u8>, head: &[Written], items: &[Written]) -> usize {
    out.resize(out.len().next_multiple_of(8), 0);
    let start = out.len().saturating_add(head.len().saturating_mul(8));
    for (_, content) in head.iter().chain(items) {
        let bits = content.unwrap_or_else(|target| out.len().saturating_sub(target) as u64);
        out.extend(bits.to_le_bytes());
    }
    out.extend(items.iter().map(|(kind, _)| kind << 2 | 3));
    start
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_come_back_and_damage_is_an_error() {
        let value = json!({"b": [1, -2, 0.5, null, true, "é", []], "a": {"": {}}});
        let (bytes, limits) = (encode(&value), Limits::default());
        assert_eq!(decode(&bytes, &limits).unwrap(), value);
        assert!(decode(&bytes[..1], &limits).is_err());
        // A vector that holds itself.
        assert!(decode(&[1, 0, VECTOR << 2, 2, VECTOR << 2, 1], &limits).is_err());
    }
}
