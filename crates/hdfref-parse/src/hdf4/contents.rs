//! Sorts a file's elements into the objects that its users wrote and those that only serve them.
//!
//! HDF4 specification, "Vsets" and "Tag Specifications".

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, ErrorKind, Limits, Result, Supply, try_join, try_join_all};
use nom::number::complete::be_u16;

use super::descriptor::{Directory, Id, tag};
use super::objects::{Attribute, Group, Member, Sds, Table};
use super::old_style::DataGroup;
use super::read_ahead::ReadAhead;
use super::reader::Hdf4Reader;
use super::scientific::{self, ARRAY, FILE};
use super::sets::{ATTRIBUTE, CHUNK_TABLE, Sets, references};
use super::vset::{Vdata, Vgroup};
use crate::field::until_nul;
use crate::input::Input;

const IMAGE: &[u8] = b"RI0.0";
/// The classes of the Vgroups and Vdatas that the library writes for itself.
const OWN_GROUPS: [&[u8]; 6] =
    [FILE, ARRAY, scientific::FIXED, scientific::UNLIMITED, b"RIG0.0", IMAGE];
const OWN_TABLES: [&[u8]; 7] = [
    ATTRIBUTE,
    CHUNK_TABLE,
    scientific::COUNTED_LENGTH,
    scientific::STATED_LENGTH,
    scientific::DATA_MARK,
    scientific::SCALE_MARK,
    b"RIATTR0.0",
];

/// All of a file's metadata. An array or table that cannot be read hides no other.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// Where its elements lie.
    pub directory: Directory,
    /// The file's attributes and annotations.
    pub attributes: Vec<Attribute>,
    /// Each array, with its name.
    pub arrays: Vec<(Vec<u8>, Result<Sds>)>,
    /// Each table, with its name.
    pub tables: Vec<(Vec<u8>, Result<Table>)>,
    /// The groups.
    pub groups: Vec<Group>,
    /// The names of its raster images, which are not read.
    pub images: Vec<Vec<u8>>,
}

/// The object that each element stands for, where a group lists it.
type Members = BTreeMap<Id, Member>;

impl Contents {
    /// Reads the metadata of an HDF4 file.
    ///
    /// # Errors
    /// If the file is cut short or past a limit, or its descriptors or groups are damaged.
    pub async fn read(supply: &dyn Supply, limits: &Limits) -> Result<Self> {
        let mut ahead = ReadAhead::new(supply);
        let directory = Directory::read(&mut ahead, supply.size(), limits).await?;
        let reader = Hdf4Reader::new(&ahead, &directory, limits);
        let (sets, mut members) = (Sets::read(&reader).await?, Members::new());
        let mut contents = Self { images: images(&sets), ..Self::default() };
        contents.add_arrays(&sets, &mut members).await?;
        contents.add_old_arrays(&sets, &mut members).await?;
        contents.add_tables(&sets, &mut members).await?;
        contents.add_groups(&sets, &mut members).await?;
        contents.add_annotations(&reader, &members).await?;
        reader.budget.charge(0)?;
        Ok(Self { directory, ..contents })
    }

    async fn add_arrays(&mut self, sets: &Sets<'_>, members: &mut Members) -> Result<()> {
        let Some(file) = sets.groups.values().find(|group| group.class == FILE) else {
            return Ok(());
        };
        let mut seen = BTreeSet::new();
        let arrays = sets.groups_in(file).filter(|(at, it)| it.class == ARRAY && seen.insert(*at));
        let arrays = Vec::from_iter(arrays);
        let reads = Vec::from_iter(arrays.iter().map(|(_, it)| alone(scientific::read(sets, it))));
        let (attributes, read) = try_join(sets.attributes(file), try_join_all(reads)).await?;
        self.attributes = attributes;
        for ((at, group), array) in arrays.into_iter().zip(read) {
            let own = [tag::DATA_GROUP, tag::DATA]
                .map(|tag| references(group, tag).last().map(|at| (tag, at)));
            let ids = own.into_iter().flatten().chain([(tag::VGROUP, at)]);
            members.extend(ids.map(|id| (id, Member::Sds(self.arrays.len()))));
            self.arrays.push((group.name.clone(), array));
        }
        Ok(())
    }

    /// Adds the data groups that do not repeat an array, as most do for the sake of old readers.
    async fn add_old_arrays(&mut self, sets: &Sets<'_>, members: &mut Members) -> Result<()> {
        let dimensions = self.arrays.iter().flat_map(|(_, it)| it).flat_map(|it| &it.dimensions);
        let taken = BTreeSet::from_iter(dimensions.map(|it| it.name.clone()));
        let mut names =
            (0u64..).map(|at| format!("fakeDim{at}").into_bytes()).filter(|it| !taken.contains(it));
        for tag in [tag::DATA_GROUP, tag::FLOAT_GROUP] {
            for id in sets.reader.directory.references(tag).into_iter().map(|at| (tag, at)) {
                if members.contains_key(&id) {
                    continue;
                }
                let group = sets.reader.parse(id, "data group", DataGroup::parse).await?;
                let data = group.find(tag::DATA);
                if let Some(known) = data.and_then(|data| members.get(&data)).copied() {
                    members.insert(id, known);
                    continue;
                }
                let array = alone(group.read(sets)).await?.map(|(mut array, scales)| {
                    for (axis, scale) in array.dimensions.iter_mut().zip(scales) {
                        axis.name = names.next().unwrap_or_default();
                        let scale = scale.map(|it| Sds { dimensions: [axis.clone()].into(), ..it });
                        self.arrays.extend(scale.map(|scale| (axis.name.clone(), Ok(scale))));
                    }
                    array
                });
                members.extend(
                    data.into_iter().chain([id]).map(|id| (id, Member::Sds(self.arrays.len()))),
                );
                self.arrays.push((format!("Data-Set-{}", id.1).into(), array));
            }
        }
        Ok(())
    }

