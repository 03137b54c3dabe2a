//! One JSON object of options, from which each group takes its own.

use hdfref_core::{Error, Result, Setting, Spelling, message};
use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned, Deserializer, Visitor};
use serde_json::{Map, Value};

use super::lenient::Lenient;

/// Options by name, as a configuration file or another language gives them.
///
/// One name stands for a list of one, a mapping for pairs and `"2GiB"` for a number of bytes. `null`
/// is the default.
///
/// ```
/// use hdfref::{CombineOptions, Settings, Spelling, WriteOptions};
///
/// let json = r#"{"concat": "time", "label": {"run": "name:r{}"}, "max_copy": "2GiB"}"#;
/// let mut settings = Settings::from_json(json, Spelling::Rust)?;
/// let (combine, write): (CombineOptions, WriteOptions) = (settings.take()?, settings.take()?);
/// settings.finish()?;
/// assert_eq!(write, WriteOptions::new().max_copy(2 << 30));
/// # Ok::<(), hdfref::Error>(())
/// ```
pub struct Settings {
    given: Map<String, Value>,
    /// Those that some group has taken. Another may take them too.
    taken: Vec<String>,
    spelling: Spelling,
}

impl Settings {
    /// The members of the object in `json`, which are named as in `spelling`.
    ///
    /// # Errors
    /// If it is no JSON object.
    pub fn from_json(json: &str, spelling: Spelling) -> Result<Self> {
        let mut given: Map<String, Value> = serde_json::from_str(json)
            .map_err(|error| Error::invalid(format!("the options are no JSON object: {error}")))?;
        given.retain(|_, value| !value.is_null());
        Ok(Self { given, taken: Vec::new(), spelling })
    }

    /// Takes out the options of the group `T`, such as [`IndexOptions`](crate::IndexOptions).
    ///
    /// # Errors
    /// If one has a wrong value. The error names it.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        let mut current = None;
        T::deserialize(OneGroup { settings: self, current: &mut current }).map_err(|error| {
            match current {
                Some(name) => Error::invalid(message![Setting::named(name), format!(": {error}")]),
                None => Error::invalid(error.to_string()),
            }
        })
    }

    /// Ends the taking.
    ///
    /// # Errors
    /// If an option is left, which no group knows.
    pub fn finish(self) -> Result<()> {
        let unknown = self.given.keys().find(|name| !self.taken.contains(name));
        unknown.map_or(Ok(()), |name| Err(Error::invalid(format!("there is no option {name}"))))
    }
}

/// It leaves out the values, which may be secrets.
impl std::fmt::Debug for Settings {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_set().entries(self.given.keys()).finish()
    }
}

/// Hands a struct the settings that its fields name, and remembers which is being read.
struct OneGroup<'a> {
    settings: &'a mut Settings,
    current: &'a mut Option<&'static str>,
}

impl<'de> Deserializer<'de> for OneGroup<'_> {
    type Error = serde_json::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> serde_json::Result<V::Value> {
        Err(de::Error::custom("a group of options must be a struct"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> serde_json::Result<V::Value> {
        let Settings { given, taken, spelling } = self.settings;
        let members = fields.iter().filter_map(|name| {
            let spelled = Setting::named(name).spelled(*spelling);
            let value = given.get(&spelled)?.clone();
            taken.push(spelled);
            *self.current = Some(name);
            Some((*name, Lenient(value)))
        });
        visitor.visit_map(MapDeserializer::new(members))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}
