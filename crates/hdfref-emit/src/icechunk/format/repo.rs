//! The file `repo`: branches, tags, history and settings. It is the only one that ever changes.

use std::collections::{BTreeMap, HashMap, HashSet};

use hdfref_core::{Budget, Error, ErrorKind, Limits, Result};

use super::builder::{Builder, Field, Pointer, narrow};
use super::envelope::{self, Kind};
use super::id::{FIRST_SNAPSHOT, Id, ObjectId};
use super::operations::{Operation, Status};
use super::view::{Table, malformed, required};

/// The branch that every repository has.
pub(crate) const MAIN: &str = "main";
/// The message of the first snapshot.
pub(crate) const FIRST_MESSAGE: &str = "Repository initialized";

const VERSION: u8 = 2;
/// The fields that this code knows, of the file and of a snapshot's entry.
const FIELDS: u16 = 13;
const ENTRY_FIELDS: u16 = 6;
const ONLINE: u8 = 0;
const READ_ONLY: u8 = 1;

/// Names with values that only have to be carried over.
type Metadata = Vec<(String, Vec<u8>)>;

/// What the history says of one snapshot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    parent: Option<ObjectId>,
    /// In microseconds since 1970.
    time: u64,
    message: String,
    metadata: Metadata,
    /// The snapshots before it that have expired, oldest first.
    expired: Vec<ObjectId>,
    is_newer: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Repo {
    pub(crate) tags: BTreeMap<String, ObjectId>,
    pub(crate) branches: BTreeMap<String, ObjectId>,
    pub(crate) snapshots: BTreeMap<ObjectId, Entry>,
    /// A FlexBuffer.
    pub(crate) config: Option<Vec<u8>>,
    deleted_tags: Vec<String>,
    status: Status,
    metadata: Metadata,
    /// The latest first.
    operations: Vec<Operation>,
    /// The backup that holds the operations before those.
    earlier_operations: Option<String>,
    /// Those switched on, and those switched off.
    features: [Option<Vec<u16>>; 2],
    extra: Option<Vec<u8>>,
    is_newer: bool,
}

impl Repo {
    /// A repository that was made at `time`, and has only the first snapshot.
    pub(crate) fn new(time: u64) -> Self {
        let first = Entry { time, message: FIRST_MESSAGE.into(), ..Entry::default() };
        Self {
            branches: [(MAIN.into(), FIRST_SNAPSHOT)].into(),
            snapshots: [(FIRST_SNAPSHOT, first)].into(),
            status: Status { since: time, ..Status::default() },
            operations: vec![Operation::initialised(time)],
            ..Self::default()
        }
    }

