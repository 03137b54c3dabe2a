//! `ls`: the objects of a file or a set, as a tree or as JSON.

mod facts;
mod json;
mod provenance;
mod tree;

use hdfref::{Error, ErrorKind, File, Spelling};

use self::facts::Facts;
use crate::arguments::Listing;
use crate::failure::Outcome;
use crate::terminal::Terminal;

pub(super) fn run(file: &File<'_>, listing: &Listing, terminal: &Terminal) -> Outcome {
    let start =
        file.root().get(listing.path.as_ref().map_or(&b"/"[..], |it| it.as_encoded_bytes()))?;
    let entries = listing.depth.map_or_else(|| start.walk(), |depth| start.walk_to_depth(depth))?;
    let all = Facts::of_all(file, &entries, !listing.json)?;
    let made_of = if listing.path.is_none() { file.provenance()? } else { None };
    terminal.finish();
    if listing.json {
        json::write(&all, made_of.as_ref())?;
    } else {
        tree::write(file, &all, !listing.no_attributes)?;
        made_of.iter().try_for_each(provenance::write)?;
    }

    // What could be listed is listed, but a listing with damage in it does not count as a success.
    let mut damaged = 0;
    for problem in all.into_iter().flat_map(|facts| facts.problems) {
        damaged += usize::from(problem.kind() != ErrorKind::Unsupported);
        terminal.warn(&problem.in_file(file.location()).message().spelled(Spelling::CommandLine));
    }
    if damaged == 0 {
        return Ok(());
    }
    let cause = format!("the listing is incomplete: see the {damaged} warnings above");
    Err(Error::invalid(cause).in_file(file.location()).into())
}
