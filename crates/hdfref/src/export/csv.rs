//! Writes a region as CSV: a row for each element, and a column for each index and each member.

use std::io::{self, Write};

use hdfref_core::Result;
use hdfref_model::json::{self, NonFinite};
use hdfref_model::{DataType, Element, grid};

use super::region::{Batch, Region, unwritten};

pub(super) fn write(region: &Region<'_>, out: &mut dyn Write) -> Result<()> {
    let (dimensions, shape) = (region.dataset.dimensions()?, region.shape());
    let axis_name = |axis: &usize| match dimensions.get(*axis).cloned().flatten() {
        Some(name) => format!("{name}_index"),
        None => format!("index_{axis}"),
    };
    let mut header = Vec::from_iter(region.kept.iter().map(axis_name));
    match region.dtype()? {
        record @ DataType::Compound { .. } => name_columns(&record, None, &mut header),
        other => name_columns(&other, region.dataset.path().rsplit('/').next(), &mut header),
    }
    let mut row = Row { out, is_started: false };
    let names = header.iter().try_for_each(|name| row.text(name.as_bytes()));
    names.and_then(|()| row.end()).map_err(unwritten)?;

    let (mut cursor, mut number) = (grid::Cursor::new(&shape), 0);
    for batch in region.batches() {
        let Batch { values, dates } = batch?;
        let mut write_rows = || {
            for (at, element) in values.elements().enumerate() {
                for (steps, axis) in cursor.seek(number).iter().zip(&region.kept) {
                    write!(row.cell()?, "{}", region.selection[*axis].at(*steps))?;
                }
                match &dates {
                    Some(dates) => row.text(dates[at].as_deref().unwrap_or_default().as_bytes())?,
                    None => row.element(element)?,
                }
                number += 1;
                row.end()?;
            }
            Ok(())
        };
        write_rows().map_err(unwritten)?;
    }
    row.out.flush().map_err(unwritten)
}

fn name_columns(dtype: &DataType, name: Option<&str>, header: &mut Vec<String>) {
    let below = |part: &str| name.map_or(part.into(), |name| format!("{name}.{part}"));
    match dtype {
        DataType::Compound { fields, .. } => {
            fields.iter().for_each(|it| name_columns(&it.dtype, Some(&below(&it.name)), header));
        }
        DataType::Complex(_) => header.extend(["real", "imag"].map(below)),
        _ => header.push(name.unwrap_or_default().into()),
    }
}

struct Row<'o> {
    out: &'o mut dyn Write,
    is_started: bool,
}

impl Row<'_> {
    fn cell(&mut self) -> io::Result<&mut dyn Write> {
        if std::mem::replace(&mut self.is_started, true) {
            self.out.write_all(b",")?;
        }
        Ok(self.out)
    }

    fn end(&mut self) -> io::Result<()> {
        self.is_started = false;
        self.out.write_all(b"\n")
    }

    /// What a spreadsheet would take for a formula gets the apostrophe that keeps it text there.
    fn text(&mut self, text: &[u8]) -> io::Result<()> {
        let text = String::from_utf8_lossy(text);
        let would_run =
            text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
        let guard = if would_run { "'" } else { "" };
        match text.is_empty() || text.contains([',', ';', '"', '\n', '\r', '\t']) {
            true => write!(self.cell()?, "\"{guard}{}\"", text.replace('"', "\"\"")),
            false => write!(self.cell()?, "{guard}{text}"),
        }
    }

    fn element(&mut self, element: Element<'_>) -> io::Result<()> {
        if let Some(text) = element.text() {
            return self.text(text);
        }
        if let Some(parts) = element.complex() {
            return parts.iter().try_for_each(|part| write!(self.cell()?, "{part}"));
        }
        match element.dtype {
            DataType::Compound { fields, .. } => {
                fields.iter().try_for_each(|field| self.element(element.member(field)))
            }
            _ if element.scalar().is_some() => {
                json::write_element(self.cell()?, element, NonFinite::Bare)
            }
            _ => {
                let mut text = Vec::new();
                json::write_element(&mut text, element, NonFinite::Quoted)?;
                let bare = text.strip_prefix(b"\"").and_then(|it| it.strip_suffix(b"\""));
                self.text(bare.unwrap_or(&text))
            }
        }
    }
}
