//! The `templates` and `gen` of version 1, by fsspec's rules.

use std::collections::BTreeMap;

use hdfref_core::{Budget, Error, Result};

pub(super) type Templates = BTreeMap<String, String>;

/// `url` with each `{{name}}` filled in. Any more than that takes Jinja.
pub(super) fn fill_in(url: &str, templates: &Templates, budget: &Budget) -> Result<String> {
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
            return Jinja::new(templates, budget)?.render(url, &BTreeMap::new(), budget);
        };
        filled.push_str(text);
        rest = after;
    }
    filled.push_str(&rest.replace("}}}}", "}"));
    budget.charge(filled.len() as u64).map(|()| filled)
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

    /// The most bytes that one of its values takes.
    fn weight(&self) -> u64 {
        let Self::List(values) = self else { return 8 };
        values.iter().map(|value| value.to_string().len() as u64).fold(8, u64::max)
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
        budget: &Budget,
        mut visit: impl FnMut(Generated) -> Result<()>,
    ) -> Result<()> {
        let jinja = Jinja::new(templates, budget)?;
        let weight = self.dimensions.values().map(Dimension::weight).fold(0, u64::saturating_add);
        let ranges: Vec<_> = self.dimensions.values().map(|dimension| 0..dimension.len()).collect();
        hdfref_model::grid::for_each_position(&ranges, |position| {
            budget.charge(weight)?;
            let named = self.dimensions.iter().zip(position);
            let variables = named
                .map(|((name, values), at)| (name.as_str(), values.at(*at).unwrap_or_default()))
                .collect();
            let render = |template: &str| jinja.render(template, &variables, budget);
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
    fn new(templates: &Templates, budget: &Budget) -> Result<Self> {
        let mut environment = Self::environment();
        for (name, text) in templates.clone() {
            budget.charge(name.len().saturating_add(text.len()).max(1) as u64)?;
            if text.contains("{{") {
                // A template with variables of its own is called like a function.
                let call = move |arguments: minijinja::value::Kwargs| {
                    Self::evaluate(&Self::environment(), &text, minijinja::Value::from(arguments))
                };
                environment.add_function(name, call);
            } else {
                environment.add_global(name, text);
            }
        }
        Ok(Self(environment))
    }

    fn environment() -> minijinja::Environment<'static> {
        let mut environment = minijinja::Environment::empty();
        environment.set_undefined_behavior(minijinja::UndefinedBehavior::Strict);
        environment.set_fuel(Some(256));
        environment
    }

    fn render(&self, template: &str, variables: &Variables<'_>, budget: &Budget) -> Result<String> {
        let variables = minijinja::Value::from_serialize(variables);
        let text = Self::evaluate(&self.0, template, variables).map_err(|error| {
            Error::unsupported(format!("the template {template} cannot be filled in: {error}"))
        })?;
        budget.charge(template.len().saturating_add(text.len()) as u64).map(|()| text)
    }

    fn evaluate(
        environment: &minijinja::Environment<'_>,
        template: &str,
        variables: minijinja::Value,
    ) -> Result<String, minijinja::Error> {
        let fail =
            |cause| Err(minijinja::Error::new(minijinja::ErrorKind::InvalidOperation, cause));
        // Jinja's compiler recurses once for each operator.
        if template.len() > 1024 || template.contains("{%") {
            return fail("it is over 1024 bytes long, or has statements");
        }
        if variables.to_string().len() > MOST_BYTES {
            return fail("its variables are too long");
        }
        let is_number = |name: &str| variables.get_attr(name).is_ok_and(|value| value.is_number());
        if !multiplies_only_numbers(template, is_number) {
            return fail("it may repeat text or a list");
        }
        let text = environment.render_str(template, variables)?;
        if text.len() > MOST_BYTES { fail("the result is too long") } else { Ok(text) }
    }
}

/// Whether `*` meets nothing but numbers. On anything else it repeats, at no cost in fuel.
#[cfg(feature = "jinja")]
fn multiplies_only_numbers(template: &str, is_number: impl Fn(&str) -> bool) -> bool {
    let is_arithmetic = |expression: &str| {
        let mut operands = expression.split(['+', '-', '*', '/', '%', '(', ')']).map(str::trim);
        let has_tuple =
            expression.split('(').skip(1).any(|rest| rest.trim_start().starts_with(')'));
        !has_tuple
            && operands.all(|it| it.bytes().all(|byte| byte.is_ascii_digit()) || is_number(it))
    };
    let mut expressions = template.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    // Only quotes and braces could hide where an expression ends.
    !template.contains('*')
        || expressions
            .all(|it| !it.contains(['\'', '"', '{']) && (!it.contains('*') || is_arithmetic(it)))
}

#[cfg(not(feature = "jinja"))]
struct Jinja;

#[cfg(not(feature = "jinja"))]
impl Jinja {
    fn new(_: &Templates, _: &Budget) -> Result<Self> {
        Ok(Self)
    }

    fn render(&self, template: &str, _: &Variables<'_>, _: &Budget) -> Result<String> {
        let error = Error::unsupported(format!(
            "the template {template} needs Jinja, which is not in this build"
        ));
        Err(error.with_remedy(
            "rewrite the set with `hdfref convert`, or build with the feature `jinja`",
        ))
    }
}
