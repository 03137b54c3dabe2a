//! Gives inputs one joined dimension that they lack, or the labels that the user names for it.

use std::collections::BTreeSet;

use hdfref_core::{Error, ErrorKind, Result, Setting, message};

use super::find;
use crate::blame::blame;
use crate::context::Context;
use crate::ids::{InputId, PerInput, ScopeId, VariableId};
use crate::options::LabelSource;
use crate::report::Cause;
use crate::table::{Part, Recent, Table};
use crate::values::keys::{self, Key};
use crate::words::list;

pub(super) struct Stacking<'a> {
    cx: &'a Context<'a>,
    pub(super) name: &'a str,
    /// Its length in each input that uses it.
    lengths: PerInput<Option<u64>>,
    /// Whether this combination makes it, or an earlier one did.
    pub(super) is_new: bool,
}

impl<'a> Stacking<'a> {
    pub(super) fn new(cx: &'a Context<'a>, table: &Table, name: &'a str) -> Self {
        let mut lengths = cx.inputs.map(|_| None);
        for part in table.parts() {
            lengths[part.input] = lengths[part.input].or_else(|| part.length(name));
        }
        let is_new = lengths.iter().all(Option::is_none)
            || table.parts_at_root(name).iter().any(Part::is_marked);
        Self { cx, name, lengths, is_new }
    }

    /// Gives each input's label if there is only one for several steps, and so no coordinate.
    ///
    /// `existing` are the joined dimensions that are not new.
    pub(super) async fn apply(
        &self,
        table: &mut Table,
        existing: &[String],
    ) -> Result<Option<Vec<(InputId, Key)>>> {
        let inputs = self.inputs_to_label(table);
        if inputs.is_empty() {
            return Ok(None);
        }
        let found = find::coordinates(self.cx, table, self.name, &inputs).await?;
        let needs_label = self.needs_label(table);
        let unlabelled =
            inputs.iter().zip(&found).filter(|(i, it)| it.is_none() && needs_label[**i]);
        self.check_found(table, &unlabelled.map(|(input, _)| *input).collect::<Vec<_>>())?;

        let mut coordinates: Vec<Part> = found.into_iter().flatten().collect();
        let fits = |part: &Part| part.element_count() == self.lengths[part.input].unwrap_or(1);
        if let Some(misfit) = coordinates.iter().find(|it| !fits(it) && it.element_count() != 1) {
            return Err(self.too_many_labels(table, misfit));
        }
        let definers = self.definers(table);
        self.gain(table, &coordinates, &definers, existing);
        if !coordinates.iter().all(fits) {
            let keys = coordinates.iter().zip(keys::first(self.cx, &coordinates).await?);
            return Ok(Some(keys.filter_map(|(part, key)| Some((part.input, key?))).collect()));
        }
        if self.is_new {
            coordinates.iter_mut().for_each(Part::mark);
        }
        definers.into_iter().for_each(|scope| self.set_coordinate(table, scope, &coordinates));
        Ok(None)
    }

    /// An earlier combination has its labels already.
    fn inputs_to_label(&self, table: &Table) -> Vec<InputId> {
        let coordinate = table.search(self.name).map(|id| &table.variables[id]);
        let has_source = self.cx.label_source(self.name).is_some();
        let wants_label = |input: &InputId| {
            let is_earlier = |part: &Part| part.is_marked() || self.cx.inputs[*input].is_combined();
            self.lengths[*input].is_none()
                || (has_source
                    && !coordinate.and_then(|it| it.part(*input)).is_some_and(is_earlier))
        };
        self.lengths.ids().filter(wants_label).collect()
    }

    /// For each input, whether it must have a label. One that holds only static fields need not.
    fn needs_label(&self, table: &Table) -> PerInput<bool> {
        let nobody_has_it = self.lengths.iter().all(Option::is_none);
        let mut needs = self.lengths.map(|length| nobody_has_it || length.is_some());
        let along = table.variables.iter().filter(|variable| variable.has(self.name));
        along.flat_map(|variable| variable.holders()).for_each(|input| needs[input] = true);
        needs
    }