    async fn add_tables(&mut self, sets: &Sets<'_>, members: &mut Members) -> Result<()> {
        let is_own = |it: &Vdata| OWN_TABLES.iter().any(|own| it.class.starts_with(own));
        let tables = Vec::from_iter(
            sets.tables.iter().filter(|(_, it)| !is_own(it) && !it.columns.is_empty()),
        );
        let reads = Vec::from_iter(tables.iter().map(|(at, it)| alone(table(sets, **at, it))));
        for ((at, header), table) in tables.iter().zip(try_join_all(reads).await?) {
            members.insert((tag::VDATA, **at), Member::Table(self.tables.len()));
            self.tables.push((header.name.clone(), table));
        }
        Ok(())
    }

    async fn add_groups(&mut self, sets: &Sets<'_>, members: &mut Members) -> Result<()> {
        let groups = Vec::from_iter(
            sets.groups.iter().filter(|(_, it)| !OWN_GROUPS.contains(&&it.class[..])),
        );
        let numbered = groups.iter().enumerate();
        members
            .extend(numbered.map(|(number, (at, _))| ((tag::VGROUP, **at), Member::Group(number))));
        let reads = Vec::from_iter(groups.iter().map(|(_, group)| sets.attributes(group)));
        for ((_, group), attributes) in groups.iter().zip(try_join_all(reads).await?) {
            let Vgroup { name, class, members: ids, .. } = (*group).clone();
            let mut seen = BTreeSet::new();
            let listed = ids.iter().filter_map(|id| members.get(id).copied());
            let members = listed.filter(|member| seen.insert(*member)).collect();
            self.groups.push(Group { name, class, attributes, members });
        }
        Ok(())
    }

    /// Makes attributes of labels and descriptions. Those of an object start with its id.
    async fn add_annotations(&mut self, reader: &Hdf4Reader<'_>, members: &Members) -> Result<()> {
        for (tag, name) in [
            (tag::FILE_LABEL, "file_label"),
            (tag::FILE_DESCRIPTION, "file_description"),
            (tag::LABEL, "anno_label"),
            (tag::DESCRIPTION, "remarks"),
        ] {
            let references = reader.directory.references(tag);
            let reads = Vec::from_iter(references.into_iter().map(|at| reader.bytes((tag, at))));
            let mut counts = BTreeMap::new();
            for bytes in try_join_all(reads).await? {
                let mut input = Input::plain(&bytes);
                let of_object = [tag::LABEL, tag::DESCRIPTION].contains(&tag);
                let owner = of_object.then(|| input.parse((be_u16, be_u16))).transpose()?;
                let owner = owner.and_then(|id| members.get(&id)).copied();
                let count: &mut u64 = counts.entry(owner).or_default();
                *count = count.saturating_add(1);
                let attribute =
                    Attribute::text(&format!("{name}-{count}"), until_nul(input.rest()));
                self.attributes_of(owner).push(attribute);
            }
        }
        Ok(())
    }

    /// The attributes of `owner`, or the file's if that is no object that can be read.
    fn attributes_of(&mut self, owner: Option<Member>) -> &mut Vec<Attribute> {
        let own = owner.and_then(|owner| match owner {
            Member::Sds(at) => Some(&mut self.arrays.get_mut(at)?.1.as_mut().ok()?.attributes),
            Member::Table(at) => Some(&mut self.tables.get_mut(at)?.1.as_mut().ok()?.attributes),
            Member::Group(at) => Some(&mut self.groups.get_mut(at)?.attributes),
        });
        own.unwrap_or(&mut self.attributes)
    }
}

/// The outcome of reading one object. The outer failure concerns the whole file.
async fn alone<T>(read: impl Future<Output = Result<T>>) -> Result<Result<T>> {
    let is_its_own =
        |error: &Error| matches!(error.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported);
    match read.await {
        Err(error) if !is_its_own(&error) => Err(error),
        outcome => Ok(outcome),
    }
}

async fn table(sets: &Sets<'_>, reference: u16, header: &Vdata) -> Result<Table> {
    let Vdata { records, record_size, is_by_column, columns, attributes: listed, .. } =
        header.clone();
    let reads = Vec::from_iter(listed.iter().map(|(_, at)| sets.attribute(*at)));
    let (data, mut attributes) =
        try_join(sets.data(tag::RECORDS, Some(reference)), try_join_all(reads)).await?;
    for (attribute, (column, _)) in attributes.iter_mut().zip(listed) {
        if let Some(column) = column.and_then(|at| columns.get(at)).filter(|_| columns.len() > 1) {
            sets.reader.budget.charge(column.name.len() as u64)?;
            attribute.name = [&column.name[..], b".", &attribute.name].concat();
        }
    }
    Ok(Table { records, record_size, is_by_column, columns, attributes, data })
}

fn images(sets: &Sets<'_>) -> Vec<Vec<u8>> {
    let named = sets.groups.values().filter(|group| group.class == IMAGE);
    let mut names = Vec::from_iter(named.map(|group| group.name.clone()));
    // An image has a raster group too, and an 8-bit one may have a third name.
    let counts =
        [tag::RASTER_GROUP, tag::RASTER_8].map(|tag| sets.reader.directory.references(tag).len());
    let unnamed = names.len()..counts.into_iter().max().unwrap_or_default();
    names.extend(unnamed.map(|number| format!("Raster Image #{number}").into()));
    names
}
