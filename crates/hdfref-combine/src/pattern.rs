//! Patterns over the names of variables and files.

use std::collections::HashSet;

use hdfref_core::{Error, Result};
use hdfref_io::location;

use hdfref_cf::time::{Calendar, DAY, Date, HOUR, MINUTE, SECOND};

/// The letter of each part of a date, and its digits.
const DATE_FIELDS: [(char, usize); 8] =
    [('Y', 4), ('y', 2), ('m', 2), ('d', 2), ('j', 3), ('H', 2), ('M', 2), ('S', 2)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token {
    Literal(char),
    One,
    Any,
    Integer,
    Text,
    DateField(char, usize),
}

/// What a pattern picks out of a name.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Found {
    Integer(i64),
    Text(String),
    Instant(i128),
}

/// A pattern that may match anywhere in a name.
pub(crate) struct Pattern(Vec<Token>);

impl Pattern {
    pub(crate) fn parse(pattern: &str) -> Result<Self> {
        let wrong = || {
            Error::invalid(format!("the pattern {pattern:?} does not pick out one label"))
                .with_remedy(
                    "use one {} for a number, one {text}, or a date made of %Y %m %d %j %H %M %S",
                )
        };
        let (mut tokens, mut rest) = (Vec::new(), pattern);
        while let Some(next) = rest.chars().next() {
            let field = DATE_FIELDS.iter().find(|(c, _)| rest.chars().nth(1) == Some(*c));
            let (token, length) = match (next, field) {
                _ if rest.starts_with("{}") => (Token::Integer, 2),
                _ if rest.starts_with("{text}") => (Token::Text, 6),
                _ if rest.starts_with("%%") => (Token::Literal('%'), 2),
                ('%', Some((letter, digits))) => (Token::DateField(*letter, *digits), 2),
                ('%', None) => return Err(wrong()),
                _ => (wildcard(next), next.len_utf8()),
            };
            tokens.push(token);
            rest = rest.get(length..).unwrap_or_default();
        }
        let picks = tokens.iter().filter(|t| matches!(t, Token::Integer | Token::Text)).count();
        let dates = tokens.iter().any(|token| matches!(token, Token::DateField(..)));
        let year = tokens.iter().any(|token| matches!(token, Token::DateField('Y' | 'y', _)));
        if (picks, dates) == (1, false) || (picks == 0 && year) {
            Ok(Self(tokens))
        } else {
            Err(wrong())
        }
    }

    /// The integer that follows `word`, at once or after one separator.
    pub(crate) fn integer_after(word: &str, name: &str) -> Option<Found> {
        [None, Some(Token::One)].into_iter().find_map(|separator| {
            let word = word.chars().map(Token::Literal);
            Self(word.chain(separator).chain([Token::Integer]).collect()).find(name)
        })
    }

    /// What it picks out of a file's name, or out of its whole `location` if it has a `/`.
    pub(crate) fn find_in_file(&self, location: &str) -> Option<Found> {
        match self.0.contains(&Token::Literal('/')) {
            true => self.find(&location.replace('\\', "/")),
            false => self.find(location::file_name(location)),
        }
    }

    /// What its leftmost match in `name` picks out. No match begins inside a number.
    fn find(&self, name: &str) -> Option<Found> {
        let mut matcher = Matcher::new(&self.0, name, false);
        let mut starts = name.char_indices().filter(|(at, c)| {
            !(c.is_ascii_digit()
                && name.get(..*at).is_some_and(|it| it.ends_with(|c: char| c.is_ascii_digit())))
        });
        starts.find_map(|(at, _)| {
            matcher.picked.clear();
            matcher.matches(0, at).then(|| interpret(&matcher.picked))?
        })
    }
}

/// Whether `wanted`, a name or a path with wildcards, stands for the variable at `path`.
pub(crate) fn selects(wanted: &str, path: &str) -> bool {
    let path = path.trim_start_matches('/');
    let name = if wanted.contains('/') { path } else { path.rsplit('/').next().unwrap_or(path) };
    fits(wanted.trim_start_matches('/'), name)
}

/// Whether `wanted` stands for the file's name, or if it has a `/` for the end of its `location`.
pub(crate) fn selects_file(wanted: &str, location: &str) -> bool {
    if !wanted.contains('/') {
        return fits(wanted, location::file_name(location));
    }
    let location = location.replace('\\', "/");
    fits(wanted, &location) || fits(&format!("*/{}", wanted.trim_start_matches("./")), &location)
}

/// Whether all of `name` is `wanted`, in which `*` and `?` are wildcards.
pub(crate) fn fits(wanted: &str, name: &str) -> bool {
    if !wanted.contains(['*', '?']) {
        return wanted == name;
    }
    let tokens: Vec<Token> = wanted.chars().map(wildcard).collect();
    Matcher::new(&tokens, name, true).matches(0, 0)
}

fn wildcard(character: char) -> Token {
    match character {
        '*' => Token::Any,
        '?' => Token::One,
        _ => Token::Literal(character),
    }
}

