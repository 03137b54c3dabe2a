//! The front of the file: the superblock, every object header, and the heap that they point into.

use hdfref_core::{Locate, Result};
use hdfref_model::{Attribute, ByteOrder, DataType, Number, Values, grid};

use crate::hdf5::global_heap::GlobalHeap;
use crate::hdf5::header::{self, Named};
use crate::hdf5::message::{self, Message};
use crate::hdf5::{Image, UNDEFINED, datatype};
use crate::schema::{Dimension, Schema, Variable};

const PROVENANCE: &str = concat!("version=2,hdfref=", env!("CARGO_PKG_VERSION"));
const NO_VARIABLE: &str = "This is a netCDF dimension but not a netCDF variable.";

/// Where things lie that are pointed at before they are written.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Addresses {
    scales: Vec<u64>,
    variables: Vec<u64>,
    heap: u64,
}

/// A front whose size is settled, while the data is not yet written.
pub(crate) struct Front<'a> {
    schema: &'a Schema<'a>,
    addresses: Addresses,
    pub(crate) size: u64,
}

impl<'a> Front<'a> {
    /// Writes it once with no addresses, to learn them.
    pub(crate) fn measure(schema: &'a Schema<'a>) -> Result<Self> {
        let variables = vec![UNDEFINED; schema.variables.len()];
        let unknown =
            Addresses { scales: vec![UNDEFINED; schema.dimensions.len()], variables, heap: 0 };
        let (bytes, addresses) = Writer::new(schema, &unknown).write(&unknown.variables, 0)?;
        Ok(Self { schema, addresses, size: bytes.len() as u64 })
    }

    /// Its bytes, given the address of each variable's data or chunk index.
    pub(crate) fn encode(&self, data: &[u64], file_size: u64) -> Result<Vec<u8>> {
        let (bytes, addresses) =
            Writer::new(self.schema, &self.addresses).write(data, file_size)?;
        debug_assert_eq!((bytes.len() as u64, &addresses), (self.size, &self.addresses));
        Ok(bytes)
    }
}

struct Writer<'a> {
    schema: &'a Schema<'a>,
    known: &'a Addresses,
    image: Image,
    heap: GlobalHeap,
    /// For each dimension, the elements of its `REFERENCE_LIST`.
    users: Vec<Vec<u8>>,
}

impl<'a> Writer<'a> {
    fn new(schema: &'a Schema<'a>, known: &'a Addresses) -> Self {
        let mut users = vec![Vec::new(); schema.dimensions.len()];
        // HDF5 attaches no scale to a scale: `_Netcdf4Coordinates` alone names its other axes.
        let attached = schema.variables.iter().zip(&known.variables).filter(|(it, _)| !it.is_scale);
        for (variable, address) in attached {
            for (axis, dimension) in (0u64..).zip(&variable.dimensions) {
                users[*dimension]
                    .extend([address.to_le_bytes(), axis.to_le_bytes()].as_flattened());
            }
        }
        Self { schema, known, image: Image::new(), heap: GlobalHeap::at(known.heap), users }
    }

    /// Members are linked in the order that NetCDF has to meet them: types come first.
    fn write(mut self, data: &[u64], file_size: u64) -> Result<(Vec<u8>, Addresses)> {
        let schema = self.schema;
        let mut members = vec![Vec::new(); schema.groups.len()];
        let mut found = self.known.clone();
        // NetCDF matches a variable to its named type by comparing the two.
        for named in &schema.types {
            let messages = vec![Message::datatype(&datatype::encode(&named.dtype))];
            let address = header::object(&mut self.image, messages, Vec::new())?;
            members[named.group].push((named.name.clone(), address));
        }
        for (id, dimension) in
            schema.dimensions.iter().enumerate().filter(|(_, it)| it.variable.is_none())
        {
            found.scales[id] = self.bare_dimension(id, dimension)?;
            members[dimension.group].push((dimension.name.clone(), found.scales[id]));
        }
        for (index, (variable, data)) in schema.variables.iter().zip(data).enumerate() {
            let path = schema.path_of(variable);
            let address = self.variable(variable, *data).in_object(&path)?;
            found.variables[index] = address;
            if variable.is_scale {
                found.scales[variable.dimensions[0]] = address;
            }
            members[variable.group].push((variable.link.clone(), address));
        }
        let root = self.groups(members)?;
        found.heap = self.image.push(&self.heap.finish());
        Ok((self.image.finish(root, file_size), found))
    }

    /// Writes each group after those below it, and gives the root.
    fn groups(&mut self, mut members: Vec<Vec<(String, u64)>>) -> Result<u64> {
        let mut subgroups = vec![Vec::new(); members.len()];
        let mut address = UNDEFINED;
        for (index, group) in self.schema.groups.iter().enumerate().rev() {
            let mut links = std::mem::take(&mut members[index]);
            links.extend(subgroups[index].drain(..).rev());
            let mut attributes =
                self.attributes(&group.attributes).in_object(&group.source.path)?;
            attributes.extend(group.parent.is_none().then(|| text("_NCProperties", PROVENANCE)));
            address =
                header::group(&mut self.image, links, attributes).in_object(&group.source.path)?;
            if let Some(parent) = group.parent {
                subgroups[parent].push((group.name.to_owned(), address));
            }
        }
        Ok(address)
    }

