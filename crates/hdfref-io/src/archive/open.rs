//! Opens files within files.

use std::any::Any;
use std::future::poll_fn;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;

use hdfref_core::{Bytes, Error, ErrorKind, Limits, Locate, Result, Supply, fetch};

use super::member::{Member, Members};
use super::names::{is_compressed, split};
use super::unpack::Packing;
use super::{tar, zip};
use crate::store::{Opened, Stamp, Store};

type Handle<'a> = Arc<dyn Opened + 'a>;

const STORED: u16 = 0;

/// Opens the archives and compressed files of a store.
#[derive(Clone, Copy)]
pub struct Unpacker<'a> {
    /// Where they lie.
    pub store: &'a dyn Store,
    /// Bounds on what they unpack to.
    pub limits: &'a Limits,
}

impl<'a> Unpacker<'a> {
    /// The unpacked content of the compressed file, or of the member, at `location`.
    pub(crate) async fn open(self, location: &str) -> Result<Handle<'a>> {
        let Some((archive, name)) = split(location) else { return self.whole(location).await };
        let (file, range, member) = self.find(archive, name).await?;
        let window = Arc::new(Window { file, range });
        let (method, checksum) = match member {
            Member::Zipped { method, checksum, .. } if method != STORED => (method, checksum),
            _ => return self.unpacked(location, window).await,
        };
        let packing = match method {
            8 => Packing::Deflate,
            12 => Packing::Bzip2,
            _ => return Err(unreadable(&format!("it is compressed by zip's method {method}"))),
        };
        let plain =
            self.unpack(&format!("{location}::"), &*window, packing, Some(checksum)).await?;
        self.unpacked(location, plain).await
    }

    /// The names of the files in the archive at `location`.
    ///
    /// # Errors
    /// If it cannot be read, or is no archive.
    pub async fn names(self, location: &str) -> Result<Vec<String>> {
        Ok(self.directory(location).await?.1.keys().cloned().collect())
    }

    /// The name, the place and the checksum of each member of the archive at `location`.
    ///
    /// A tar file has no checksums of content, so it has no inventory.
    ///
    /// # Errors
    /// If it cannot be read, or is no archive.
    pub async fn inventory(self, location: &str) -> Result<Option<Vec<u8>>> {
        let (_, members) = self.directory(location).await?;
        let mut bytes = Vec::new();
        for (name, member) in members.iter() {
            let numbers = match member {
                Member::Plain(_) => return Ok(None),
                Member::Zipped { header, stored_size, checksum, .. } => {
                    [*header, *stored_size, (*checksum).into()]
                }
                Member::Unreadable(_) => [0; 3],
            };
            bytes.extend(name.as_bytes());
            bytes.extend(numbers.map(u64::to_le_bytes).as_flattened());
        }
        Ok(Some(bytes))
    }

    /// If the member at `location` lies in its archive as it is: that archive's location and
    /// version, and the member's bytes there.
    ///
    /// # Errors
    /// If there is no such member.
    pub async fn place(self, location: &str) -> Result<Option<(&str, Stamp, Range<u64>)>> {
        let plain = split(location)
            .filter(|(archive, name)| !is_compressed(archive) && !is_compressed(name));
        let Some((archive, name)) = plain else { return Ok(None) };
        let (file, range, member) = self.find(archive, name).await?;
        let is_stored = matches!(member, Member::Plain(_) | Member::Zipped { method: STORED, .. });
        Ok(is_stored.then(|| (archive, file.stamp(), range)))
    }

    async fn whole(self, location: &str) -> Result<Handle<'a>> {
        self.unpacked(location, poll_fn(|_| self.store.open(location)).await?).await
    }

    /// `file`, unpacked if both its name and its content say that it is compressed.
    async fn unpacked(self, location: &str, file: Handle<'a>) -> Result<Handle<'a>> {
        let length = if is_compressed(location) { file.size().min(3) } else { 0 };
        let packing = Packing::of(&fetch(&*file, 0, length).await?);
        match packing {
            Some(packing) => self.unpack(location, &*file, packing, None).await,
            None => Ok(file),
        }
    }

    async fn unpack(
        self,
        key: &str,
        file: &dyn Opened,
        packing: Packing,
        checksum: Option<u32>,
    ) -> Result<Handle<'a>> {
        let unpack = async {
            Limits::check(
                "the size of a compressed file",
                file.size(),
                self.limits.max_chunk_size,
                "max_chunk_size",
            )?;
            let plain = packing.unpack(&fetch(file, 0, file.size()).await?, self.limits)?;
            let mut sum = flate2::Crc::new();
            if checksum.inspect(|_| sum.update(&plain)).is_some_and(|stored| stored != sum.sum()) {
                return Err(Error::corrupt("its checksum is wrong"));
            }
            Ok((plain.len(), plain))
        };
        let bytes = self.remembered(format!("bytes {key}"), file, unpack).await?;
        Ok(Arc::new(Unpacked { stamp: Stamp { size: bytes.len() as u64, ..file.stamp() }, bytes }))
    }

    /// What `work` gives for this version of `file`, with its size in memory.
    async fn remembered<T: Any + Send + Sync>(
        self,
        key: String,
        file: &dyn Opened,
        work: impl Future<Output = Result<(usize, T)>>,
    ) -> Result<Arc<T>> {
        let stamp = file.stamp();
        // A size alone does not tell one version from the next.
        let memo = self.store.memo().filter(|_| stamp.modified.is_some() || stamp.etag.is_some());
        let key = format!("{key} {stamp:?}");
        if let Some(known) = memo.and_then(|memo| memo.get(&key)) {
            return Ok(known);
        }
        let (size, value) = work.await?;
        let value = Arc::new(value);
        memo.into_iter().for_each(|memo| memo.put(key.clone(), size, Arc::clone(&value)));
        Ok(value)
    }

    async fn directory(self, archive: &str) -> Result<(Handle<'a>, Arc<Members>)> {
        let file = self.whole(archive).await.in_file(archive)?;
        let list = async {
            let members = match archive.to_ascii_lowercase().ends_with(".zip") {
                true => zip::members(&*file, self.limits).await?,
                false => tar::members(&*file, self.limits).await?,
            };
            Ok((members.len().saturating_mul(256), members))
        };
        let members = self.remembered(format!("members {archive}"), &*file, list).await;
        Ok((file, members.in_file(archive)?))
    }

    /// The archive, and the stored bytes of its member `name`.
    async fn find(self, archive: &str, name: &str) -> Result<(Handle<'a>, Range<u64>, Member)> {
        let (file, members) = self.directory(archive).await?;
        let member = members
            .get(name.trim_start_matches("./").trim_start_matches('/'))
            .ok_or_else(|| {
                let some =
                    Vec::from_iter(members.keys().take(3).map(|it| it.escape_debug().to_string()));
                Error::new(ErrorKind::NotFound, "the archive has no such member")
                    .with_remedy(format!("it has {}, such as: {}", members.len(), some.join(", ")))
            })?;
        let range = match member {
            Member::Plain(range) => range.clone(),
            Member::Zipped { header, stored_size, .. } => {
                let start = zip::start(&*file, *header).await?;
                start..start.saturating_add(*stored_size)
            }
            Member::Unreadable(cause) => return Err(unreadable(cause)),
        };
        fetch(&*file, range.end, 0).await?;
        Ok((file, range, member.clone()))
    }
}

fn unreadable(cause: &str) -> Error {
    Error::unsupported(cause).with_remedy("extract it from its archive")
}

/// A range of a file, which holds all of it.
struct Window<'a> {
    file: Handle<'a>,
    range: Range<u64>,
}

impl Supply for Window<'_> {
    fn size(&self) -> u64 {
        self.range.end.saturating_sub(self.range.start)
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        self.file.get(
            self.range.start.saturating_add(range.start)
                ..self.range.start.saturating_add(range.end),
        )
    }
}

impl Opened for Window<'_> {
    fn stamp(&self) -> Stamp {
        Stamp { size: self.size(), ..self.file.stamp() }
    }
}

struct Unpacked {
    bytes: Arc<Vec<u8>>,
    stamp: Stamp,
}

impl Supply for Unpacked {
    fn size(&self) -> u64 {
        self.stamp.size
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        Poll::Ready(hdfref_core::Slice(&self.bytes).range(range))
    }
}

impl Opened for Unpacked {
    fn stamp(&self) -> Stamp {
        self.stamp.clone()
    }
}