    fn check_found(&self, table: &mut Table, unlabelled: &[InputId]) -> Result<()> {
        if unlabelled.is_empty() {
            return Ok(());
        }
        let Self { cx, name, .. } = *self;
        let lacks = |what: String| (what, message!["correct ", Setting::named("label")]);
        let (how, way_out) = match cx.label_source(name) {
            Some(LabelSource::Variable(path)) => lacks(format!("there is no variable {path}")),
            Some(LabelSource::Name(pattern)) => lacks(format!("the name does not match {pattern}")),
            Some(LabelSource::Attribute(path)) => {
                lacks(format!("no attribute {path} has one value"))
            }
            _ => {
                let dimensions = table.scopes.iter().flat_map(|scope| &scope.dimensions);
                let known: BTreeSet<&str> = dimensions.map(|it| it.name.as_str()).collect();
                let how = "it is not a dimension, and no scalar variable, global attribute or \
                           number in the file's name labels it as a new one";
                let way_out = message![
                    "give ",
                    Setting::pair("label", name, "SOURCE"),
                    " with var:PATH, attr:PATH, name:PATTERN or list:A,B,C, or ",
                    Setting::named("concat"),
                    format!(" one of the dimensions ({})", list(&Vec::from_iter(known)))
                ];
                (how.into(), way_out)
            }
        };
        let detail = format!("in {}, {how}", cx.names(unlabelled));
        let finding = blame(cx, detail, (unlabelled, &how), cx.inputs.ids());
        let is_clear = !finding.odd.is_empty();
        cx.report.add(Cause::Label, name, finding, way_out);
        table.remove_inputs(unlabelled);
        if is_clear { Ok(()) } else { cx.check() }
    }

    fn too_many_labels(&self, table: &Table, misfit: &Part) -> Error {
        let source = find::variable(self.cx, table, self.name).map(|id| &table.variables[id]);
        let path = source.map_or("VAR", |variable| &variable.path);
        let along = source.and_then(|it| it.dimensions().first()).map_or("DIM", String::as_str);
        let cause = format!("its {} values cannot label {}", misfit.element_count(), self.name);
        let [concat, order] = [Setting::text("concat", along), Setting::text("order_by", path)];
        Error::new(ErrorKind::Conflict, format!("{}: {cause}", self.cx.name(misfit.input)))
            .in_object(path)
            .with_remedy(message!["join with ", concat, " ", order])
    }

    /// The groups that define the dimension, which for a new one is the root.
    fn definers(&self, table: &mut Table) -> Vec<ScopeId> {
        if self.lengths.iter().all(Option::is_none) {
            table.scopes.iter_mut().for_each(|s| s.dimensions.retain(|d| d.name != self.name));
            table.scopes[ScopeId::ROOT].resize(self.name, 1);
        }
        table.scopes.ids().filter(|scope| table.scopes[*scope].defines(self.name)).collect()
    }

    /// Adds the dimension to the data of the inputs that have a label but not the dimension.
    fn gain(
        &self,
        table: &mut Table,
        coordinates: &[Part],
        definers: &[ScopeId],
        existing: &[String],
    ) {
        let mut gaining = self.lengths.map(|_| false);
        coordinates.iter().for_each(|it| gaining[it.input] = self.lengths[it.input].is_none());
        let mut varies = table.auxiliaries().map(|is_auxiliary| !is_auxiliary);
        let source = find::variable(self.cx, table, self.name);
        for (id, variable) in table.live() {
            // Else the new dimensions do not tell the files apart, and it gains `file` instead.
            let per_file =
                variable.is_per_file && (existing.is_empty() || variable.has_any(existing));
            if per_file || source == Some(id) || variable.name == self.name {
                table.family(id).into_iter().for_each(|member| varies[member] = true);
            }
        }
        for (id, varies) in varies.entries() {
            let sees_it =
                table.ancestry(table.variables[id].scope).any(|at| definers.contains(&at));
            let variable = &mut table.variables[id];
            // The inputs that have the dimension show whether this variable lies along it.
            let example = variable.parts.iter().find(|part| self.lengths[part.input].is_some());
            if sees_it && example.map_or(*varies, |part| part.length(self.name).is_some()) {
                let recent = &mut Recent::default();
                let parts = variable.parts.iter_mut().filter(|part| gaining[part.input]);
                parts.for_each(|part| part.gain(self.name, recent));
            }
        }
    }

    fn set_coordinate(&self, table: &mut Table, scope: ScopeId, coordinates: &[Part]) {
        let source = find::variable(self.cx, table, self.name);
        if let Some(old) = table.find(scope, self.name).filter(|old| Some(*old) != source)
            && coordinates.iter().any(|part| table.variables[old].part(part.input).is_some())
        {
            let path = &table.variables[old].path;
            self.cx.note(message![path, ": ", Setting::named("label"), " replaces its values"]);
            hand_units_to_bounds(table, old);
        }
        table.entry(scope, self.name).put(coordinates.to_vec());
    }
}

/// Lets the bounds of a coordinate that is replaced keep their meaning.
fn hand_units_to_bounds(table: &mut Table, coordinate: VariableId) {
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
