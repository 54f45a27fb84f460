//! A patch applies and can be undone, or changes nothing; and the patch that a refusal offers parses.

use guarded_edits::workspace::{ApplyPatch, Workspace};
use guarded_edits::{PatchFormat, PatchOptions, parse_patch};

/// The input is the text of the file `f`, a bar, and the patch.
pub fn check(format: PatchFormat, input: &str) {
    let (text, patch) = input.split_once('|').unwrap_or(("", input));
    let workspace = Workspace::in_memory([("f", text)], &Default::default()).unwrap();
    let (before, mut request) = (workspace.files().unwrap(), ApplyPatch::new(patch));
    request.format = Some(format);
    match workspace.apply_patch(&request, &Default::default()) {
        Ok(_) => drop(workspace.undo(None, &Default::default()).unwrap()),
        Err(refusal) => {
            let mut options = PatchOptions::default();
            options.format = Some(format);
            refusal.patch().iter().for_each(|patch| drop(parse_patch(patch, &options).unwrap()));
        }
    }
    assert_eq!(workspace.files().unwrap(), before);
}
