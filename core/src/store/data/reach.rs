//! What a handle that is confined to some apps may use.

use std::collections::BTreeSet;

use super::declarations::{self, declared};
use super::tables::{self, SETTINGS};
use crate::store::AppStore;
use crate::store::backend::Connection;
use crate::store::history::state::{MANIFEST, State};
use crate::store::refusals;
use crate::text::quote::{listed, quote};
use crate::{Error, Reason, Result};

/// The apps and their collections; none if all may be used.
pub(in crate::store) struct Reach<'a>(Option<(&'a BTreeSet<String>, BTreeSet<String>)>);

impl Reach<'_> {
    /// Of the preferences, only an app's own group counts.
    pub(super) fn has(&self, collection: &str, group: Option<&str>) -> bool {
        self.0.as_ref().is_none_or(|(apps, collections)| match collection {
            SETTINGS => group.is_some_and(|group| apps.contains(group)),
            _ => collections.contains(collection),
        })
    }

    pub(super) fn check(&self, collection: &str, group: Option<&str>) -> Result<()> {
        let Some(collections) = self.collections().filter(|_| !self.has(collection, group)) else {
            return Ok(());
        };
        let advice = match collection {
            SETTINGS => "Send an app's name as `group`, for its own preferences.".to_owned(),
            _ => format!(
                "Use {}, or declare it under `collections` in the app's manifest.",
                listed(collections.iter().map(|name| quote(name)), 1000)
            ),
        };
        Err(Error::unchanged(
            Reason::NotAllowed,
            format!("The collection {} cannot be used from here. {advice}", quote(collection)),
        ))
    }

    pub(super) fn collections(&self) -> Option<&BTreeSet<String>> {
        self.0.as_ref().map(|(_, collections)| collections)
    }
}

impl AppStore {
    /// A handle that can use only these apps, and the collections that they reach.
    #[cfg(feature = "tools")]
    pub(crate) fn confined_to(&self, apps: &[String]) -> Result<Self> {
        apps.iter().try_for_each(|app| self.check_app(app))?;
        Ok(Self { apps: Some(BTreeSet::from_iter(apps.iter().cloned()).into()), ..self.clone() })
    }

    /// The refusal is the same whether or not there is such an app.
    pub(in crate::store) fn check_app(&self, name: &str) -> Result<()> {
        refusals::check_name(name)?;
        let Some(apps) = self.apps.as_ref().filter(|apps| !apps.contains(name)) else { return Ok(()) };
        let names = if apps.is_empty() {
            "none".to_owned()
        } else {
            listed(apps.iter().map(|name| quote(name)), 1000)
        };
        Err(Error::unchanged(
            Reason::NotAllowed,
            format!("These tools cannot use \"{name}\". Their apps are {names}."),
        ))
    }

    /// Keeps other apps' names out of the refusal of an app that does not exist.
    pub(in crate::store) fn without_other_names(&self, name: &str, error: Error) -> Error {
        let may_have_one =
            self.apps.is_some() && error.reason() == Reason::AppNotFound && error.current_version().is_none();
        if may_have_one { refusals::no_app(name, None) } else { error }
    }

    pub(in crate::store) fn reach(&self, connection: &mut dyn Connection) -> Result<Reach<'_>> {
        let Some(apps) = self.apps.as_deref() else { return Ok(Reach(None)) };
        let mut collections = apps.clone();
        collections.remove(SETTINGS);
        for app in apps {
            collections.extend(
                declarations::of_app(connection, &self.cache, app)?.into_iter().map(|(name, _)| name),
            );
        }
        Ok(Reach(Some((apps, collections))))
    }

    /// A new manifest must not extend the reach to data that is someone else's.
    pub(in crate::store) fn check_claims(
        &self,
        connection: &mut dyn Connection,
        before: &State,
        after: &State,
    ) -> Result<()> {
        let Some(apps) = self.apps.as_ref().filter(|_| before.0[MANIFEST] != after.0[MANIFEST]) else {
            return Ok(());
        };
        // Otherwise two apps could claim one name at once.
        connection.lock_data();
        let reach = self.reach(connection)?;
        for collection in declared(after.get(MANIFEST)).keys().filter(|name| !reach.has(name, None)) {
            let users = declarations::users(connection, &self.cache, collection)?;
            let is_unowned_data = users.is_empty() && has_log(connection, collection)?;
            if is_unowned_data || users.iter().any(|user| !apps.contains(user)) {
                let message = format!(
                    "The manifest declares the collection {}, which is taken. Give it another name.",
                    quote(collection)
                );
                return Err(Error::unchanged(Reason::NotAllowed, message));
            }
        }
        Ok(())
    }
}

/// The log keeps even deleted items, until a purge.
fn has_log(connection: &mut dyn Connection, collection: &str) -> Result<bool> {
    let events = if tables::exist(connection)? {
        tables::events_after(connection, collection, 0, 2)?
    } else {
        Vec::new()
    };
    Ok(events.iter().any(|event| event.change.item().is_some()))
}
