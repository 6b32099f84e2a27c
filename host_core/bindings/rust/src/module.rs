//! The module's side: a [`Game`] behind the functions of `swg_module`. Its state is one object with one field of bytes.
use crate::abi::{self, Frame, Module, Reader, Reason, Services, Status, Value, Writer};
use crate::state::{self, Restored};
use crate::Table;
use serde::{de::DeserializeOwned, Serialize};
use std::collections::BTreeSet;
use std::ffi::{c_void, CString};
use std::mem::{size_of, take};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Mutex;
use std::{ptr, slice};

/// A game, whose fields are its state. A panic in any of its code is an error that the engine hears of.
pub trait Game: Serialize + DeserializeOwned {
    /// What the engine gives it.
    type Engine: Table;

    /// Fresh state. It also runs in rehearsals and for new fields, so it must have no other effect.
    fn init() -> Self;
    /// One frame.
    fn tick(&mut self, engine: &Self::Engine);
}

const GAME_TYPE: u32 = 1;

static SCHEMA: abi::Schema = abi::Schema {
    version: 1,
    type_count: 1,
    types: &abi::Type {
        id: GAME_TYPE,
        field_count: 1,
        name: &b"game\0"[0],
        fields: &abi::Field { id: 1, kind: abi::BYTES, name: &b"cbor\0"[0], default_target_and_enumerators: [0; 3] },
    },
    drops_and_migrations: [0; 4],
};

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

struct Instance<G: Game> {
    services: &'static Services,
    engine: Option<&'static G::Engine>, // An instance may look it up only once it is live.
    game: G,
    changes: BTreeSet<String>, // Told in the first frame, since a candidate may yet be refused.
}

/// # Safety
///
/// `table` is what the host passed to `swg_module_entry`.
pub unsafe fn enter<G: Game>(table: *mut Module) -> Status {
    // A cdylib has a std of its own. Its usual hook leaves a thread-local destructor, which would keep it loaded.
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut last) = LAST_PANIC.lock() {
            *last = panic.to_string().replace('\n', " ");
        }
    }));
    let room = table.cast::<u32>().read();
    let own = Module {
        size: room.min(size_of::<Module>() as u32),
        schema: &SCHEMA,
        create: create::<G>,
        restore: restore::<G>,
        frame: frame::<G>,
        save: save::<G>,
        destroy: destroy::<G>,
        validate_quiesce_resume_and_shape: [0; 4],
    };
    ptr::copy_nonoverlapping(ptr::addr_of!(own).cast::<u8>(), table.cast(), own.size as usize);
    abi::OK
}

/// No panic passes it.
unsafe fn guard(reason: *mut Reason, action: impl FnOnce() -> Result<(), String>) -> Status {
    let text = match panic::catch_unwind(AssertUnwindSafe(action)) {
        Ok(Ok(())) => return abi::OK,
        Ok(Err(text)) => text,
        Err(_) => LAST_PANIC.lock().map(|mut last| take(&mut *last)).unwrap_or_default(),
    };
    let room = &mut (*reason).0;
    let size = (0..room.len()).rev().find(|&size| text.is_char_boundary(size)).unwrap_or(0);
    room[..size].copy_from_slice(&text.as_bytes()[..size]);
    room[size] = 0;
    abi::FAILED
}

unsafe fn hand_over<G: Game>(services: *const Services, restored: Restored<G>, made: *mut *mut c_void) {
    let instance = Instance { services: &*services, engine: None, game: restored.game, changes: restored.changes };
    *made = Box::into_raw(Box::new(instance)).cast();
}

unsafe extern "C" fn create<G: Game>(services: *const Services, made: *mut *mut c_void, reason: *mut Reason) -> Status {
    guard(reason, || {
        hand_over(services, Restored { game: G::init(), changes: BTreeSet::new() }, made);
        Ok(())
    })
}

unsafe extern "C" fn restore<G: Game>(
    services: *const Services,
    reader: *const Reader,
    made: *mut *mut c_void,
    reason: *mut Reason,
) -> Status {
    guard(reason, || {
        let mut id = 0;
        let mut saved = Value { size: 0, data: ptr::null() };
        if ((*reader).read)((*reader).own, GAME_TYPE, 0, &mut id, &mut saved) != abi::OK || saved.size == 0 {
            return Err("the state is not that of a Rust game".into());
        }
        hand_over(services, state::restore::<G>(slice::from_raw_parts(saved.data, saved.size as usize))?, made);
        Ok(())
    })
}

unsafe fn find_table<T: Table>(services: &Services) -> Result<&'static T, String> {
    let mut table = ptr::null();
    (services.extension)(services.host, T::ID.as_ptr().cast(), size_of::<T>() as u32, &mut table);
    table.cast::<T>().as_ref().ok_or_else(|| format!("the engine has no table {}", T::ID.trim_end_matches('\0')))
}

unsafe extern "C" fn frame<G: Game>(instance: *mut c_void, _: *const Frame, reason: *mut Reason) -> Status {
    let instance = &mut *instance.cast::<Instance<G>>();
    guard(reason, || {
        let services = instance.services;
        for line in take(&mut instance.changes).into_iter().flat_map(CString::new) {
            (services.log)(services.host, line.as_ptr());
        }
        let engine = match instance.engine {
            Some(engine) => engine,
            None => *instance.engine.insert(find_table(services)?),
        };
        instance.game.tick(engine);
        Ok(())
    })
}

unsafe extern "C" fn save<G: Game>(instance: *mut c_void, writer: *const Writer, reason: *mut Reason) -> Status {
    guard(reason, || {
        let bytes = state::save(&(*instance.cast::<Instance<G>>()).game)?;
        let value = Value { size: bytes.len() as u64, data: bytes.as_ptr() };
        match ((*writer).write)((*writer).own, GAME_TYPE, 1, &value) {
            abi::OK => Ok(()),
            _ => Err("the host did not take the state".into()),
        }
    })
}

unsafe extern "C" fn destroy<G: Game>(instance: *mut c_void, reason: *mut Reason) -> Status {
    guard(reason, || {
        drop(Box::from_raw(instance.cast::<Instance<G>>()));
        Ok(())
    })
}
