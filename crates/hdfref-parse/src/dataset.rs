//! The messages that make up a dataset, checked against each other.
//!
//! HDF5 format specification, IV.A.2.b, d, e, f, h, i and l.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, Locate, Result};

use crate::address::product;
use crate::header::ObjectHeader;
use crate::message::{DataLayout, Dataspace, Datatype, ExternalSegment, FillValue, MessageKind};
use crate::pipeline::Filter;
use crate::reader::Reader;

/// All that a header says about its dataset's elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DatasetHeader {
    /// Their type.
    pub datatype: Datatype,
    /// Their shape.
    pub dataspace: Dataspace,
    /// How they are stored.
    pub layout: DataLayout,
    /// What chunks went through, in the order of writing.
    pub filters: Vec<Filter>,
    /// What unwritten elements hold.
    pub fill: FillValue,
    /// The files that hold a contiguous dataset, if this one does not.
    pub external: Vec<ExternalSegment>,
}

impl DatasetHeader {
    /// Gathers the messages of `header`.
    pub async fn read<'a>(reader: &Reader<'a>, header: &ObjectHeader<'a>) -> Result<Self> {
        let limits = reader.limits;
        let message = header.require(reader, MessageKind::DATATYPE).await?;
        let datatype = message.parse(reader, |input| Datatype::parse(input, limits))?;
        let message = header.require(reader, MessageKind::DATASPACE).await?;
        let dataspace = message.parse(reader, |input| Dataspace::parse(input, limits))?;
        let message = header.require(reader, MessageKind::LAYOUT).await?;
        let layout = message.parse(reader, DataLayout::parse)?;
        let filters = match header.get(reader, MessageKind::PIPELINE).await? {
            Some(message) => message.parse(reader, Filter::parse_pipeline)?,
            None => Vec::new(),
        };
        let fill = if let Some(message) = header.get(reader, MessageKind::FILL_VALUE).await? {
            message.parse(reader, FillValue::parse)?
        } else if let Some(message) = header.get(reader, MessageKind::OLD_FILL_VALUE).await? {
            message.parse(reader, FillValue::parse_old)?
        } else {
            FillValue::default()
        };
        let external = match header.find(MessageKind::EXTERNAL_FILES) {
            Some(message) => Box::pin(ExternalSegment::read_all(reader, message)).await?,
            None => Vec::new(),
        };
        let dataset = Self { datatype, dataspace, layout, filters, fill, external };
        dataset.check(reader).in_structure("object header", header.address.0)?;
        Ok(dataset)
    }

    /// Bytes of all elements, before any filter.
    pub fn size(&self) -> Result<u64> {
        product(&[self.dataspace.count()?, self.datatype.size.into()])
    }

    fn check(&self, reader: &Reader<'_>) -> Result<()> {
        if self
            .fill
            .value
            .as_ref()
            .is_some_and(|value| value.len() as u64 != self.datatype.size.into())
        {
            return Err(Error::corrupt("its fill value is not the size of an element"));
        }
        let stored = match &self.layout {
            DataLayout::Compact(data) => data.len() as u64,
            DataLayout::Contiguous { address: Some(address), size } if self.external.is_empty() => {
                reader.check_within(address.span(self.size()?))?;
                size.unwrap_or(u64::MAX)
            }
            DataLayout::Chunked(chunks) if chunks.shape.len() != self.dataspace.shape.len() => {
                return Err(Error::corrupt("its chunks and its shape differ in rank"));
            }
            _ => return Ok(()),
        };
        match self.size()? {
            needed if needed > stored => Err(Error::corrupt(format!(
                "it stores {stored} bytes, but its elements need {needed}"
            ))),
            _ => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{at_once, with_object};
    use alloc::string::ToString;

    /// A contiguous dataset of 3 bytes at byte 8, which says that it stores `size`.
    fn read(size: u8, fill: &[u8]) -> Result<DatasetHeader> {
        let messages: [(u8, &[u8]); 4] = [
            (0x01, &[2, 1, 0, 1, 3, 0]),
            (0x03, &[0x10, 0, 0, 0, 1, 0, 0, 0, 0, 0, 8, 0]),
            (0x08, &[3, 1, 8, 0, size, 0]),
            (0x04, fill),
        ];
        with_object(&messages, |reader, header| at_once(DatasetHeader::read(reader, header)))
    }

    #[test]
    fn its_messages_must_agree() {
        let dataset = read(3, &[1, 0, 0, 0, 9]).unwrap();
        assert_eq!((dataset.size().unwrap(), dataset.fill.value), (3, Some([9].into())));
        assert!(read(2, &[1, 0, 0, 0, 9]).unwrap_err().to_string().contains("need 3"));
        assert!(read(3, &[2, 0, 0, 0, 9, 9]).unwrap_err().to_string().contains("fill value"));
    }
}
