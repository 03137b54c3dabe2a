//! The `templates` and `gen` of version 1, by fsspec's rules.

use std::collections::BTreeMap;

use hdfref_parse::{Error, Result};

pub(super) type Templates = BTreeMap<String, String>;

/// `url` with each `{{name}}` filled in. Any more than that takes Jinja.
pub(super) fn fill_in(url: &str, templates: &Templates) -> Result<String> {
    if templates.is_empty() || !url.contains("{{") {
        return Ok(url.into());
    }
    let (mut filled, mut rest) = (String::new(), url);
    while let Some((before, after)) = rest.split_once("{{") {
        filled.push_str(&before.replace("}}}}", "}"));
        if let Some(after) = after.strip_prefix("{{") {
            filled.push('{');
            rest = after;
            continue;
        }
        let named = after
            .split_once("}}")
            .and_then(|(name, after)| Some((templates.get(name.trim())?, after)));
        let Some((text, after)) =
            named.filter(|(text, _)| !text.contains("{{") && filled.len() < MOST_BYTES)
        else {
            return Jinja::new(templates).render(url, &BTreeMap::new());
        };
        filled.push_str(text);
        rest = after;
    }
    filled.push_str(&rest.replace("}}}}", "}"));
    Ok(filled)
}

/// The longest key or URL that a template may give.
const MOST_BYTES: usize = 1 << 16;

/// One entry of `gen`: a reference for each combination of its dimensions' values.
#[derive(serde::Deserialize)]
pub(super) struct Generator {
    key: String,
    url: String,
    offset: Option<String>,
    length: Option<String>,
    dimensions: BTreeMap<String, Dimension>,
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Dimension {
    List(Vec<serde_json::Value>),
    Range { start: Option<i64>, stop: i64, step: Option<i64> },
}

impl Dimension {
    fn len(&self) -> u64 {
        match *self {
            Self::List(ref values) => values.len() as u64,
            Self::Range { start, stop, step } => {
                let (start, step) = (start.unwrap_or(0), step.unwrap_or(1));
                let moves_towards = step != 0 && (stop > start) == (step > 0);
                if moves_towards { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 }
            }
        }
    }

    fn at(&self, index: u64) -> Option<serde_json::Value> {
        match self {
            Self::List(values) => values.get(usize::try_from(index).ok()?).cloned(),
            Self::Range { start, step, .. } => Some(
                i64::try_from(index)
                    .ok()?
                    .checked_mul(step.unwrap_or(1))?
                    .checked_add(start.unwrap_or(0))?
                    .into(),
            ),
        }
    }
}

/// A generated key, its URL, and its offset and length unless it is the whole file.
pub(super) type Generated = (String, String, Option<(u64, u64)>);

impl Generator {
    /// How many references it stands for.
    pub(super) fn len(&self) -> u64 {
        self.dimensions.values().fold(1, |all, dimension| all.saturating_mul(dimension.len()))
    }

    pub(super) fn for_each(
        &self,
        templates: &Templates,
        mut visit: impl FnMut(Generated) -> Result<()>,
    ) -> Result<()> {
        let jinja = Jinja::new(templates);
        let ranges: Vec<_> = self.dimensions.values().map(|dimension| 0..dimension.len()).collect();
        hdfref_model::grid::for_each_position(&ranges, |position| {
            let named = self.dimensions.iter().zip(position);
            let variables = named
                .map(|((name, values), at)| (name.as_str(), values.at(*at).unwrap_or_default()))
                .collect();
            let render = |template: &str| jinja.render(template, &variables);
            let number = |template: &str| {
                render(template)?
                    .trim()
                    .parse()
                    .map_err(|_| Error::corrupt(format!("{template} does not give a whole number")))
            };
            let range = match (&self.offset, &self.length) {
                (Some(offset), Some(length)) => Some((number(offset)?, number(length)?)),
                (None, None) => None,
                _ => {
                    return Err(Error::corrupt(
                        "an entry of gen has only one of offset and length",
                    ));
                }
            };
            visit((render(&self.key)?, render(&self.url)?, range))
        })
    }
}

type Variables<'a> = BTreeMap<&'a str, serde_json::Value>;

#[cfg(feature = "jinja")]
struct Jinja(minijinja::Environment<'static>);

#[cfg(feature = "jinja")]
impl Jinja {
    fn new(templates: &Templates) -> Self {
        let mut environment = Self::environment();
        for (name, text) in templates.clone() {
            if text.contains("{{") {
                // A template with variables of its own is called like a function.
                let call = move |arguments: minijinja::value::Kwargs| {
                    Self::environment().render_str(&text, minijinja::Value::from(arguments))
                };
                environment.add_function(name, call);
            } else {
                environment.add_global(name, text);
            }
        }
        Self(environment)
    }

    fn environment() -> minijinja::Environment<'static> {
        let mut environment = minijinja::Environment::empty();
        environment.set_undefined_behavior(minijinja::UndefinedBehavior::Strict);
        environment.set_fuel(Some(256));
        environment
    }

    fn render(&self, template: &str, variables: &Variables<'_>) -> Result<String> {
        let fail = |cause: &dyn std::fmt::Display| {
            Error::unsupported(format!("the template {template} cannot be filled in: {cause}"))
        };
        if template.contains("{%") {
            return Err(fail(&"it has statements"));
        }
        let text = self.0.render_str(template, variables).map_err(|error| fail(&error))?;
        if text.len() > MOST_BYTES { Err(fail(&"the result is too long")) } else { Ok(text) }
    }
}

#[cfg(not(feature = "jinja"))]
struct Jinja;

#[cfg(not(feature = "jinja"))]
impl Jinja {
    fn new(_: &Templates) -> Self {
        Self
    }

    fn render(&self, template: &str, _: &Variables<'_>) -> Result<String> {
        let error = Error::unsupported(format!(
            "the template {template} needs Jinja, which is not in this build"
        ));
        Err(error.with_remedy(
            "rewrite the set with `hdfref convert`, or build with the feature `jinja`",
        ))
    }
}
