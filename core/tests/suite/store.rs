//! The store through its Rust interface. The hosts' tests cover PostgreSQL, processes and faults.

use std::time::Duration;

use guarded_edits::store::*;
use guarded_edits::{Reason, Result, StringEdit};

fn save(store: &AppStore, ui: &str, expected_version: Option<u64>) -> Result<Receipt> {
    store.save_app(&SaveApp { name: "a".into(), ui: Some(ui.into()), expected_version, ..Default::default() })
}

fn swap(old: &str, new: &str, version: u64) -> EditApp {
    let edits = vec![StringEdit::new(old, new).into()];
    EditApp { app: "a".into(), edits, expected_version: Some(version), ..Default::default() }
}

fn ui(store: &AppStore, version: Option<u64>) -> String {
    store.load_app(&LoadApp { name: "a".into(), version }).unwrap().ui
}

/// A store with the app "a", and the folder that holds its file.
fn with_app(text: &str) -> (AppStore, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let store = open(&folder, "apps.db").unwrap();
    save(&store, text, None).unwrap();
    (store, folder)
}

fn open(folder: &tempfile::TempDir, name: &str) -> Result<AppStore> {
    let options = StoreOptions { sync: Durability::Normal, timeout: Duration::from_secs(60) };
    AppStore::open(folder.path().join(name).to_str().unwrap(), &options)
}

#[test]
fn every_version_reads_back_after_reopening() {
    let (store, folder) = with_app("<0>");
    let (mut texts, mut rng) = (vec!["<0>".to_owned()], fastrand::Rng::with_seed(1));
    // More than one chain of deltas holds.
    for version in 1..600 {
        let (old, new) =
            (format!("<{}>", version - 1), format!("{}<{version}>", "é🐙\0".repeat(rng.usize(..9))));
        texts.push(texts[texts.len() - 1].replace(&old, &new));
        let receipt = match rng.u8(..9) {
            0 => save(&store, &texts[texts.len() - 1], Some(version)),
            _ => store.edit_app(&swap(&old, &new, version)),
        };
        assert_eq!(receipt.unwrap().version, version + 1);
    }
    store.close();
    assert_eq!(store.verify().unwrap_err().reason(), Reason::StoreUnavailable);
    let store = open(&folder, "apps.db").unwrap();
    assert_eq!((1..=600).map(|version| ui(&store, Some(version))).collect::<Vec<_>>(), texts);
    assert_eq!(store.verify().map(|checked| (checked.ok, checked.versions)), Ok((true, 600)));
}

#[test]
fn a_command_applies_once() {
    let (store, _folder) = with_app("x");
    let request = EditApp { command_id: Some("c".into()), ..swap("x", "xx", 1) };
    let [first, again] = [(); 2].map(|()| store.edit_app(&request).unwrap());
    assert_eq!((first.replayed, again.replayed, again.version, &*ui(&store, None)), (false, true, 2, "xx"));
    let other = EditApp { command_id: request.command_id, ..swap("xx", "y", 2) };
    assert_eq!(store.edit_app(&other).unwrap_err().reason(), Reason::CommandIdReused);
}

#[test]
fn a_stale_edit_is_a_conflict_unless_it_can_be_rebased() {
    let (store, _folder) = with_app("one two");
    store.edit_app(&swap("one", "1", 1)).unwrap();
    let conflict = store.edit_app(&swap("two", "2", 1)).unwrap_err();
    assert_eq!((conflict.reason(), conflict.current_version()), (Reason::VersionConflict, Some(2)));
    assert!(conflict.diff().unwrap().contains("+1 two"));
    let rebased =
        |old, new| store.edit_app(&EditApp { on_conflict: OnConflict::Rebase, ..swap(old, new, 1) });
    assert_eq!(rebased("one", "uno").unwrap_err().reason(), Reason::VersionConflict);
    assert_eq!((rebased("two", "2").unwrap().rebased_from, &*ui(&store, None)), (Some(1), "1 2"));
}

#[test]
fn threads_on_two_handles_lose_nothing() {
    let (store, folder) = with_app(&(0..8).map(|writer| format!("<{writer}:0>")).collect::<String>());
    let stores = [store, open(&folder, "apps.db").unwrap()];
    std::thread::scope(|scope| {
        for (writer, store) in stores.iter().cycle().take(8).enumerate() {
            scope.spawn(move || {
                (0..50).fold(1, |version, step| {
                    let edit =
                        swap(&format!("<{writer}:{step}>"), &format!("<{writer}:{}>", step + 1), version);
                    store.edit_app(&EditApp { on_conflict: OnConflict::Rebase, ..edit }).unwrap().version
                })
            });
        }
    });
    assert_eq!(ui(&stores[0], Some(401)), (0..8).map(|writer| format!("<{writer}:50>")).collect::<String>());
}

#[test]
fn a_deleted_app_comes_back_and_travels_whole() {
    let (store, folder) = with_app("kept");
    store
        .delete_app(&DeleteApp { name: "a".into(), expected_version: Some(1), ..Default::default() })
        .unwrap();
    assert_eq!(store.list_apps(&ListApps::default()).unwrap().total, 0);
    let restore =
        RestoreApp { name: "a".into(), version: 1, expected_version: Some(2), ..Default::default() };
    assert_eq!(store.restore_app(&restore).unwrap().version, 3);

    let (copy, imported) = (open(&folder, "copy.db").unwrap(), open(&folder, "imported.db").unwrap());
    store.copy_to(&copy).unwrap();
    let history = AppHistory { name: "a".into(), ..Default::default() };
    assert_eq!(copy.app_history(&history), store.app_history(&history));
    store.export_apps(folder.path().join("apps"), &FolderOptions::default()).unwrap();
    imported.import_apps(folder.path().join("apps"), &FolderOptions::default()).unwrap();
    assert_eq!(ui(&imported, None), "kept");
}

#[test]
fn the_first_format_opens() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy("../tests/fixtures/format-1.db", folder.path().join("old.db")).unwrap();
    let checked = open(&folder, "old.db").unwrap().verify().unwrap();
    assert!(checked.ok && checked.versions > 1);
}
