//! The entries of a repository's log of operations, which each commit has to carry over.

use hdfref_core::{Budget, Result};

use super::builder::{Builder, Field, Pointer};
use super::id::{Id, ObjectId};
use super::view::{Table, required};

const INITIALISED: u8 = 1;
const BRANCH_CREATED: u8 = 7;
const COMMITTED: u8 = 10;
const AMENDED: u8 = 11;

/// Whether a repository may be read and written, since when, and why not.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    pub(crate) availability: u8,
    pub(crate) since: u64,
    pub(crate) reason: Option<String>,
}

impl Status {
    pub(super) fn decode(status: Table<'_>, budget: &Budget) -> Result<Self> {
        let reason = status.text(2, budget)?;
        Ok(Self { availability: status.u8(0)?, since: status.u64(1)?, reason })
    }

    pub(super) fn encode(&self, builder: &mut Builder) -> Pointer {
        let reason = self.reason.as_ref().map(|reason| builder.text(reason)).into();
        builder.table(&[Field::U8(self.availability), Field::U64(self.since), reason])
    }
}

#[derive(Clone, Debug)]
enum Detail {
    Byte(u8),
    Short(u16),
    Name(String),
    Snapshot(ObjectId),
    Status(Option<Status>),
}

#[derive(Clone, Debug)]
pub(super) struct Operation {
    kind: u8,
    /// The fields of its table, unless it is of a kind that is newer than this code.
    details: Option<Vec<Detail>>,
    pub(super) time: u64,
    /// The copy of the repository's file in which it was the latest.
    pub(super) backup: Option<String>,
}

impl Operation {
    fn new(kind: u8, details: Vec<Detail>, time: u64) -> Self {
        Self { kind, details: Some(details), time, backup: None }
    }

    pub(super) fn initialised(time: u64) -> Self {
        Self::new(INITIALISED, Vec::new(), time)
    }

    pub(super) fn branch_created(branch: &str, time: u64) -> Self {
        Self::new(BRANCH_CREATED, vec![Detail::Name(branch.into())], time)
    }

    pub(super) fn committed(branch: &str, snapshot: ObjectId, time: u64) -> Self {
        Self::new(COMMITTED, vec![Detail::Name(branch.into()), Detail::Snapshot(snapshot)], time)
    }

    pub(super) fn is_understood(&self) -> bool {
        self.details.is_some()
    }

    /// The snapshot that an amendment made, and the one that it replaced.
    pub(super) fn amendment(&self) -> Option<(ObjectId, ObjectId)> {
        match (self.kind, self.details.as_deref()?) {
            (AMENDED, [_, Detail::Snapshot(old), Detail::Snapshot(new)]) => Some((*new, *old)),
            _ => None,
        }
    }

    pub(super) fn decode(entry: Table<'_>, budget: &Budget) -> Result<Self> {
        let (kind, table) = (entry.u8(0)?, required(entry.table(1))?);
        let byte = |field| table.u8(field).map(Detail::Byte);
        let name = || required(table.text(0, budget)).map(Detail::Name);
        let id = |field| table.id(field).map(|id: Id<12>| Detail::Snapshot(id));
        let details = match kind {
            // Made, configured, described, collected, expired.
            INITIALISED | 3 | 4 | 13 | 14 => Some(Vec::new()),
            // Migrated between two versions.
            2 => Some(vec![byte(0)?, byte(1)?]),
            // A tag or a branch was made.
            5 | BRANCH_CREATED => Some(vec![name()?]),
            // One was deleted, reset or moved on.
            6 | 8 | 9 | COMMITTED => Some(vec![name()?, id(1)?]),
            AMENDED => Some(vec![name()?, id(1)?, id(2)?]),
            // A snapshot was made on no branch.
            12 => Some(vec![id(0)?]),
            // A feature was switched.
            15 => {
                let feature = Detail::Short(table.fixed(0)?.map_or(0, u16::from_le_bytes));
                Some(vec![feature, byte(1)?, byte(2)?])
            }
            16 => {
                let status = table.table(0)?.map(|status| Status::decode(status, budget));
                Some(vec![Detail::Status(status.transpose()?)])
            }
            _ => None,
        };
        let details =
            details.filter(|it| u16::try_from(it.len()).is_ok_and(|n| !table.has_from(n)));
        Ok(Self { kind, details, time: entry.u64(2)?, backup: entry.text(3, budget)? })
    }

    pub(super) fn encode(&self, builder: &mut Builder) -> Pointer {
        let fields = Vec::from_iter(self.details.iter().flatten().map(|detail| match detail {
            Detail::Byte(byte) => Field::U8(*byte),
            Detail::Short(short) => Field::U16(*short),
            Detail::Name(name) => Field::To(builder.text(name)),
            Detail::Snapshot(id) => Field::Words(&id.0),
            Detail::Status(status) => status.as_ref().map(|it| it.encode(builder)).into(),
        }));
        let table = Field::To(builder.table(&fields));
        let backup = self.backup.as_ref().map(|name| builder.text(name)).into();
        builder.table(&[Field::U8(self.kind), table, Field::U64(self.time), backup])
    }
}
