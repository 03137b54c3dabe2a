//! `index`, `convert`, `combine`, `update`, `verify` and `pack`.

use std::io::Write;
use std::path::{Path, PathBuf};

use hdfref::{
    CombineOptions, IndexOptions, OpenOptions, PackOptions, ReferenceSet, Summary, Update,
    UpdateOptions, WriteOptions,
};

use super::stdout;
use crate::arguments::Saving;
use crate::failure::Outcome;
use crate::inputs;
use crate::terminal::{Terminal, printable};

pub(super) struct Commands<'a> {
    pub(super) open: &'a OpenOptions<'static>,
    pub(super) terminal: &'a Terminal,
}

impl Commands<'_> {
    pub(super) fn index(&self, file: &Path, index: &IndexOptions, saving: &Saving) -> Outcome {
        self.check_output(saving)?;
        self.save(self.open.index(file, index)?, saving)
    }

    pub(super) fn combine(
        &self,
        inputs: &[PathBuf],
        append: bool,
        index: &IndexOptions,
        combine: &CombineOptions,
        saving: &Saving,
    ) -> Outcome {
        self.check_output(saving)?;
        let inputs = inputs::with_lists(inputs)?;
        let (output, write) = (output_of(saving), &saving.write);
        match (append, saving.dry_run) {
            (false, _) => self.save(self.open.combine(inputs, index, combine)?, saving),
            (true, true) => {
                self.save(self.open.appended(output, &inputs, index, combine, write)?, saving)
            }
            (true, false) => {
                self.report(
                    &self.open.append(output, &inputs, index, combine, write)?,
                    output,
                    "wrote",
                );
                Ok(())
            }
        }
    }

    pub(super) fn update(
        &self,
        set: &Path,
        options: UpdateOptions,
        index: &IndexOptions,
        combine: &CombineOptions,
        write: &WriteOptions,
    ) -> Outcome {
        let given =
            inputs::with_lists(&Vec::from_iter(options.given_inputs().iter().map(PathBuf::from)))?;
        let options = options.inputs(given.iter().map(|input| input.to_string_lossy()));
        let Update { added, changed, removed, summary, .. } =
            self.open.client()?.update(set, &options, index, combine, write)?;
        let Some(summary) = summary else {
            self.terminal.inform(&format!("{} is up to date", set.display()));
            return Ok(());
        };
        if options.is_dry_run() {
            self.terminal.finish();
            let mut out = stdout();
            for (sign, files) in [('+', &added), ('~', &changed), ('-', &removed)] {
                files.iter().try_for_each(|file| writeln!(out, "{sign} {}", printable(file)))?;
            }
            out.flush()?;
        }
        let (added, changed, removed) = (added.len(), changed.len(), removed.len());
        let verb = if options.is_dry_run() { "would write" } else { "wrote" };
        self.report(
            &summary,
            set,
            &format!("{added} added, {changed} changed, {removed} removed; {verb}"),
        );
        Ok(())
    }

    pub(super) fn verify(&self, refs: &Path, deep: bool) -> Outcome {
        let verified = self.open.index(refs, &IndexOptions::new())?.verify(deep)?;
        self.terminal.finish();
        let (sources, chunks, decoded) = (verified.sources, verified.chunks, verified.decoded);
        let mut out = stdout();
        writeln!(
            out,
            "ok: {sources} sources are unchanged, {chunks} chunks lie within them, and {decoded} were decoded"
        )?;
        Ok(out.flush()?)
    }

    pub(super) fn pack(
        &self,
        inputs: &[PathBuf],
        index: &IndexOptions,
        combine: &CombineOptions,
        output: &Path,
        pack: &PackOptions,
    ) -> Outcome {
        self.open.client()?.check_pack_output(output)?;
        let set = self.open.combine(inputs::with_lists(inputs)?, index, combine)?;
        let summary = set.pack(output, pack)?;
        self.report(&summary, output, "wrote");
        Ok(())
    }

    /// Refuses an output that cannot be written before a long run, not after it.
    fn check_output(&self, saving: &Saving) -> hdfref::Result<()> {
        self.open.check_output(output_of(saving))
    }

    fn save(&self, set: ReferenceSet<'static>, saving: &Saving) -> Outcome {
        let output = output_of(saving);
        if saving.dry_run {
            self.terminal.finish();
            let mut out = stdout();
            set.plan().lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
            set.arrays()
                .try_for_each(|(path, shape)| writeln!(out, "{} {shape:?}", printable(&path)))?;
            out.flush()?;
            self.report(&set.dry_run(output, &saving.write)?, output, "would write");
        } else {
            self.report(&set.save(output, &saving.write)?, output, "wrote");
        }
        // The process is about to end, which frees a large set much faster.
        std::mem::forget(set);
        Ok(())
    }

    fn report(&self, summary: &Summary, output: &Path, verb: &str) {
        for (path, reason) in &summary.skipped {
            self.terminal.warn(&format!("left out {path}: {reason}"));
        }
        for (path, key) in &summary.renamed {
            self.terminal
                .warn(&format!("renamed {path} to {key}, since Zarr cannot use that name"));
        }
        let sidecar =
            summary.sidecar.as_ref().map(|path| format!(", with the copies in {}", path.display()));
        let call = summary.opening_call(output).replace('\n', "\n  ");
        self.terminal.inform(&format!(
            "{verb} {}: {summary}{}\n  {call}",
            output.display(),
            sidecar.unwrap_or_default()
        ));
    }
}

fn output_of(saving: &Saving) -> &Path {
    saving.output.as_deref().unwrap_or(Path::new("OUT.json"))
}
