//! Gives the dimension `file` to the variables that are kept for each file and not joined.

use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_model::Values;

use crate::context::Context;
use crate::ids::ScopeId;
use crate::table::{FILE, Part, Recent, Table};

/// Says whether there is any. Those that an earlier combination kept so are kept so again.
pub(super) fn gain(cx: &Context<'_>, table: &mut Table, joined: &[String]) -> Result<bool> {
    let names = table.parts_at_root(FILE);
    let is_ours = !joined.iter().any(|name| name == FILE)
        && !names.is_empty()
        && names.iter().all(Part::is_marked);
    let wanted = table.live().filter(|(_, it)| it.is_per_file || (is_ours && it.has(FILE)));
    let mut chosen: Vec<_> = wanted.flat_map(|(id, _)| table.family(id)).collect();
    chosen.retain(|member| !table.variables[*member].has_any(joined));
    if chosen.is_empty() {
        return Ok(false);
    }
    let per_file = || Setting::named("per_file");
    if !is_ours && (!names.is_empty() || table.variables.iter().any(|it| it.has(FILE))) {
        let cause = message![per_file(), " needs the name file, which the inputs use already"];
        let remedy = message!["free it with ", Setting::pair("rename", FILE, "NEW")];
        return Err(Error::new(ErrorKind::Conflict, cause).with_remedy(remedy));
    }
    let mut fresh = cx.inputs.map(|_| false);
    for id in chosen {
        let recent = &mut Recent::default();
        for part in table.variables[id].parts.iter_mut().filter(|p| p.length(FILE).is_none()) {
            part.gain(FILE, recent);
            fresh[part.input] = true;
        }
    }
    table.scopes[ScopeId::ROOT].resize(FILE, 1);
    let names = table.entry(ScopeId::ROOT, FILE);
    if let Some(part) = names.parts.iter().find(|it| fresh[it.input] && it.array.shape != [1]) {
        let cause = message![cx.name(part.input), " was combined with another ", per_file()];
        let error = Error::new(ErrorKind::Conflict, cause);
        return Err(error.with_remedy("combine the original files again"));
    }
    let named = |input| {
        let name = Values::strings([cx.inputs[input].file_name()]);
        let mut part = Part::computed(input, FILE, FILE, name);
        part.mark();
        part
    };
    let unnamed = fresh.ids().filter(|input| fresh[*input] && names.part(*input).is_none());
    names.put(unnamed.map(named).collect());
    Ok(true)
}
