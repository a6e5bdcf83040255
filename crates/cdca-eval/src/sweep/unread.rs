//! Finds the changed settings of some sweeps that no cell reads.

use std::collections::BTreeMap;

use super::file::{Point, SettingPlace, Sweep};
use crate::config::Resolved;
use crate::{EvalError, KeyIndex};

/// A key as it was written in one place. The flags are one place for all sweeps, and so have no sweep's name.
type PlacedKey = (Option<String>, SettingPlace, String);

/// For each key that was written somewhere, what the points that it reaches make of it.
pub(super) struct Readership {
    index: KeyIndex,
    verdicts: BTreeMap<PlacedKey, Use>,
}

enum Use {
    Read,
    ChangedInVain(EvalError),
}

impl Readership {
    pub fn new(index: KeyIndex) -> Self {
        Self { index, verdicts: BTreeMap::new() }
    }

    /// Notes which of its settings a point reads. A key that no method has is an error at once.
    pub fn note(&mut self, sweep: &Sweep, point: &Point, resolved: &Resolved) -> Result<(), EvalError> {
        resolved.unread.iter().try_for_each(|unread| self.index.check_known(&unread.key))?;
        for (key, _) in point.settings.iter() {
            let place = sweep.place_of(point, key);
            let written = ((place != SettingPlace::Flags).then(|| sweep.name.clone()), place, key.to_owned());
            match resolved.unread.iter().find(|unread| unread.key == key) {
                None if resolved.idle_keys.iter().any(|idle| idle == key) => {}
                None => _ = self.verdicts.insert(written, Use::Read),
                // `[quick]` shortens whatever runs, and flags may narrow that to methods that need no shortening.
                Some(_) if place == SettingPlace::Quick || self.verdicts.contains_key(&written) => {}
                Some(unread) => self
                    .verdicts
                    .extend(self.index.check(unread).err().map(|error| (written, Use::ChangedInVain(error)))),
            }
        }
        Ok(())
    }

    /// An error if a setting is changed, and none of the points that it reaches reads it.
    pub fn check(self) -> Result<(), EvalError> {
        for ((sweep, ..), verdict) in self.verdicts {
            match (sweep, verdict) {
                (_, Use::Read) => {}
                (Some(name), Use::ChangedInVain(error)) => {
                    return Err(EvalError::InSweep { name, error: Box::new(error) });
                }
                (None, Use::ChangedInVain(error)) => return Err(error),
            }
        }
        Ok(())
    }
}
