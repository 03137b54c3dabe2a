//! Gives inputs the joined dimensions that they lack, and the labels that the user names.

use std::collections::HashMap;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{Dimension, Values};

use super::labels;
use crate::LabelSource;
use crate::context::Context;
use crate::layout::keys::{self, Key};
use crate::report::list;
use crate::table::{Part, ROOT, Recent, Table};

/// Marks the coordinate of a dimension that combining made, for later combinations to know.
const MARK: &str = "hdfref_new_dimension";

/// For dimensions whose labels name whole inputs rather than steps: each input and its label.
pub(crate) type Tiles = HashMap<String, Vec<(usize, Key)>>;

pub(crate) fn is_marked(part: &Part) -> bool {
    part.array.attributes.get(MARK).is_some()
}

pub(crate) fn mark(part: &mut Part) {
    part.array.attributes.set(MARK, Values::text("true"));
}

/// After this, new dimensions are like any other: of length 1 in each input, with a coordinate.
pub(crate) async fn stack(cx: &Context<'_>, table: &mut Table, joined: &[String]) -> Result<Tiles> {
    let lengths: Vec<_> = joined.iter().map(|name| lengths(cx, table, name)).collect();
    let is_new: Vec<bool> = joined
        .iter()
        .zip(&lengths)
        .map(|(name, lengths)| {
            let coordinate =
                table.find(ROOT, name).map_or(&[][..], |index| &table.variables[index].parts);
            lengths.iter().all(Option::is_none) || coordinate.iter().any(is_marked)
        })
        .collect();
    let one_step_a_file = is_new.iter().all(|is_new| *is_new);
    let mut tiles = Tiles::new();
    // Each goes in front of the others, so the first must come last.
    for ((name, lengths), is_new) in joined.iter().zip(lengths).zip(is_new).rev() {
        let dimension = Stacking { cx, name, lengths, is_new, one_step_a_file };
        tiles.extend(dimension.apply(table).await?.map(|keys| (name.clone(), keys)));
    }
    Ok(tiles)
}

/// The length of the dimension `name` in each input that uses it.
fn lengths(cx: &Context<'_>, table: &Table, name: &str) -> Vec<Option<u64>> {
    let mut lengths = vec![None; cx.files.len()];
    for part in table.variables.iter().flat_map(|variable| &variable.parts) {
        lengths[part.input] = lengths[part.input].or_else(|| part.length(name));
    }
    lengths
}

struct Stacking<'a> {
    cx: &'a Context<'a>,
    name: &'a str,
    lengths: Vec<Option<u64>>,
    is_new: bool,
    /// Whether the joined dimensions alone tell the files apart.
    one_step_a_file: bool,
}

