//! Keeps some steps of one dimension, in all that lies along it.

use hdfref_cf::links::indexed_dimension;
use hdfref_core::{Error, ErrorKind, Locate, Result, Setting, message};
use hdfref_io::Job;
use hdfref_model::{Array, Attributes, DataTree, Number, Piece, Scalar, Span, Values, grid};

use super::steps::MOST_RUNS;
use crate::context::{check_size, read};
use crate::lists::{self, BY, List, Ruler, STARTS};
use crate::nesting::{ancestry, definer};
use crate::run::{Run, cut};
use crate::table::FILE;

/// The steps that are kept of the dimension `name` that the group at `group` defines.
pub(crate) struct Narrowing {
    pub(crate) group: String,
    pub(crate) name: String,
    /// Sorted by where they come from.
    pub(crate) runs: Vec<Run>,
}

impl Narrowing {
    fn length(&self) -> u64 {
        self.runs.iter().map(|run| run.target().end).max().unwrap_or(0)
    }

    pub(super) async fn apply(&self, job: Job<'_>, dataset: &mut DataTree) -> Result<()> {
        let seen: Vec<Option<Vec<(String, u64)>>> =
            Vec::from_iter(dataset.groups.iter().map(|group| {
                let dimensions = ancestry(dataset, group).flat_map(|group| &group.dimensions);
                let sees_it = definer(dataset, group, &self.name).path == self.group;
                sees_it.then(|| dimensions.map(|it| (it.name.clone(), it.length)).collect())
            }));
        for (group, seen) in dataset.groups.iter_mut().zip(seen) {
            let (Some(seen), prefix) = (seen, group.path_of("")) else { continue };
            self.lists(job, &mut group.attributes, &seen);
            for array in &mut group.arrays {
                let path = format!("{prefix}{}", array.name);
                self.check_indexes(array, &path)?;
                self.lists(job, &mut array.attributes, &seen);
                self.array(array).in_object(&path)?;
                if array.name == format!("{FILE}_start_{}", self.name) {
                    self.move_starts(job, array).await?;
                }
            }
            let own = group.dimensions.iter_mut().filter(|it| it.name == self.name);
            own.for_each(|dimension| dimension.length = self.length());
        }
        Ok(())
    }

    /// Positions along the dimension, and counts that lie along it, would point at other steps.
    fn check_indexes(&self, array: &Array, path: &str) -> Result<()> {
        let words = |name| array.attributes.text(name).into_iter().flat_map(str::split_whitespace);
        let counts = words("sample_dimension").next().and(array.dimensions.first());
        let mut tied = words("sample_dimension")
            .chain(words("compress"))
            .chain(indexed_dimension(&array.name, &array.attributes))
            .chain(counts.map(String::as_str));
        if !tied.any(|name| name == self.name) {
            return Ok(());
        }
        let cause = format!(
            "it holds positions or counts that a selection along {} would break",
            self.name
        );
        let remedy = message!["leave it out with ", Setting::text("drop", path)];
        Err(Error::new(ErrorKind::Conflict, cause).in_object(path).with_remedy(remedy))
    }

    fn array(&self, array: &mut Array) -> Result<()> {
        let axes = array.dimensions.iter().enumerate().filter(|(_, name)| **name == self.name);
        let block: Vec<_> = axes.map(|(axis, _)| (axis, self.runs.clone())).collect();
        if block.is_empty() {
            return Ok(());
        }
        let mut pieces = Vec::new();
        for piece in &array.pieces {
            cut(piece, &block, &mut pieces)?;
            if pieces.len() > MOST_RUNS {
                let cause = format!("the selection would cut it into over {MOST_RUNS} pieces");
                return Err(
                    Error::new(ErrorKind::Limit, cause).with_remedy("select neighbouring steps")
                );
            }
        }
        let lengths = array.shape.iter_mut().zip(&array.dimensions).filter(|it| *it.1 == self.name);
        lengths.for_each(|(length, _)| *length = self.length());
        if pieces.is_empty() {
            pieces.push(Piece::filled(
                array.shape.clone(),
                Values::zeroed(array.dtype.clone(), Vec::new())?,
            ));
        }
        pieces.sort_unstable_by(|a, b| a.origin.cmp(&b.origin));
        array.pieces = pieces;
        Ok(())
    }

