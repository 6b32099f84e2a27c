//! The specimen as a Rust library whose state is behind an opaque pointer.

use std::ffi::c_void;
use std::os::raw::c_char;

/// SPECIMEN_WORLD_BYTES, aligned.
type World = [u64; 512];

extern "C" {
    fn specimen_reach(place: *const c_char) -> *const c_char;
    fn specimen_reset(world: &mut World);
    fn specimen_attach(world: &mut World);
    fn specimen_detach(world: &mut World);
    fn specimen_begin_frame(world: &World) -> *const c_char;
    fn specimen_run_frame(world: &mut World, holdings: *const c_char);
}

#[no_mangle]
unsafe extern "C" fn init() -> *mut c_void {
    if !specimen_reach(b"create\0".as_ptr().cast()).is_null() {
        return std::ptr::null_mut();
    }
    let mut world = Box::new([0; 512]);
    specimen_reset(&mut world);
    Box::into_raw(world).cast()
}

/// This ABI has no call for a reload, so each frame is an instance of whichever code runs it.
#[no_mangle]
unsafe extern "C" fn tick(state: *mut c_void) -> bool {
    let world = &mut *state.cast::<World>();
    if !specimen_begin_frame(world).is_null() {
        return false;
    }
    specimen_attach(world);
    specimen_run_frame(world, b"\0".as_ptr().cast());
    specimen_detach(world);
    true
}

#[no_mangle]
unsafe extern "C" fn release(state: *mut c_void) {
    drop(Box::from_raw(state.cast::<World>()));
}
