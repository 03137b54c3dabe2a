//! XML as a tree of bounded depth. Only the five standard entities are known.

use std::borrow::Cow;
use std::str::FromStr;

use hdfref_core::{Error, ErrorKind, Limits, Result};
use quick_xml::events::attributes::Attributes;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, escape};

/// An element. Names are without their prefixes.
#[derive(Debug, Default)]
pub(super) struct Node<'t> {
    pub(super) tag: &'t str,
    attributes: Vec<(&'t str, Cow<'t, str>)>,
    pub(super) text: String,
    pub(super) children: Vec<Node<'t>>,
    /// Its `chunk` elements, which are not among its children.
    pub(super) chunks: Vec<Tag<'t>>,
}

/// An opening tag whose attributes are not parsed yet. Chunks are many, and have nothing else.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tag<'t> {
    name: &'t str,
    attributes: &'t str,
}

impl<'t> Tag<'t> {
    /// The one in `text` that `event` stands for, which starts at `start`. It outlives the event.
    fn of(text: &'t str, start: usize, event: &BytesStart<'_>) -> Result<Self> {
        let inner = text.get(start..).and_then(|it| it.strip_prefix('<')?.get(..event.len()));
        let parts = inner.and_then(|it| it.split_at_checked(event.name().0.len()));
        let (name, attributes) = parts.ok_or_else(|| malformed("a tag is out of place"))?;
        Ok(Self { name: local(name), attributes })
    }

    /// Visits the name and the value of each attribute.
    #[inline]
    pub(super) fn visit(self, mut visit: impl FnMut(&'t str, Cow<'t, str>)) -> Result<()> {
        // The parser gives bytes of this text, which need not be checked for UTF-8 again.
        let text_of = |bytes: &[u8]| {
            let start = bytes.as_ptr().addr().checked_sub(self.attributes.as_ptr().addr());
            let text = start.and_then(|start| self.attributes.get(start..)?.get(..bytes.len()));
            text.ok_or_else(|| malformed("an attribute is out of place"))
        };
        // Looking for repeated names would take quadratic time.
        for attribute in Attributes::new(self.attributes, 0).with_checks(false) {
            let attribute = attribute.map_err(malformed)?;
            let value = escape::unescape(text_of(&attribute.value)?).map_err(malformed)?;
            visit(local(text_of(attribute.key.0)?), value);
        }
        Ok(())
    }

    fn into_node(self) -> Result<Node<'t>> {
        let mut node = Node { tag: self.name, ..Node::default() };
        self.visit(|name, value| node.attributes.push((name, value))).map(|()| node)
    }
}

fn local(name: &str) -> &str {
    let colon = name.bytes().rposition(|byte| byte == b':');
    colon.and_then(|at| name.get(at.saturating_add(1)..)).unwrap_or(name)
}

/// The `value` of the attribute `name` of a `tag` element, which must have it, as a `T`.
pub(super) fn parsed<T: FromStr>(tag: &str, name: &str, value: Option<&str>) -> Result<T> {
    let value = value.and_then(|it| it.trim_ascii().parse().ok());
    value.ok_or_else(|| Error::corrupt(format!("a {tag} element has no valid {name}")))
}

impl<'t> Node<'t> {
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(known, _)| *known == name).map(|(_, value)| &**value)
    }

    /// The attribute `name`, which it must have, as a `T`.
    pub(super) fn parsed<T: FromStr>(&self, name: &str) -> Result<T> {
        parsed(self.tag, name, self.get(name))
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

pub(super) fn parse<'t>(text: &'t str, limits: &Limits) -> Result<Node<'t>> {
    let text = text.trim_start_matches('\u{feff}');
    let (mut reader, mut open_nodes, mut count) =
        (Reader::from_str(text), Vec::<Node<'t>>::new(), 0u64);
    loop {
        let start = usize::try_from(reader.buffer_position()).unwrap_or(usize::MAX);
        let (mut closed, mut more_text) = (None, None);
        match reader.read_event().map_err(malformed)? {
            ref event @ (Event::Start(ref tag) | Event::Empty(ref tag)) => {
                let (tag, is_empty) =
                    (Tag::of(text, start, tag)?, matches!(event, Event::Empty(_)));
                count = count.saturating_add(1);
                let holder = open_nodes.last_mut().filter(|_| tag.name == "chunk");
                let is_listed = holder.map(|it| it.chunks.push(tag)).is_some();
                if !is_empty {
                    open_nodes.push(tag.into_node()?);
                } else if !is_listed {
                    closed = Some(tag.into_node()?);
                }
            }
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
        Limits::check(
            "the nesting of XML",
            open_nodes.len() as u64,
            limits.max_depth,
            "max_depth",
        )?;
        Limits::check("the number of XML elements", count, limits.max_objects, "max_objects")?;
        match (open_nodes.last_mut(), closed, more_text) {
            (None, Some(root), _) => return Ok(root),
            (Some(parent), Some(child), _) if child.tag != "chunk" => parent.children.push(child),
            (Some(leaf), _, Some(part)) if leaf.children.is_empty() && leaf.chunks.is_empty() => {
                leaf.text.push_str(&part)
            }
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

    #[test]
    fn chunks_are_listed_whether_or_not_their_tags_close_themselves() {
        let text = "<a><x:chunk n='1'/> <chunk\nn=\"&#50;\" e=''></chunk><b/></a>";
        let (root, mut found) = (parse(text, &Limits::default()).unwrap(), Vec::new());
        for chunk in &root.chunks {
            chunk.visit(|name, value| found.push(format!("{name}={value}"))).unwrap();
        }
        assert_eq!((found.join(" "), root.children.len()), ("n=1 n=2 e=".into(), 1));
    }
}
