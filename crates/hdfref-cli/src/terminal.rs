//! Standard error: notes, the progress bar, and text that cannot steer the terminal.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use hdfref::{Monitor, Stage};
use indicatif::{ProgressBar, ProgressStyle};

use crate::signals::Signals;

/// Runs shorter than this show no bar.
const PATIENCE: Duration = Duration::from_millis(300);

/// `text` on one line, with its control characters spelled out.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    text.chars()
        .map(
            |next| {
                if next.is_control() { next.escape_debug().collect() } else { String::from(next) }
            },
        )
        .collect()
}

#[derive(Clone)]
pub(crate) struct Terminal {
    pub(crate) signals: Signals,
    quiet: bool,
    /// When the bar may first show, if there is a terminal to show it on.
    show_from: Option<Instant>,
    bar: Arc<Mutex<Option<(Stage, ProgressBar)>>>,
    notes: Arc<Mutex<HashSet<String>>>,
}

impl Terminal {
    pub(crate) fn new(quiet: bool) -> Self {
        let show_from = (!quiet && io::stderr().is_terminal()).then(|| Instant::now() + PATIENCE);
        Self {
            signals: Signals::default(),
            quiet,
            show_from,
            bar: Arc::default(),
            notes: Arc::default(),
        }
    }

    /// Takes the bar away.
    pub(crate) fn finish(&self) {
        if let Some((_, bar)) = self.bar.lock().unwrap_or_else(PoisonError::into_inner).take() {
            bar.finish_and_clear();
        }
    }

    /// Says what went well, unless asked to be quiet.
    pub(crate) fn inform(&self, message: &str) {
        if !self.quiet {
            self.print(message);
        }
    }

    pub(crate) fn warn(&self, message: &str) {
        self.print(&format!("warning: {message}"));
    }

    /// Says what went wrong.
    pub(crate) fn fail(&self, message: &str) {
        self.print(&format!("error: {message}"));
    }

    fn print_once(&self, message: String) {
        if self.notes.lock().unwrap_or_else(PoisonError::into_inner).insert(message.clone()) {
            self.print(&message);
        }
    }

    fn print(&self, message: &str) {
        self.finish();
        let lines: Vec<_> = message.lines().map(printable).collect();
        // There is nowhere left to report that standard error is closed.
        let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
    }
}

impl Monitor for Terminal {
    fn progress(&self, stage: Stage, done: u64, total: u64) {
        if self.show_from.is_none_or(|from| Instant::now() < from) {
            return;
        }
        let mut current = self.bar.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, finished)) = current.take_if(|(shown, _)| *shown != stage) {
            finished.finish_and_clear();
        }
        let (_, bar) = current.get_or_insert_with(|| (stage, new_bar(stage)));
        bar.set_length(total);
        bar.set_position(done);
    }

    fn spelling(&self) -> hdfref::Spelling {
        hdfref::Spelling::CommandLine
    }

    fn note(&self, message: &str) {
        self.print_once(format!("note: {message}"));
    }

    fn warn(&self, message: &str) {
        self.print_once(format!("warning: {message}"));
    }

    fn is_cancelled(&self) -> bool {
        self.signals.have_come()
    }
}

fn new_bar(stage: Stage) -> ProgressBar {
    let doing = match stage {
        Stage::Index => "indexing",
        Stage::Copy => "copying",
        Stage::Verify => "verifying",
        _ => "reading",
    };
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}, {eta} left");
    ProgressBar::no_length()
        .with_message(doing)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
