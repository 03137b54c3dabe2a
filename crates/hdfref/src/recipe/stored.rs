//! The recipe as the `hdfref` block holds it. Sets outlive releases, so add only optional fields.

use std::collections::HashSet;
use std::sync::Arc;

use hdfref_combine::Combined;
use hdfref_core::{Error, Result, Setting, message};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ledger::Ledger;

/// These name paths that a run writes to, which no set may choose, or say where the set itself lies.
const OF_ONE_RUN: [&str; 5] = ["cache", "report", "branch", "message", "into"];

/// How a set was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    pub(crate) inputs: Vec<String>,
    #[serde(skip_serializing_if = "Choices::is_empty")]
    pub(crate) index: Choices,
    #[serde(skip_serializing_if = "Choices::is_empty")]
    pub(crate) combine: Choices,
    #[serde(skip_serializing_if = "Choices::is_empty")]
    pub(crate) write: Choices,
    /// The group and the name of each dimension that the inputs were joined along.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) joined: Vec<(String, String)>,
}

impl Recipe {
    /// The files, folders and globs as they were given, but absolute and without secrets.
    pub fn inputs(&self) -> &[String] {
        &self.inputs
    }

    /// The name and the value, as JSON, of each option that is not at its default.
    pub fn options(&self) -> impl Iterator<Item = (&str, String)> {
        let all = [&self.index, &self.combine, &self.write].into_iter().flat_map(|it| &it.0);
        all.map(|(name, value)| (name.as_str(), value.to_string()))
    }

    /// Whether both take the same from each file, and a set of either holds that in the same way.
    pub(crate) fn indexes_like(&self, other: &Self) -> bool {
        let deciding = |recipe: &Self| {
            let labels = ["label", "tree"].map(|name| recipe.combine.0.get(name).cloned());
            let index = recipe.index.clone().without("sel").without("isel");
            (index, labels, recipe.write.clone().without("max_copy"))
        };
        deciding(self) == deciding(other)
    }

    /// Adds those of `inputs` that it does not name yet.
    pub(crate) fn add(&mut self, inputs: Vec<String>) {
        let mut seen: HashSet<String> = self.inputs.iter().cloned().collect();
        self.inputs.extend(inputs.into_iter().filter(|input| seen.insert(input.clone())));
    }

    /// Puts the option `name` back to its default.
    pub(crate) fn forget(&mut self, name: &str) -> Result<()> {
        let key = name.trim_start_matches('-').replace('-', "_");
        let groups = [&mut self.index, &mut self.combine, &mut self.write];
        if groups.into_iter().filter_map(|group| group.0.remove(&key)).count() > 0 {
            return Ok(());
        }
        let held = Vec::from_iter(self.options().map(|(name, _)| name)).join(", ");
        let cause = message![Setting::text("forget", name), ": the recipe has no such option"];
        Err(Error::invalid(cause).with_remedy(format!("it has [{held}]")))
    }
}

/// Those of one group of options that are not at their defaults, by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Choices(Map<String, Value>);

fn members(options: &impl Serialize) -> Map<String, Value> {
    if let Ok(Value::Object(members)) = serde_json::to_value(options) {
        members
    } else {
        Map::new()
    }
}

impl Choices {
    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn without(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }

    /// Takes over what `given` chooses, and gives the options that then hold for this run.
    pub(crate) fn amend<T: Default + Serialize + DeserializeOwned>(
        &mut self,
        given: &T,
    ) -> Result<T> {
        let (usual, mut given) = (members(&T::default()), members(given));
        given.retain(|name, value| usual.get(name) != Some(value));
        let is_kept = |name: &String, _: &mut Value| !OF_ONE_RUN.contains(&name.as_str());
        self.0.retain(is_kept);
        self.0.extend(given);
        if let Some(unknown) = self.0.keys().find(|name| !usual.contains_key(*name)) {
            let cause = format!("the set's recipe has the option {unknown:?}, which is unknown");
            return Err(Error::unsupported(cause).with_remedy("upgrade hdfref"));
        }
        let options = serde_json::from_value(self.0.clone().into()).map_err(malformed);
        self.0.retain(is_kept);
        options
    }
}

fn malformed(error: serde_json::Error) -> Error {
    Error::corrupt(format!("the set's recipe is malformed: {error}"))
}

/// A recipe with its ledger.
#[derive(Clone, Debug)]
pub(crate) struct Memory {
    pub(crate) recipe: Recipe,
    ledger: LedgerForm,
}

#[derive(Clone, Debug)]
enum LedgerForm {
    /// Of a set that has just been combined.
    Open(Arc<Ledger>),
    /// Of a set that was loaded. Only an update has to decode it.
    Text(String),
}

impl Memory {
    pub(crate) fn new(recipe: Recipe, ledger: Option<Ledger>) -> Self {
        let ledger =
            ledger.map_or(LedgerForm::Text(String::new()), |it| LedgerForm::Open(it.into()));
        Self { recipe, ledger }
    }

    /// That of a set which has just been `combined`, with the `ledger` that was opened for it.
    pub(crate) fn of(recipe: Recipe, mut ledger: Ledger, combined: &Combined) -> Self {
        ledger.close(&combined.dataset);
        let joined =
            combined.dimensions.iter().map(|it| (it.group.clone(), it.name.clone())).collect();
        Self::new(Recipe { joined, ..recipe }, Some(ledger))
    }

    pub(crate) fn parse(mut stored: Value) -> Result<Self> {
        let ledger = stored.get_mut("ledger").map(Value::take);
        let text = if let Some(Value::String(text)) = ledger { text } else { String::new() };
        Ok(Self {
            recipe: Recipe::deserialize(stored).map_err(malformed)?,
            ledger: LedgerForm::Text(text),
        })
    }

    /// The options that its set is written with when `given` are, and what that set remembers.
    pub(crate) fn for_writing<T: Clone + Default + Serialize + DeserializeOwned>(
        &self,
        given: &T,
    ) -> Result<(T, Option<Value>)> {
        let mut write = self.recipe.write.clone();
        if let LedgerForm::Open(_) = self.ledger {
            return Ok((write.amend(given)?, Some(self.stored(write))));
        }
        // A loaded set is only converted. If its files move, its recipe no longer leads to them.
        let (mut write, mut own) = (write.without("zarr"), Choices::default());
        write.amend(given).and(own.amend(given))?;
        Ok((given.clone(), (!own.has("replace_prefix")).then(|| self.stored(write))))
    }

    fn stored(&self, write: Choices) -> Value {
        let mut members = members(&Recipe { write, ..self.recipe.clone() });
        let text = match &self.ledger {
            LedgerForm::Open(ledger) => ledger.encode().unwrap_or_default(),
            LedgerForm::Text(text) => text.clone(),
        };
        members.extend((!text.is_empty()).then(|| ("ledger".into(), text.into())));
        members.into()
    }

    /// Its ledger. Without one that this release can use, every input is indexed again.
    pub(crate) fn ledger(&self) -> Arc<Ledger> {
        match &self.ledger {
            LedgerForm::Open(ledger) => Arc::clone(ledger),
            LedgerForm::Text(text) => Ledger::decode(text).unwrap_or_default().into(),
        }
    }
}
