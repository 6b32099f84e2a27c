//! A game's state as CBOR, which keeps the names of fields and variants, any key of a map, and every float.
use crate::Game;
use serde_cbor::Value;
use serde_ignored::Path;
use std::collections::{BTreeMap, BTreeSet};

/// A game that has crossed a reload, and a line for each field that was added or dropped.
pub struct Restored<G> {
    pub game: G,
    pub changes: BTreeSet<String>,
}

pub fn save<G: Game>(game: &G) -> Result<Vec<u8>, String> {
    serde_cbor::to_vec(game).map_err(|error| format!("the state cannot be saved: {error}"))
}

/// If the bytes do not fit as they are, the game's own new fields come from `init`.
pub fn restore<G: Game>(bytes: &[u8]) -> Result<Restored<G>, String> {
    let misfit = match decode(bytes) {
        Ok(restored) => return Ok(restored),
        Err(misfit) => misfit,
    };
    let (mut saved, fresh) = match (fields_in(bytes), fields_in(&save(&G::init())?)) {
        (Some(saved), Some(fresh)) => (saved, fresh),
        _ => return Err(misfit),
    };
    let lost = saved.keys().find(|name| !fresh.contains_key(*name)).cloned();
    let mut added = Vec::new();
    for (name, value) in fresh {
        if saved.contains_key(&name) {
            continue;
        }
        if let Some(lost) = lost {
            return Err(format!(
                "the state lost {lost} and gained {name}, which may be a rename. If so, give {name} \
                 #[serde(alias = \"{lost}\")], and if not #[serde(default)]"
            ));
        }
        added.push(format!("added {name}"));
        saved.insert(name, value);
    }
    let mut restored = decode(&serde_cbor::to_vec(&saved).map_err(|error| error.to_string())?)?;
    restored.changes.extend(added);
    Ok(restored)
}

fn fields_in(bytes: &[u8]) -> Option<BTreeMap<String, Value>> {
    serde_cbor::from_slice(bytes).ok()
}

fn decode<G: Game>(bytes: &[u8]) -> Result<Restored<G>, String> {
    let mut changes = BTreeSet::new();
    let mut source = serde_cbor::Deserializer::from_slice(bytes);
    let note_drop = |path: Path| {
        changes.insert(format!("dropped {}", spell(&path).trim_start_matches('.')));
    };
    match serde_ignored::deserialize(&mut source, note_drop) {
        Ok(game) => Ok(Restored { game, changes }),
        Err(error) => {
            Err(format!("the state does not fit the new code: {error}. Give a new field #[serde(default)], or restart"))
        }
    }
}

/// All elements of a sequence are one place.
fn spell(path: &Path) -> String {
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, .. } => spell(parent) + "[]",
        Path::Map { parent, key } => format!("{}.{key}", spell(parent)),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => spell(parent),
    }
}
