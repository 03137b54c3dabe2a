//! NetCDF's types: which exist, and the names that it needs for all but the atomic ones.

use hdfref_core::{Error, Result};
use hdfref_model::{ByteOrder, DataType, Number};

use super::names::check_name;
use super::objects::{NamedType, Schema};
use crate::hdf5::message::LARGEST_MESSAGE;
use crate::hdf5::{MOST_AXES, datatype};

/// The type that a variable of `dtype` is written as.
pub(super) fn of_variable(dtype: &DataType) -> Result<DataType> {
    match dtype {
        DataType::FixedString(2..) => Ok(DataType::String),
        _ => of_attribute(dtype),
    }
}

/// The type that an attribute of `dtype` is written as.
pub(super) fn of_attribute(dtype: &DataType) -> Result<DataType> {
    match dtype {
        DataType::Number(number) if is_half(*number) => Ok(Number::F32.into()),
        _ => {
            check(dtype)?;
            if datatype::encode(dtype).len() > LARGEST_MESSAGE {
                return Err(Error::unsupported("the description of its type takes over 64 KiB"));
            }
            Ok(if has_big_enum(dtype) {
                dtype.with_order(ByteOrder::Little)
            } else {
                dtype.clone()
            })
        }
    }
}

/// The NetCDF library cannot open a file that has a big-endian enum.
fn has_big_enum(dtype: &DataType) -> bool {
    match dtype {
        DataType::Enum { base, .. } => base.order() == ByteOrder::Big,
        DataType::Compound { fields, .. } => fields.iter().any(|field| has_big_enum(&field.dtype)),
        DataType::Array { item, .. } | DataType::Sequence(item) => has_big_enum(item),
        _ => false,
    }
}

fn is_half(number: Number) -> bool {
    number.is_float() && number.size() == 2
}

fn check(dtype: &DataType) -> Result<()> {
    let exists = match dtype {
        DataType::Number(number) | DataType::Complex(number) => !is_half(*number),
        DataType::Enum { members, .. } => {
            members.iter().try_for_each(|(name, _)| check_name(name))?;
            !members.is_empty()
        }
        DataType::Compound { fields, .. } => {
            fields.iter().try_for_each(|field| check_name(&field.name).and(check(&field.dtype)))?;
            !fields.is_empty()
        }
        DataType::Array { .. } => {
            let (item, shape) = dtype.innermost();
            check(item)?;
            shape.len() < MOST_AXES
        }
        DataType::Sequence(item) => {
            check(item)?;
            !matches!(**item, DataType::Array { .. } | DataType::FixedString(2..))
        }
        DataType::Bool | DataType::FixedString(_) | DataType::String | DataType::Opaque(_) => true,
    };
    if exists && matches!(u32::try_from(dtype.size()), Ok(1..)) {
        return Ok(());
    }
    Err(Error::unsupported(format!("NetCDF has no type for {dtype} here")))
}

impl Schema<'_> {
    /// Sees to it that `group` has a named type for `dtype` in view, unless it is atomic.
    ///
    /// One without a `name` is called after its `user`.
    pub(super) fn require_type(
        &mut self,
        group: usize,
        dtype: &DataType,
        name: Option<&str>,
        user: &str,
    ) {
        match dtype {
            DataType::Number(_) | DataType::FixedString(_) | DataType::String => return,
            DataType::Array { item, .. } => return self.require_type(group, item, None, user),
            DataType::Sequence(item) => {
                self.require_type(group, item, None, &format!("{user}_item"));
            }
            DataType::Compound { fields, .. } => {
                for field in fields {
                    self.require_type(group, &field.dtype, None, &field.name);
                }
            }
            DataType::Bool | DataType::Complex(_) | DataType::Enum { .. } | DataType::Opaque(_) => {
            }
        }
        let fits = |known: &NamedType| {
            known.dtype == *dtype && name.is_none_or(|name| known.is_made_up || known.name == name)
        };
        let index = self.types.iter().position(fits).unwrap_or_else(|| {
            let name = format!("{user}_t");
            let index = self.types.len();
            self.types.push(NamedType { group, name, dtype: dtype.clone(), is_made_up: true });
            index
        });
        let above: Vec<usize> = self.scope(self.types[index].group).collect();
        let shared = self.scope(group).find(|group| above.contains(group)).unwrap_or(0);
        let named = &mut self.types[index];
        named.group = shared;
        if let Some(name) = name {
            (named.name, named.is_made_up) = (name.into(), false);
        }
    }
}