    /// The dataset without values that stands for a dimension without a variable.
    fn bare_dimension(&mut self, id: usize, dimension: &Dimension) -> Result<u64> {
        let Dimension { length, is_unlimited, .. } = *dimension;
        let number = Number::F32.with_order(ByteOrder::Big);
        let messages = vec![
            Message::dataspace(&[length], &[if is_unlimited { UNDEFINED } else { length }]),
            Message::datatype(&datatype::encode(&number.into())),
            Message::fill(None, is_unlimited),
            match is_unlimited {
                true => Message::chunked(UNDEFINED, &[1], number.size()),
                false => {
                    Message::contiguous(UNDEFINED, grid::byte_count(&[length], number.size())?)
                }
            },
        ];
        let attributes = self.scale_attributes(id, &format!("{NO_VARIABLE}{length:10}"));
        header::object(&mut self.image, messages, attributes)
    }

    fn variable(&mut self, variable: &Variable<'_>, data: u64) -> Result<u64> {
        let Variable { array, storage, .. } = variable;
        let chunking = &storage.chunking;
        let fill = storage.has_fill.then(|| self.heap.store(&chunking.fill)).transpose()?;
        let mut messages = vec![
            Message::dataspace(&array.shape, &self.maximum_shape(variable)),
            Message::datatype(&datatype::encode(&chunking.dtype)),
            Message::fill(fill.as_deref(), !storage.is_contiguous),
            match storage.index() {
                Some(index) => Message::chunked(data, &index.chunk_shape, index.element_size),
                None => Message::contiguous(
                    data,
                    grid::byte_count(&array.shape, chunking.dtype.size())?,
                ),
            },
        ];
        messages
            .extend((!chunking.filters.is_empty()).then(|| Message::pipeline(&chunking.filters)));
        let mut attributes = self.axis_attributes(variable)?;
        attributes.extend(self.attributes(&variable.attributes)?);
        header::object(&mut self.image, messages, attributes)
    }

    /// libhdf5 wants room for a whole chunk along every axis.
    fn maximum_shape(&self, Variable { dimensions, storage, .. }: &Variable<'_>) -> Vec<u64> {
        let maximum = |(id, chunk): (&usize, u64)| match &self.schema.dimensions[*id] {
            Dimension { is_unlimited: true, .. } => UNDEFINED,
            Dimension { length, .. } if storage.is_contiguous => *length,
            Dimension { length, .. } => chunk.max(*length),
        };
        dimensions.iter().zip(storage.chunking.grid.cell_shape()).map(maximum).collect()
    }

    /// The attributes that tie a variable to its dimensions.
    fn axis_attributes(&mut self, variable: &Variable<'_>) -> Result<Vec<Named>> {
        let Some(first) = variable.dimensions.first() else { return Ok(Vec::new()) };
        let rank = [variable.dimensions.len() as u64];
        let mut attributes = vec![ids("_Netcdf4Coordinates", &rank, &variable.dimensions)];
        if variable.is_scale {
            attributes.extend(self.scale_attributes(*first, &variable.link));
        } else {
            let mut list = Vec::new();
            for dimension in &variable.dimensions {
                list.extend(self.heap.insert(1, &self.known.scales[*dimension].to_le_bytes())?);
            }
            attributes.push(message::attribute(
                "DIMENSION_LIST",
                &datatype::scale_list(),
                &rank,
                &list,
            ));
        }
        Ok(attributes)
    }

    fn scale_attributes(&self, id: usize, name: &str) -> Vec<Named> {
        let mut attributes = vec![
            text("CLASS", "DIMENSION_SCALE\0"),
            text("NAME", &format!("{name}\0")),
            ids("_Netcdf4Dimid", &[], &[id]),
        ];
        let users = &self.users[id];
        if !users.is_empty() {
            let shape = [(users.len() / datatype::SCALE_USER_SIZE) as u64];
            attributes.push(message::attribute(
                "REFERENCE_LIST",
                &datatype::scale_user(),
                &shape,
                users,
            ));
        }
        attributes
    }

    fn attributes(&mut self, attributes: &[Attribute]) -> Result<Vec<Named>> {
        let encode = |Attribute { name, values }: &Attribute| {
            let data = self.heap.store(values)?;
            Ok(message::attribute(name, &datatype::encode(&values.dtype), &values.shape, &data))
        };
        attributes.iter().map(encode).collect()
    }
}

fn text(name: &str, text: &str) -> Named {
    let Values { dtype, bytes, .. } = Values::text(text);
    message::attribute(name, &datatype::encode(&dtype), &[], &bytes)
}

fn ids(name: &str, shape: &[u64], ids: &[usize]) -> Named {
    let bytes: Vec<u8> = ids.iter().flat_map(|id| id.to_le_bytes().into_iter().take(4)).collect();
    message::attribute(name, &datatype::encode(&DataType::Number(Number::I32)), shape, &bytes)
}
