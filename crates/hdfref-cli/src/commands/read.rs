//! `read`: a dataset's values or one attribute, to the terminal or a file.

use std::error::Error as _;
use std::io::{self, Write};

use hdfref::File;

use super::stdout;
use crate::arguments::Reading;
use crate::failure::{Failure, Outcome};

pub(super) fn run(file: &File<'_>, path: &[u8], reading: Reading) -> Outcome {
    let (object, mut out) = (file.root().get(path)?, stdout());
    if let Some(name) = reading.attribute {
        object.attribute(name.as_encoded_bytes())?.head(usize::MAX)?.write_json(&mut out)?;
        return Ok(writeln!(out).and_then(|()| out.flush())?);
    }
    let dataset = object.to_dataset()?;
    let slices = reading.slice.unwrap_or_default().resolve(dataset.shape().unwrap_or(&[0]));
    let slices =
        slices.map_err(|error| error.in_file(file.location()).in_object(dataset.path()))?;
    let printed = match (reading.output, reading.csv) {
        (Some(output), _) => return Ok(dataset.export(&slices, output, &reading.export)?),
        (None, true) => dataset.write_csv(&slices, out, &reading.export),
        (None, false) => dataset.write_json(&slices, out, &reading.export),
    };
    printed.map_err(|error| match error.source().and_then(|it| it.downcast_ref::<io::Error>()) {
        Some(cause) if error.file().is_none() => Failure::Stdout(cause.kind().into()),
        _ => error.into(),
    })
}
