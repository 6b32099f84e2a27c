//! The structs of module ABI 1.2, as `module.h` and its headers have them. What this crate does not use is `Unused`.
use std::ffi::c_void;
use std::mem::size_of;
use std::os::raw::c_char;

pub type Status = i32;
pub const OK: Status = 0;
pub const FAILED: Status = 1;
pub const BYTES: u32 = 15;

pub type Unused = usize;

#[repr(C)]
pub struct Reason(pub [u8; 256]);

#[repr(C)]
pub struct Frame {
    pub number: u64,
    pub seconds: f64,
}

#[repr(C)]
pub struct Services {
    pub size: u32,
    pub host: *mut c_void,
    pub log: unsafe extern "C" fn(*mut c_void, *const c_char),
    memory_resources_callbacks_and_jobs: [Unused; 11],
    pub extension: unsafe extern "C" fn(*mut c_void, *const c_char, u32, *mut *const c_void) -> Status,
    occasion_and_dismantle: [Unused; 2],
}

#[repr(C)]
pub struct Value {
    pub size: u64,
    pub data: *const u8,
}

#[repr(C)]
pub struct Writer {
    pub own: *mut c_void,
    pub write: unsafe extern "C" fn(*mut c_void, u32, u64, *const Value) -> Status,
}

#[repr(C)]
pub struct Reader {
    pub own: *mut c_void,
    count: Unused,
    pub read: unsafe extern "C" fn(*mut c_void, u32, u64, *mut u64, *mut Value) -> Status,
}

#[repr(C)]
pub struct Field {
    pub id: u32,
    pub kind: u32,
    pub name: &'static u8,
    pub default_target_and_enumerators: [Unused; 3],
}

#[repr(C)]
pub struct Type {
    pub id: u32,
    pub field_count: u32,
    pub name: &'static u8,
    pub fields: &'static Field,
}

#[repr(C)]
pub struct Schema {
    pub version: u32,
    pub type_count: u32,
    pub types: &'static Type,
    pub drops_and_migrations: [Unused; 4],
}

#[repr(C)]
pub struct Module {
    pub size: u32,
    pub schema: &'static Schema,
    pub create: unsafe extern "C" fn(*const Services, *mut *mut c_void, *mut Reason) -> Status,
    pub restore: unsafe extern "C" fn(*const Services, *const Reader, *mut *mut c_void, *mut Reason) -> Status,
    pub frame: unsafe extern "C" fn(*mut c_void, *const Frame, *mut Reason) -> Status,
    pub save: unsafe extern "C" fn(*mut c_void, *const Writer, *mut Reason) -> Status,
    pub destroy: unsafe extern "C" fn(*mut c_void, *mut Reason) -> Status,
    pub validate_quiesce_resume_and_shape: [Unused; 4],
}

/// An ELF note with a `swg_identity`.
#[repr(C)]
pub struct IdentityNote {
    owner_size: u32,
    payload_size: u32,
    note_type: u32,
    owner: [u8; 4],
    identity: Identity,
}

#[repr(C)]
struct Identity {
    abi_major: u32,
    abi_minor: u32,
    module_size: u32,
    services_size: u32,
    frame_size: u32,
    sdk_layout: u32,
    sdk_id: [u8; 64],
}

impl IdentityNote {
    pub const fn new(id: &str, sdk_layout: u32) -> Self {
        let mut sdk_id = [0; 64];
        assert!(id.len() <= sdk_id.len(), "a table's name may have 63 bytes");
        let mut index = 0;
        while index < id.len() {
            sdk_id[index] = id.as_bytes()[index];
            index += 1;
        }
        Self {
            owner_size: 4,
            payload_size: size_of::<Identity>() as u32,
            note_type: 1,
            owner: *b"swg\0",
            identity: Identity {
                abi_major: 1,
                abi_minor: 2,
                module_size: size_of::<Module>() as u32,
                services_size: size_of::<Services>() as u32,
                frame_size: size_of::<Frame>() as u32,
                sdk_layout,
                sdk_id,
            },
        }
    }
}

/// FNV-1a of the signatures, after the sizes of their types. Compilers differ in the spaces that `stringify!` leaves.
pub const fn layout_of(signatures: &str, sizes: usize) -> u32 {
    let bytes = signatures.as_bytes();
    let mut hash = 0x811c_9dc5 ^ sizes as u32;
    let mut index = 0;
    while index < bytes.len() {
        if !bytes[index].is_ascii_whitespace() {
            hash = (hash ^ bytes[index] as u32).wrapping_mul(0x0100_0193);
        }
        index += 1;
    }
    hash
}
