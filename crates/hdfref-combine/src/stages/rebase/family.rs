//! A variable of times with its bounds, which must stay on one clock.

use std::collections::BTreeMap;

use hdfref_cf::{Calendar, Clock};
use hdfref_core::{Error, Result};
use hdfref_model::{Attributes, Values};

use crate::table::{Part, Variable};

/// Durations are rebased as times since this epoch.
const ZERO: &str = " since 1970-01-01 00:00:00";

/// The parent, and then its bounds.
pub(super) struct Family(pub(super) Vec<Variable>);

fn spelling(attributes: &Attributes) -> [Option<&str>; 2] {
    ["units", "calendar"].map(|name| attributes.text(name))
}

/// Whether the inputs spell its units or its calendar differently.
pub(super) fn varies(variable: &Variable) -> bool {
    let mut spellings = variable.attribute_sets().map(spelling);
    spellings.next().is_some_and(|first| spellings.any(|other| other != first))
}

/// Whether xarray wrote it from durations, for which it picks a unit file by file.
fn is_duration(attributes: &Attributes) -> bool {
    attributes.text("dtype").is_some_and(|dtype| dtype.starts_with("timedelta64"))
}

impl Family {
    pub(super) fn path(&self) -> &str {
        self.0.first().map_or("", |parent| &parent.path)
    }

    pub(super) fn parts(&self) -> impl Iterator<Item = &Part> {
        self.0.iter().flat_map(|variable| &variable.parts)
    }

    pub(super) fn parts_mut(&mut self) -> impl Iterator<Item = &mut Part> {
        self.0.iter_mut().flat_map(|variable| &mut variable.parts)
    }

    pub(super) fn element_count(&self) -> u64 {
        self.parts().map(Part::element_count).fold(0, u64::saturating_add)
    }

    pub(super) fn varies_in_units(&self) -> bool {
        self.0.iter().any(|variable| {
            let mut units = variable.attribute_sets().map(|set| set.text("units"));
            units.next().is_some_and(|first| units.any(|other| other != first))
        })
    }

    pub(super) fn take_first_calendar(&mut self) {
        for variable in &mut self.0 {
            let first = variable.first().and_then(|it| it.attributes.get("calendar").cloned());
            for Part { array, .. } in &mut variable.parts {
                match &first {
                    Some(calendar) => array.attributes.set("calendar", calendar.clone()),
                    None => array.attributes.remove("calendar"),
                }
            }
        }
    }

    /// The clock of one of its parts. Bounds inherit what they do not state, even just the epoch.
    pub(super) fn clock(&self, part: &Part) -> Option<Clock> {
        part.array.dtype.number()?;
        let own = &part.array.attributes;
        let parent = self.0.first()?.part(part.input).map_or(own, |it| &it.array.attributes);
        let ([units, calendar], [parent_units, parent_calendar]) =
            (spelling(own), spelling(parent));
        let calendar = Calendar::parse(calendar.or(parent_calendar).unwrap_or_default())?;
        let units = units.or(parent_units)?;
        if is_duration(parent) {
            return Clock::of_durations(units, calendar);
        }
        Clock::parse(units, calendar).or_else(|| {
            let Clock { unit, .. } = Clock::of_durations(units, calendar)?;
            Some(Clock { unit, ..Clock::parse(parent_units?, calendar)? })
        })
    }

    /// The clock of each of its [parts](Self::parts), if all hold times or all hold durations.
    pub(super) fn clocks(&self) -> Option<Vec<Clock>> {
        let mut kinds = self.0.first()?.attribute_sets().map(is_duration);
        let first = kinds.next();
        kinds.all(|kind| Some(kind) == first).then_some(())?;
        self.parts().map(|part| self.clock(part)).collect()
    }

    /// The clock of over two thirds of the times, or else the earliest.
    pub(super) fn leading_clock(&self, clocks: &[Clock]) -> Option<Clock> {
        let parent = &self.0.first()?.parts;
        let mut weights: BTreeMap<Clock, u64> = BTreeMap::new();
        for (part, clock) in parent.iter().zip(clocks) {
            let weight = weights.entry(*clock).or_default();
            *weight = weight.saturating_add(part.element_count());
        }
        let needed = Part::total(parent).saturating_mul(2);
        let most = weights.iter().find(|(_, weight)| weight.saturating_mul(3) > needed);
        most.or(weights.first_key_value()).map(|(clock, _)| *clock)
    }

    /// States `clock` on the parent, and on those bounds that had stated their own.
    pub(super) fn relabel(&mut self, clock: Clock) -> Result<()> {
        let is_bare = self.parts().next().is_some_and(|it| is_duration(&it.array.attributes));
        let bare = |units: String| {
            if is_bare { units.strip_suffix(ZERO).map(String::from) } else { Some(units) }
        };
        let units = clock.units().and_then(bare).ok_or_else(|| {
            Error::unsupported("no units fit all of these times").in_object(self.path())
        })?;
        for (name, text) in [("units", units.as_str()), ("calendar", clock.calendar.name())] {
            let states =
                |it: &&mut Variable| it.attribute_sets().any(|set| set.get(name).is_some());
            for part in self.0.iter_mut().filter(states).flat_map(|it| &mut it.parts) {
                part.array.attributes.set(name, Values::text(text));
            }
        }
        Ok(())
    }
}