    /// Makes `starts` say where each file's first step that is kept lies, or -1 if none is.
    async fn move_starts(&self, job: Job<'_>, starts: &mut Array) -> Result<()> {
        check_size(&starts.name, grid::element_count(&starts.shape)?)?;
        let values = read(job, starts, &Span::all(&starts.shape)).await?;
        let step = |start: Scalar| u64::try_from(start.as_integer()?).ok();
        let mut all: Vec<u64> = values.scalars().filter_map(step).collect();
        all.sort_unstable();
        let moved = |start: Scalar| {
            let start = step(start)?;
            let end = all.get(all.partition_point(|other| *other <= start)).copied();
            Run::within(&self.runs, start..end.unwrap_or(u64::MAX)).map(|run| run.to).min()
        };
        let moved = values.scalars().map(|it| Scalar::Int(moved(it).map_or(-1, i128::from)));
        let values = Values::numbers(Number::I64, moved)?.reshaped(starts.shape.clone());
        (starts.dtype, starts.pieces) = (values.dtype.clone(), vec![Piece::computed(values)]);
        Ok(())
    }

    /// Narrows the lists among `attributes`. `seen` are the dimensions that they may lie along.
    fn lists(&self, job: Job<'_>, attributes: &mut Attributes, seen: &[(String, u64)]) {
        let before = attributes.clone();
        for name in before.iter().map(|attribute| attribute.name.as_str()) {
            let Some((base, along)) = name.rsplit_once(BY) else { continue };
            let is_along =
                |joined| spelled(joined, seen).filter(|all| all.iter().any(|it| it.0 == self.name));
            if let Some(list) = is_along(along).and_then(|along| List::find(&before, base, &along))
            {
                attributes.remove(name);
                attributes.remove(&format!("{base}{STARTS}{}", self.name));
                self.list(base, &list)
                    .into_iter()
                    .flatten()
                    .for_each(|it| attributes.set(&it.name, it.values));
            } else if base
                .rsplit_once(BY)
                .or(base.rsplit_once(STARTS))
                .and_then(|it| is_along(it.1))
                .is_some()
            {
                attributes.remove(name);
                job.note(format!(
                    "the attribute {name} is left out, as it lists steps that are not selected"
                ));
            }
        }
    }

    fn list(&self, name: &str, list: &List<'_>) -> Option<Vec<hdfref_model::Attribute>> {
        let (mut rulers, mut origins) = (Vec::new(), Vec::new());
        for old in &list.rulers {
            let mut starts: Vec<(u64, u64)> =
                (0..old.count()).map(|it| (old.start_of(it), old.start_of(it))).collect();
            let mut ruler = old.clone();
            if old.dimension == self.name {
                let ends = starts.iter().skip(1).map(|it| it.0).chain([old.length]);
                let kept = |((start, _), end): (&(u64, u64), u64)| {
                    Some((Run::within(&self.runs, *start..end).map(|run| run.to).min()?, *start))
                };
                starts = starts.iter().zip(ends).filter_map(kept).collect();
                starts.sort_unstable();
                let is_each_step = starts.len() as u64 == self.length();
                let own = (!is_each_step).then(|| starts.iter().map(|it| it.0).collect());
                ruler = Ruler { length: self.length(), starts: own, ..ruler };
            }
            rulers.push(ruler);
            origins.push(Vec::from_iter(starts.into_iter().map(|(_, from)| from)));
        }
        let (counts, mut position) = (lists::counts(&rulers)?, vec![0; rulers.len()]);
        let value = |entry| {
            grid::position_of(entry, &counts, &mut position);
            let step = |(all, at): (&Vec<u64>, &u64)| all.get(usize::try_from(*at).ok()?).copied();
            list.value_at(origins.iter().zip(&position).filter_map(step))
        };
        lists::write(
            name,
            &rulers,
            &Vec::from_iter((0..grid::element_count(&counts).ok()?).map(value)),
        )
    }
}

/// The dimensions among `seen` whose names, with underscores between them, are `joined`.
fn spelled<'a>(mut joined: &str, seen: &'a [(String, u64)]) -> Option<Vec<(&'a str, u64)>> {
    let mut found = Vec::new();
    while !joined.is_empty() {
        let rest = |name: &str| {
            joined.strip_prefix(name).filter(|it| it.is_empty() || it.starts_with('_'))
        };
        let next = seen.iter().rev().filter(|it| !it.0.is_empty() && rest(&it.0).is_some());
        let (name, length) = next.max_by_key(|(name, _)| name.len())?;
        joined = rest(name).map(|rest| rest.strip_prefix('_').unwrap_or(rest))?;
        found.push((name.as_str(), *length));
    }
    Some(found)
}
