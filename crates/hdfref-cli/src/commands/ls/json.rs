//! A listing as JSON.

use std::io::{self, Write};

use hdfref::{Filter, Provenance, Spelling};
use serde_json::{Value, json};

use super::facts::{Facts, layout_name};
use crate::commands::stdout;

pub(super) fn write(all: &[Facts<'_>], made_of: Option<&Provenance>) -> io::Result<()> {
    let mut out = stdout();
    out.write_all(b"{\"objects\": [")?;
    for (index, facts) in all.iter().enumerate() {
        out.write_all(if index == 0 { b"\n{" } else { b",\n{" })?;
        for (key, value) in fields(facts).as_object().into_iter().flatten() {
            write!(out, "\"{key}\":{value},")?;
        }
        if let Some(fill) = &facts.fill_value {
            out.write_all(b"\"fill_value\":")?;
            fill.write_json(&mut out).and_then(|()| out.write_all(b","))?;
        }
        out.write_all(b"\"attributes\":{")?;
        for (index, attribute) in facts.entry.attributes().iter().enumerate() {
            write!(out, "{}{}:", if index == 0 { "" } else { "," }, Value::from(attribute.name()))?;
            // The entry's `error` says why one cannot be read.
            match attribute.values() {
                Ok(values) => values.write_json(&mut out)?,
                Err(_) => out.write_all(b"null")?,
            }
        }
        out.write_all(b"}}")?;
    }
    out.write_all(b"\n]")?;
    if let Some(made_of) = made_of {
        write!(out, ",\n\"set\": {}", json!(made_of))?;
    }
    out.write_all(b"}\n")?;
    out.flush()
}

fn fields(facts @ Facts { entry, .. }: &Facts<'_>) -> Value {
    let mut fields = json!({"path": entry.path(), "kind": entry.kind().name()});
    if let Some(dataset) = &facts.dataset {
        fields["shape"] = json!(dataset.shape());
        fields["max_shape"] = json!(dataset.max_shape());
        fields["dimensions"] = json!(entry.dimensions());
        fields["layout"] = layout_name(dataset.layout()).into();
        fields["chunks"] = json!(dataset.chunk_shape());
        let filter = |it: &Filter| json!({"id": it.id(), "name": it.to_string(), "parameters": it.parameters()});
        fields["filters"] = dataset.filters().iter().map(filter).collect();
    }
    if !facts.sources.is_empty() {
        fields["sources"] =
            facts.sources.iter().map(|it| json!({"file": it.file, "path": it.path})).collect();
    }
    if facts.is_dangling {
        fields["dangling"] = true.into();
    }
    let dtype = entry.datatype().and_then(Result::ok).map(|dtype| dtype.to_string());
    let problems =
        Vec::from_iter(facts.problems.iter().map(|it| it.message().spelled(Spelling::CommandLine)));
    let error = (!problems.is_empty()).then(|| problems.join("\n"));
    let texts = [
        ("type", dtype),
        ("target", entry.target_path()),
        ("target_file", entry.target_file()),
        ("error", error),
    ];
    for (key, text) in texts {
        if let Some(text) = text {
            fields[key] = text.into();
        }
    }
    fields
}
