//! XML as a tree of bounded depth. Only the five standard entities are known.

use std::borrow::Cow;
use std::str::FromStr;

use hdfref_core::{Error, ErrorKind, Limits, Result};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, escape};

/// An element. Names are without their prefixes.
#[derive(Debug, Default)]
pub(super) struct Node<'t> {
    pub(super) tag: &'t str,
    attributes: Vec<(&'t str, Cow<'t, str>)>,
    pub(super) text: String,
    pub(super) children: Vec<Node<'t>>,
}

impl<'t> Node<'t> {
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| *known == name).map(|(_, value)| &**value)
    }

    /// The attribute `name`, which it must have, as a `T`.
    pub(super) fn parsed<T: FromStr>(&self, name: &str) -> Result<T> {
        let value = self.get(name).and_then(|it| it.trim().parse().ok());
        value.ok_or_else(|| Error::corrupt(format!("a {} element has no valid {name}", self.tag)))
    }

    pub(super) fn all(&self, tag: &'static str) -> impl Iterator<Item = &Node<'t>> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    pub(super) fn child(&self, tag: &'static str) -> Option<&Node<'t>> {
        self.all(tag).next()
    }
}

fn malformed(error: impl std::fmt::Display) -> Error {
    Error::corrupt(format!("it is not well-formed XML: {error}"))
}

/// The element whose opening tag has the content `inner`.
fn open(inner: &str) -> Result<Node<'_>> {
    let local = |name| str::rsplit(name, ':').next().unwrap_or(name);
    let name = inner.split(|it: char| it.is_ascii_whitespace()).next().unwrap_or_default();
    let (mut node, mut each) = (
        Node { tag: local(name), ..Node::default() },
        quick_xml::events::attributes::Attributes::new(inner, name.len()),
    );
    // Looking for repeated names would take quadratic time.
    for attribute in each.with_checks(false) {
        let attribute = attribute.map_err(malformed)?;
        let Cow::Borrowed(value) = attribute.value else { continue };
        let [key, value] = [attribute.key.0, value].map(str::from_utf8);
        node.attributes.push((
            local(key.map_err(malformed)?),
            escape::unescape(value.map_err(malformed)?).map_err(malformed)?,
        ));
    }
    Ok(node)
}

pub(super) fn parse<'t>(text: &'t str, limits: &Limits) -> Result<Node<'t>> {
    let text = text.trim_start_matches('\u{feff}');
    let (mut reader, mut open_nodes, mut count) =
        (Reader::from_str(text), Vec::<Node<'t>>::new(), 0u64);
    loop {
        let start = usize::try_from(reader.buffer_position()).unwrap_or(usize::MAX);
        // The tag's own text outlives the event.
        let opened = |tag: &BytesStart<'_>| {
            open(
                text.get(start..)
                    .and_then(|it| it.strip_prefix('<')?.get(..tag.len()))
                    .ok_or_else(|| malformed("a tag is out of place"))?,
            )
        };
        let (mut closed, mut more_text) = (None, None);
        match reader.read_event().map_err(malformed)? {
            Event::Start(tag) => open_nodes.push(opened(&tag)?),
            Event::Empty(tag) => closed = Some(opened(&tag)?),
            Event::End(_) => closed = open_nodes.pop(),
            Event::Text(part) => more_text = Some(part.decode().map_err(malformed)?),
            Event::CData(part) => more_text = Some(part.decode().map_err(malformed)?),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", name.decode().map_err(malformed)?);
                more_text =
                    Some(escape::unescape(&reference).map_err(malformed)?.into_owned().into());
            }
            Event::DocType(_) => {
                return Err(Error::unsupported(
                    "it has a document type, which could define entities",
                ));
            }
            Event::Eof => {
                return Err(Error::new(
                    ErrorKind::Truncated,
                    "the file is truncated: its XML is not closed",
                ));
            }
            _ => {}
        }
        count = count.saturating_add(closed.is_some().into());
        Limits::check(
            "the nesting of XML",
            open_nodes.len() as u64,
            limits.max_depth,
            "max_depth",
        )?;
        Limits::check("the number of XML elements", count, limits.max_objects, "max_objects")?;
        match (open_nodes.last_mut(), closed, more_text) {
            (None, Some(root), _) => return Ok(root),
            (Some(parent), Some(child), _) => parent.children.push(child),
            (Some(leaf), _, Some(part)) if leaf.children.is_empty() => leaf.text.push_str(&part),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_standard_entities_are_known() {
        let parse = |text| parse(text, &Limits::default());
        let root =
            parse("<?xml version='1.0'?>\n<a x:b='&lt;'> <x:c>1 &amp; &#50;</x:c><d e=\"f\"/></a>")
                .unwrap();
        assert_eq!((root.get("b"), &*root.child("c").unwrap().text), (Some("<"), "1 & 2"));
        assert_eq!(root.child("d").unwrap().get("e"), Some("f"));
        assert!(
            parse("<a>&mine;</a>").is_err() && parse("<!DOCTYPE a [<!ENTITY b 'c'>]><a/>").is_err()
        );
        assert_eq!(parse("<a><b>").unwrap_err().kind(), ErrorKind::Truncated);
    }
}
