//! Lists the values that inputs give to one attribute, along joined dimensions.

use std::convert::Infallible;

use hdfref_model::{Attribute, Attributes, Values, grid};

use crate::axes::Axis;
use crate::ids::InputId;
use crate::lists::{self, BY, List, Ruler, STARTS};
use crate::run::Run;
use crate::values::meaning::same;

/// An input, and its attributes of one group or variable.
pub(super) type Owner<'a> = (InputId, &'a Attributes);

/// Dimensions along which values may be listed.
pub(super) struct Listing<'a> {
    pub(super) axes: Vec<&'a Axis>,
    /// Whether the first input to cover a step gives its value. Else all that do must agree.
    pub(super) first_wins: bool,
    /// The files of all inputs. A longer axis has an entry for each input, and not for each step.
    pub(super) files: u64,
}

impl<'a> Listing<'a> {
    /// Whether it is along new dimensions alone. Along others, only numbers are worth listing.
    pub(super) fn is_new(&self) -> bool {
        self.axes.iter().all(|axis| axis.is_new)
    }

    /// The list of `name` that `owner` has along these axes.
    pub(super) fn earlier(&self, (input, own): Owner<'a>, name: &str) -> Option<List<'a>> {
        let dimensions = self.axes.iter().map(|axis| Some((&*axis.name, axis.lengths[input]?)));
        List::find(own, name, &dimensions.collect::<Option<Vec<_>>>()?)
    }

    /// The attribute whose list, or whose list's starts, `owner` calls `name`.
    pub(super) fn listed_in<'n>(&self, owner: Owner<'a>, name: &'n str) -> Option<&'n str> {
        let (base, along) = name.rsplit_once(STARTS).or_else(|| name.rsplit_once(BY))?;
        let mut names = self.axes.iter().map(|axis| axis.name.as_str());
        let fits = match name.contains(STARTS) {
            true => names.any(|own| own == along),
            false => Vec::from_iter(names).join("_") == along,
        };
        (fits && self.earlier(owner, base).is_some()).then_some(base)
    }

    /// The list of `name`. Each of `owners` comes with any list of it that it has already.
    pub(super) fn list(
        &self,
        name: &str,
        owners: &[(Owner<'_>, Option<List<'_>>)],
    ) -> Option<Vec<Attribute>> {
        let rulers: Vec<Ruler<'_>> =
            self.axes.iter().map(|axis| self.ruler(axis, owners)).collect();
        let counts = lists::counts(&rulers)?;
        let mut entries: Vec<Option<Option<Values>>> =
            (0..grid::element_count(&counts).ok()?).map(|_| None).collect();
        for ((input, own), earlier) in owners {
            let position =
                |it: &Ruler<'_>| rulers.iter().position(|own| own.dimension == it.dimension);
            let positions = earlier.iter().flat_map(|list| &list.rulers).map(position);
            let positions: Vec<usize> = positions.collect::<Option<_>>()?;
            for (entry, steps) in self.covered(*input, &rulers) {
                let value = match earlier {
                    Some(list) => list.value_at(grid::permuted(&steps, &positions)),
                    None => own.get(name).cloned(),
                };
                let entry = usize::try_from(grid::linear_index(entry, &counts)?).ok()?;
                let known = entries.get_mut(entry)?.get_or_insert_with(|| value.clone());
                (self.first_wins || same(known.as_ref(), value.as_ref())).then_some(())?;
            }
        }
        lists::write(name, &rulers, &Vec::from_iter(entries.into_iter().map(Option::flatten)))
    }

    fn ruler(&self, axis: &'a Axis, owners: &[(Owner<'_>, Option<List<'_>>)]) -> Ruler<'a> {
        let (placement, dimension) = (&axis.placement, axis.name.as_str());
        let length = placement.length();
        if axis.is_new || length <= self.files {
            return Ruler { dimension, length, starts: None };
        }
        let mut starts: Vec<u64> =
            (0..placement.segment_count()).map(|segment| placement.steps(segment).start).collect();
        for ((input, _), earlier) in owners {
            let rulers = earlier.iter().flat_map(|list| &list.rulers);
            for own in rulers.filter(|own| own.dimension == dimension) {
                let runs = placement.runs_by_origin(*input);
                let moved = |entry| Run::destination(&runs, own.start_of(entry));
                starts.extend((0..own.count()).filter_map(moved));
            }
        }
        starts.sort_unstable();
        starts.dedup();
        let is_each_step = starts.len() as u64 == length;
        Ruler { dimension, length, starts: (!is_each_step).then_some(starts) }
    }

    /// Each entry that `input` covers, with its own step there along each axis.
    fn covered(&self, input: InputId, rulers: &[Ruler<'_>]) -> Vec<(Vec<u64>, Vec<u64>)> {
        let along = |(axis, ruler): (&&Axis, &Ruler<'_>)| -> Vec<(u64, u64)> {
            let entries = |run: &Run| {
                let (run, last) = (*run, run.target().end.saturating_sub(1));
                let own =
                    move |entry| run.from.saturating_add(ruler.start_of(entry).abs_diff(run.to));
                (ruler.entry_at(run.to)..=ruler.entry_at(last))
                    .map(move |entry| (entry, own(entry)))
            };
            axis.placement.runs[input].iter().flat_map(entries).collect()
        };
        let each: Vec<_> = self.axes.iter().zip(rulers).map(along).collect();
        let ranges: Vec<_> = each.iter().map(|entries| 0..entries.len() as u64).collect();
        let mut covered = Vec::new();
        let Ok(()) = grid::for_each_position::<Infallible>(&ranges, |position| {
            let pick = |(entries, at): (&Vec<(u64, u64)>, &u64)| {
                entries.get(usize::try_from(*at).ok()?).copied()
            };
            covered.push(each.iter().zip(position).filter_map(pick).unzip());
            Ok(())
        });
        covered
    }
}