fn interpret(picked: &[(Token, &str)]) -> Option<Found> {
    match picked {
        [(Token::Integer, digits)] => return digits.parse().ok().map(Found::Integer),
        [(Token::Text, text)] => return Some(Found::Text((*text).into())),
        _ => {}
    }
    let field = |wanted: char| -> Option<u16> {
        let is_wanted = |token: &Token| matches!(token, Token::DateField(c, _) if *c == wanted);
        picked.iter().find(|(token, _)| is_wanted(token))?.1.parse().ok()
    };
    // Two-digit years are those of POSIX: 69 is 1969 and 68 is 2068.
    let year = field('Y')
        .or(field('y').map(|year| year.saturating_add(if year < 69 { 2000 } else { 1900 })))?;
    let [month, day] = ['m', 'd'].map(|letter| u8::try_from(field(letter).unwrap_or(1)).ok());
    let date = Date { year: year.into(), month: month?, day: day? };
    let mut instant = Calendar::Proleptic.midnight(date)?;
    for (letter, first, last, unit) in
        [('j', 1, 366, DAY), ('H', 0, 24, HOUR), ('M', 0, 59, MINUTE), ('S', 0, 60, SECOND)]
    {
        let value = Some(field(letter).unwrap_or(first)).filter(|v| (first..=last).contains(v))?;
        instant = instant.checked_add(i128::from(value.checked_sub(first)?).checked_mul(unit)?)?;
    }
    Some(Found::Instant(instant))
}

struct Matcher<'a> {
    tokens: &'a [Token],
    name: &'a str,
    /// Whether a match must reach the end of the name.
    whole: bool,
    picked: Vec<(Token, &'a str)>,
    /// Each token and position known not to match, so that wildcards cannot multiply the work.
    failed: HashSet<(usize, usize)>,
}

impl<'a> Matcher<'a> {
    fn new(tokens: &'a [Token], name: &'a str, whole: bool) -> Self {
        Self { tokens, name, whole, picked: Vec::new(), failed: HashSet::new() }
    }

    fn matches(&mut self, index: usize, at: usize) -> bool {
        let (rest, next) = (self.name.get(at..).unwrap_or_default(), index.saturating_add(1));
        let Some(&token) = self.tokens.get(index) else { return !self.whole || rest.is_empty() };
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        let first = rest.chars().next();
        let (shortest, longest) = match (token, first) {
            (Token::Any, _) => (0, rest.len()),
            (Token::Literal(wanted), Some(c)) if c == wanted => (c.len_utf8(), c.len_utf8()),
            (Token::One, Some(c)) => (c.len_utf8(), c.len_utf8()),
            (Token::Integer, _) if digits > 0 => (digits, digits),
            (Token::DateField(_, width), _) if digits >= width => (width, width),
            // Text that ends the pattern runs up to the file's extension.
            (Token::Text, _) if next == self.tokens.len() => {
                (rest.rfind('.').unwrap_or(rest.len()).max(1), rest.len())
            }
            (Token::Text, _) => (1, rest.len()),
            _ => return false,
        };
        if shortest < longest && self.failed.contains(&(index, at)) {
            return false;
        }
        let mut lengths = (shortest..=longest).filter(|length| rest.is_char_boundary(*length));
        let Some(length) = lengths.find(|length| self.matches(next, at.saturating_add(*length)))
        else {
            self.failed.insert((index, at));
            return false;
        };
        if matches!(token, Token::Integer | Token::Text | Token::DateField(..)) {
            self.picked.push((token, rest.get(..length).unwrap_or_default()));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(pattern: &str, name: &str) -> Option<Found> {
        Pattern::parse(pattern).unwrap().find(name)
    }

    #[test]
    fn picks_numbers_and_text() {
        assert_eq!(find("r{}i", "tas_rcp45_r12i1p1.nc"), Some(Found::Integer(12)));
        assert_eq!(find("{}.nc", "run7_0042.nc"), Some(Found::Integer(42)));
        assert_eq!(
            find("Amon_{text}_", "tas_Amon_CESM-2_x_y.nc"),
            Some(Found::Text("CESM-2".into()))
        );
        assert_eq!(find("tas_{text}", "tas_Köln.v2.nc"), Some(Found::Text("Köln.v2".into())));
        assert_eq!(find("r{}i", "tas.nc"), None);
    }

    #[test]
    fn picks_dates() {
        let at = |seconds: i128| Some(Found::Instant(seconds * SECOND));
        assert_eq!(find("%Y%m%d%H%M%S", "T63_20230420065041.h5"), at(1_681_973_441));
        assert_eq!(find("_s%Y%j%H%M", "G16_s20181830433000.nc"), at(1_530_505_980));
        assert_eq!(find("%Y%m%d", "99999999_19700102.nc"), at(86_400));
        assert_eq!(find("%Y%m%d", "20230230.nc"), None);
    }

    #[test]
    fn refuses_patterns_without_one_label() {
        for pattern in ["plain", "{}_{}", "%m%d", "%Y{}", "%Q"] {
            assert!(Pattern::parse(pattern).is_err(), "{pattern}");
        }
    }

    #[test]
    fn many_wildcards_stay_quick() {
        assert_eq!(find(&format!("{}b{{}}", "*a".repeat(30)), &"a".repeat(200)), None);
    }
}