    pub(crate) fn decode(file: &[u8], limits: &Limits) -> Result<Self> {
        let content = envelope::open(Kind::Repo, file, limits)?;
        let (repo, budget) = (Table::root(&content)?, &Budget::new(content.len() as u64, limits));
        let ids = repo.list(4, budget, |entry| entry.id(0))?;
        let id_at = |at: u32| ids.get(usize::try_from(at).ok()?).copied();
        let named = |it: Table<'_>| {
            Ok((required(it.text(0, budget))?, id_at(it.u32(1)?).ok_or_else(malformed)?))
        };
        let entry = |entry: Table<'_>| {
            let expired = entry.items::<12>(5)?.unwrap_or_default();
            budget.charge(size_of_val(expired) as u64)?;
            Ok(Entry {
                parent: id_at(entry.u32(1)?),
                time: entry.u64(2)?,
                message: required(entry.text(3, budget))?,
                metadata: decode_metadata(entry, 4, budget)?,
                expired: expired.iter().copied().map(Id).collect(),
                is_newer: entry.has_from(ENTRY_FIELDS),
            })
        };
        let features = |field| {
            let features = repo.items::<2>(field);
            features.map(|it| Some(it?.iter().copied().map(u16::from_le_bytes).collect()))
        };
        Ok(Self {
            tags: repo.list(1, budget, named)?.into_iter().collect(),
            branches: repo.list(2, budget, named)?.into_iter().collect(),
            deleted_tags: repo.texts(3, budget)?,
            snapshots: ids.iter().copied().zip(repo.list(4, budget, entry)?).collect(),
            status: Status::decode(required(repo.table(5))?, budget)?,
            metadata: decode_metadata(repo, 6, budget)?,
            operations: repo.list(7, budget, |entry| Operation::decode(entry, budget))?,
            earlier_operations: repo.text(8, budget)?,
            config: repo.owned(9, budget)?,
            features: [features(10)?, features(11)?],
            extra: repo.owned(12, budget)?,
            is_newer: repo.u8(0)? > VERSION || repo.has_from(FIELDS),
        })
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        use Field::{To, U8, U32, U64, Words};
        let mut builder = Builder::default();
        let places: HashMap<_, _> = self.snapshots.keys().zip((0usize..).map(narrow)).collect();
        // All bits set is the -1 of a snapshot without a parent.
        let place = |id: Option<&ObjectId>| U32(*id.and_then(|id| places.get(id)).unwrap_or(&!0));
        let [tags, branches] = [&self.tags, &self.branches].map(|named| {
            To(builder.list(named, |builder, (name, id)| {
                let name = builder.text(name);
                builder.table(&[To(name), place(Some(id))])
            }))
        });
        let snapshots = builder.list(&self.snapshots, |builder, (id, entry)| {
            let (parent, message) = (place(entry.parent.as_ref()), builder.text(&entry.message));
            let metadata = To(encode_metadata(builder, &entry.metadata));
            let expired = (!entry.expired.is_empty()).then(|| builder.ids(&entry.expired)).into();
            builder.table(&[Words(&id.0), parent, U64(entry.time), To(message), metadata, expired])
        });
        let [on, off] =
            self.features.each_ref().map(|it| it.as_ref().map(|it| builder.shorts(it)).into());
        let fields = [
            U8(VERSION),
            tags,
            branches,
            To(builder.list(&self.deleted_tags, |builder, name| builder.text(name))),
            To(snapshots),
            To(self.status.encode(&mut builder)),
            To(encode_metadata(&mut builder, &self.metadata)),
            To(builder.list(&self.operations, |builder, it| it.encode(builder))),
            self.earlier_operations.as_ref().map(|name| builder.text(name)).into(),
            self.config.as_ref().map(|config| builder.bytes(config)).into(),
            on,
            off,
            self.extra.as_ref().map(|extra| builder.bytes(extra)).into(),
        ];
        envelope::seal(Kind::Repo, &builder.finish(&fields))
    }

    /// Fails if its owner has taken it offline.
    pub(crate) fn check_readable(&self) -> Result<()> {
        if self.status.availability <= READ_ONLY { Ok(()) } else { Err(self.closed("offline")) }
    }

    /// Fails unless it is open for commits, and holds nothing that a commit of ours would lose.
    pub(crate) fn check_writable(&self) -> Result<()> {
        self.check_readable()?;
        if self.status.availability != ONLINE {
            return Err(self.closed("read-only"));
        }
        let is_newer = self.is_newer
            || self.snapshots.values().any(|entry| entry.is_newer)
            || !self.operations.iter().all(Operation::is_understood);
        match is_newer {
            true => {
                Err(Error::unsupported("a newer Icechunk has put things in it that would be lost")
                    .with_remedy("upgrade hdfref"))
            }
            false => Ok(()),
        }
    }

    fn closed(&self, how: &str) -> Error {
        let reason = self.status.reason.as_ref().map(|it| format!(": {it:?}")).unwrap_or_default();
        Error::new(ErrorKind::PermissionDenied, format!("the repository is marked {how}{reason}"))
            .with_remedy("its owner can change that with Icechunk's Repository.set_status")
    }

    /// The snapshots that led to `id`, latest first, with those that have expired or been amended.
    pub(crate) fn lineage(&self, id: ObjectId) -> Vec<ObjectId> {
        let amended: HashMap<_, _> =
            self.operations.iter().filter_map(Operation::amendment).collect();
        let (mut seen, mut ancestors, mut lineage) = (HashSet::new(), HashSet::new(), Vec::new());
        let mut next = Some(id);
        while let Some(id) = next.filter(|id| ancestors.insert(*id)) {
            let entry = self.snapshots.get(&id);
            let expired = entry.iter().flat_map(|entry| entry.expired.iter().rev().copied());
            for id in [id].into_iter().chain(expired) {
                let versions = std::iter::successors(Some(id), |id| amended.get(id).copied());
                lineage.extend(versions.take_while(|id| seen.insert(*id)));
            }
            next = entry.and_then(|entry| entry.parent);
        }
        lineage
    }

    /// The earliest time that a child of `parent` may have. Icechunk wants times to rise.
    pub(crate) fn time_after(&self, parent: ObjectId) -> u64 {
        let latest = self.operations.first().map(|operation| operation.time);
        latest.max(self.snapshots.get(&parent).map(|it| it.time)).unwrap_or(0).saturating_add(1)
    }

    pub(crate) fn add_snapshot(
        &mut self,
        id: ObjectId,
        parent: ObjectId,
        time: u64,
        message: &str,
    ) {
        let entry =
            Entry { parent: Some(parent), time, message: message.into(), ..Entry::default() };
        self.snapshots.insert(id, entry);
    }

    /// Moves or makes `branch`. The file as it was is kept as `backup`, and the new one lists about
    /// `most` operations.
    pub(crate) fn move_branch(
        &mut self,
        (branch, tip): (&str, ObjectId),
        backup: Option<String>,
        most: usize,
    ) {
        let mut time = self.time_after(tip);
        if let Some(latest) = self.operations.first_mut() {
            latest.backup = backup;
        }
        if self.branches.insert(branch.into(), tip).is_none() {
            self.operations.insert(0, Operation::branch_created(branch, time));
            time = time.saturating_add(1);
        }
        self.operations.insert(0, Operation::committed(branch, tip, time));
        let mut beyond = self.operations.iter().enumerate().skip(most.max(1));
        if let Some((at, backup)) = beyond.find_map(|(at, it)| Some((at, it.backup.clone()?))) {
            self.earlier_operations = Some(backup);
            self.operations.truncate(at);
        }
    }
}

fn decode_metadata(table: Table<'_>, field: u16, budget: &Budget) -> Result<Metadata> {
    let item = |it: Table<'_>| Ok((required(it.text(0, budget))?, required(it.owned(1, budget))?));
    table.list(field, budget, item)
}

fn encode_metadata(builder: &mut Builder, metadata: &Metadata) -> Pointer {
    builder.list(metadata, |builder, (name, value)| {
        let fields = [Field::To(builder.text(name)), Field::To(builder.bytes(value))];
        builder.table(&fields)
    })
}