impl Stacking<'_> {
    async fn apply(&self, table: &mut Table) -> Result<Option<Vec<(usize, Key)>>> {
        let inputs: Vec<usize> =
            (0..self.lengths.len()).filter(|i| self.wants_label(table, *i)).collect();
        if inputs.is_empty() {
            return Ok(None);
        }
        let found = labels::find(self.cx, table, self.name, &inputs).await?;
        let needs_label = self.needs_label(table);
        let unlabelled =
            inputs.iter().zip(&found).filter(|(i, part)| part.is_none() && needs_label[**i]);
        self.check_found(table, &unlabelled.map(|(input, _)| *input).collect::<Vec<_>>())?;

        let mut coordinates: Vec<Part> = found.into_iter().flatten().collect();
        let fits = |part: &Part| part.array.shape[0] == self.lengths[part.input].unwrap_or(1);
        if let Some(misfit) =
            coordinates.iter().find(|part| !fits(part) && part.array.shape[0] != 1)
        {
            return Err(self.too_many_labels(table, misfit));
        }
        let homes = self.homes(table);
        self.gain(table, &coordinates, &homes);
        if !coordinates.iter().all(fits) {
            let keys = keys::first(self.cx, &coordinates).await?;
            let keys =
                coordinates.iter().zip(keys).filter_map(|(part, key)| Some((part.input, key?)));
            return Ok(Some(keys.collect()));
        }
        if self.is_new {
            coordinates.iter_mut().for_each(mark);
        }
        homes.into_iter().for_each(|home| self.set_coordinate(table, home, &coordinates));
        Ok(None)
    }

    /// An earlier combination has its labels already.
    fn wants_label(&self, table: &Table, input: usize) -> bool {
        let labelled = || {
            let coordinate = table.search(self.name).and_then(|i| table.variables[i].part(input));
            coordinate.is_some_and(|part| is_marked(part) || self.cx.files[input].is_combined())
        };
        self.lengths[input].is_none()
            || (labels::source(self.cx, self.name).is_some() && !labelled())
    }

    /// For each input, whether it must have a label. One that holds only static fields need not.
    fn needs_label(&self, table: &Table) -> Vec<bool> {
        let nobody_has_it = self.lengths.iter().all(Option::is_none);
        let mut needs: Vec<bool> =
            self.lengths.iter().map(|l| nobody_has_it || l.is_some()).collect();
        for variable in table.variables.iter().filter(|v| v.has_any(&[self.name.into()])) {
            variable.parts.iter().for_each(|part| needs[part.input] = true);
        }
        needs
    }

    fn check_found(&self, table: &Table, unlabelled: &[usize]) -> Result<()> {
        if unlabelled.is_empty() {
            return Ok(());
        }
        let (name, inputs) = (self.name, self.cx.names(unlabelled));
        let mut known: Vec<&str> =
            table.scopes.iter().flat_map(|s| &s.dimensions).map(|d| d.name.as_str()).collect();
        known.sort_unstable();
        known.dedup();
        let error = |cause: String| Error::new(ErrorKind::Conflict, format!("{inputs}: {cause}"));
        let lacks = |what: String| {
            error(format!("no label for {name}: {what}")).with_remedy("correct --label")
        };
        Err(match labels::source(self.cx, name) {
            Some(LabelSource::Variable(path)) => lacks(format!("there is no variable {path}")),
            Some(LabelSource::Name(pattern)) => lacks(format!("the name does not match {pattern}")),
            Some(LabelSource::Attribute(path)) => {
                lacks(format!("no attribute {path} has one value"))
            }
            _ => error(format!(
                "{name} is not a dimension, and no scalar variable, global attribute or number in \
                 the file's name labels it as a new one"
            ))
            .with_remedy(format!(
                "give --label {name}=var:PATH, attr:PATH, name:PATTERN or list:A,B,C, or --concat \
                 one of the dimensions ({})",
                list(&known)
            )),
        })
    }

    fn too_many_labels(&self, table: &Table, misfit: &Part) -> Error {
        let source =
            labels::variable(self.cx, table, self.name).map(|index| &table.variables[index]);
        let (path, along) = source.map_or(("", &[][..]), |v| (v.path.as_str(), v.dimensions()));
        let cause = format!("its {} values cannot label {}", misfit.array.shape[0], self.name);
        let error = Error::new(ErrorKind::Conflict, cause).in_file(self.cx.name(misfit.input));
        let along = along.first().map_or("DIM", String::as_str);
        error.in_object(path).with_remedy(format!("join with --concat {along} --order-by {path}"))
    }

    /// The groups that define the dimension, which for a new one is the root.
    fn homes(&self, table: &mut Table) -> Vec<usize> {
        if self.lengths.iter().all(Option::is_none) {
            table.scopes.iter_mut().for_each(|s| s.dimensions.retain(|d| d.name != self.name));
            table.scopes[ROOT].define(Dimension {
                name: self.name.into(),
                length: 1,
                unlimited: false,
            });
        }
        let defines = |at: &usize| table.scopes[*at].dimensions.iter().any(|d| d.name == self.name);
        (0..table.scopes.len()).filter(defines).collect()
    }

    /// Adds the dimension to the data of the inputs that have a label but not the dimension.
    fn gain(&self, table: &mut Table, coordinates: &[Part], homes: &[usize]) {
        let mut gaining = vec![false; self.lengths.len()];
        coordinates
            .iter()
            .for_each(|part| gaining[part.input] = self.lengths[part.input].is_none());
        let mut varies: Vec<bool> = table.auxiliaries().into_iter().map(|is| !is).collect();
        let source = labels::variable(self.cx, table, self.name);
        for (index, variable) in table.variables.iter().enumerate() {
            let per_file = self.one_step_a_file && self.cx.keeps_per_file(variable);
            if per_file || source == Some(index) || variable.name == self.name {
                table.bounds_of(index).into_iter().chain([index]).for_each(|i| varies[i] = true);
            }
        }
        for (index, varies) in varies.into_iter().enumerate() {
            let sees_it =
                table.ancestry(table.variables[index].scope).any(|at| homes.contains(&at));
            let variable = &mut table.variables[index];
            // The inputs that have the dimension show whether this variable lies along it.
            let example = variable.parts.iter().find(|part| self.lengths[part.input].is_some());
            if sees_it && example.map_or(varies, |part| part.length(self.name).is_some()) {
                let recent = &mut Recent::default();
                let parts = variable.parts.iter_mut().filter(|part| gaining[part.input]);
                parts.for_each(|part| part.gain(self.name, recent));
            }
        }
    }

    fn set_coordinate(&self, table: &mut Table, home: usize, coordinates: &[Part]) {
        let source = labels::variable(self.cx, table, self.name);
        if let Some(old) = table.find(home, self.name).filter(|old| Some(*old) != source) {
            let replaced = |part: &Part| table.variables[old].part(part.input).is_some();
            if coordinates.iter().any(replaced) {
                self.cx
                    .note(&format!("{}: --label replaces its values", table.variables[old].path));
                hand_units_to_bounds(table, old);
            }
        }
        let parts = &mut table.entry(home, self.name).parts;
        let copies =
            coordinates.iter().map(|part| Part { input: part.input, array: part.array.clone() });
        *parts = copies.chain(std::mem::take(parts)).collect();
        parts.sort_by_key(|part| part.input);
        parts.dedup_by_key(|part| part.input);
    }
}

/// Lets the bounds of a coordinate that is replaced keep their meaning.
fn hand_units_to_bounds(table: &mut Table, coordinate: usize) {
    for bounds in table.bounds_of(coordinate) {
        let mut parts = std::mem::take(&mut table.variables[bounds].parts);
        for part in &mut parts {
            let Some(parent) = table.variables[coordinate].part(part.input) else { continue };
            for name in ["units", "calendar"] {
                if let (None, Some(value)) =
                    (part.array.attributes.get(name), parent.array.attributes.get(name))
                {
                    part.array.attributes.set(name, value.clone());
                }
            }
        }
        table.variables[bounds].parts = parts;
    }
}
