//! The engine's side: `reloader.h`, which says what each call does.
//! Whatever calls it is generic or inline, so that only a crate that uses it links the reloader, and no module does.
use crate::abi::{self, Reason, Status};
use crate::Table;
use std::ffi::{c_void, CStr, CString};
use std::mem::{size_of, MaybeUninit};
use std::os::raw::c_char;
use std::ptr::{self, NonNull};

/// Only `library` is required. Paths start at the current folder.
#[derive(Default)]
pub struct Options<'a> {
    pub library: &'a str,
    /// The words of the command that makes the library.
    pub build: &'a [&'a str],
    /// The folders and files whose saving starts a build.
    pub watch: &'a [&'a str],
    /// For the copies of the library. Default: `.swapgate`.
    pub work_folder: &'a str,
    /// Otherwise events are also printed on stderr.
    pub is_quiet: bool,
    /// Otherwise it starts the game, and reloads when the library or a watched file changes.
    pub only_on_request: bool,
    /// After a crash, the next open goes on from the last checkpoint.
    pub resumes: bool,
}

#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Building = 1,
    Started,
    Swapped,
    Stopped,
    /// The game is as it was.
    Failed,
    /// A frame has panicked. The next reload goes on from the last checkpoint.
    Halted,
    Notice,
}

/// Something that has happened.
#[derive(Clone, Debug)]
pub struct Event {
    pub kind: EventKind,
    /// What the request returned; 0 if the engine did not ask.
    pub request: u64,
    /// A failure's verdict, or a notice's topic.
    pub name: String,
    /// A failure's step, or a notice's reason.
    pub detail: String,
    pub text: String,
}

/// Runs a game, and reloads it. Dropping it ends the game.
pub struct Reloader(NonNull<c_void>);

impl Reloader {
    /// Forks the helper that watches, builds and rehearses, so call it before you open a window or start threads.
    pub fn open<T: Table>(options: &Options, engine: &'static T) -> Result<Self, String> {
        let paths = Words::new(&[options.library, options.work_folder])?;
        let build = Words::new(options.build)?;
        let watch = Words::new(options.watch)?;
        let table = RawTable {
            id: T::ID.as_ptr().cast(),
            functions: (engine as *const T).cast(),
            size: size_of::<T>() as u32,
            has_staging_rule: false,
            context: ptr::null_mut(),
        };
        let raw = RawOptions {
            library: paths.pointers[0],
            sdk_id: table.id,
            sdk_layout: T::LAYOUT,
            build: build.pointers.as_ptr(),
            watch: watch.pointers.as_ptr(),
            tables: &table,
            table_count: 1,
            frame_seconds: 0.0,
            work_folder: paths.pointers[1],
            is_quiet: options.is_quiet,
            only_on_request: options.only_on_request,
            resumes: options.resumes,
            limits: [0; 4],
        };
        let mut reason = Reason([0; 256]);
        // SAFETY: the open copies what `raw` points to, but for the table, which is static.
        let opened = NonNull::new(unsafe { swg_reloader_open(&raw, &mut reason) });
        opened.map(Self).ok_or_else(|| unsafe { text_at(reason.0.as_ptr().cast()) })
    }

    /// Swaps if new code is ready, and runs one frame. False if no game runs, or if the frame has panicked.
    #[inline]
    pub fn frame(&mut self) -> bool {
        unsafe { swg_reloader_frame(self.0.as_ptr()) == abi::OK }
    }

    /// The same with no frame, for a game that is paused.
    #[inline]
    pub fn poll(&mut self) {
        unsafe { swg_reloader_poll(self.0.as_ptr()) }
    }

    /// Builds in the background, and swaps. It returns the number that its last event will have.
    #[inline]
    pub fn reload(&mut self) -> u64 {
        unsafe { swg_reloader_reload(self.0.as_ptr(), ptr::null()) }
    }

    /// Starts again with fresh state.
    #[inline]
    pub fn restart(&mut self) -> u64 {
        unsafe { swg_reloader_restart(self.0.as_ptr(), ptr::null()) }
    }

    /// Takes the oldest event.
    #[inline]
    pub fn next_event(&mut self) -> Option<Event> {
        let mut raw = MaybeUninit::<RawEvent>::uninit();
        // SAFETY: it is filled if the call returns true, and its texts last until the next.
        unsafe {
            let raw = swg_reloader_next_event(self.0.as_ptr(), raw.as_mut_ptr()).then(|| raw.assume_init())?;
            let (name, detail, text) = (text_at(raw.name), text_at(raw.detail), text_at(raw.text));
            Some(Event { kind: raw.kind, request: raw.request, name, detail, text })
        }
    }
}

impl Drop for Reloader {
    #[inline]
    fn drop(&mut self) {
        unsafe { swg_reloader_close(self.0.as_ptr()) }
    }
}

unsafe fn text_at(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

/// C strings, and then null.
struct Words {
    _texts: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl Words {
    fn new(words: &[&str]) -> Result<Self, String> {
        let convert = |word: &&str| CString::new(*word).map_err(|_| format!("{word:?} has a zero byte"));
        let texts = words.iter().map(convert).collect::<Result<Vec<_>, _>>()?;
        let pointers = texts.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect();
        Ok(Self { _texts: texts, pointers })
    }
}

#[repr(C)]
struct RawTable {
    id: *const c_char,
    functions: *const c_void,
    size: u32,
    has_staging_rule: bool,
    context: *mut c_void,
}

#[repr(C)]
struct RawOptions {
    library: *const c_char,
    sdk_id: *const c_char,
    sdk_layout: u32,
    build: *const *const c_char,
    watch: *const *const c_char,
    tables: *const RawTable,
    table_count: u32,
    frame_seconds: f64,
    work_folder: *const c_char,
    is_quiet: bool,
    only_on_request: bool,
    resumes: bool,
    limits: [u32; 4],
}

#[repr(C)]
struct RawEvent {
    kind: EventKind,
    request: u64,
    name: *const c_char,
    detail: *const c_char,
    text: *const c_char,
}

extern "C" {
    fn swg_reloader_open(options: *const RawOptions, reason: *mut Reason) -> *mut c_void;
    fn swg_reloader_close(reloader: *mut c_void);
    fn swg_reloader_frame(reloader: *mut c_void) -> Status;
    fn swg_reloader_poll(reloader: *mut c_void);
    fn swg_reloader_reload(reloader: *mut c_void, library: *const c_char) -> u64;
    fn swg_reloader_restart(reloader: *mut c_void, library: *const c_char) -> u64;
    fn swg_reloader_next_event(reloader: *mut c_void, event: *mut RawEvent) -> bool;
}
