//! The least of SDL2 that shows rectangles. It has nothing to do with reloading; any window crate would serve.
use sdk::{HEIGHT, WIDTH};
use std::ffi::{c_void, CStr, CString};
use std::os::raw::c_char;
use std::sync::Mutex;
use std::time::Duration;

const INIT_VIDEO: u32 = 0x20;
const CENTRED: i32 = 0x2fff_0000;
const QUIT: u32 = 0x100;
const KEY_DOWN: u32 = 0x300;
const F5_SCANCODE: u32 = 62;
const F6_SCANCODE: u32 = 63;

#[repr(C, align(8))]
#[derive(Default)]
struct SdlEvent {
    kind: u32,
    time_window_and_state: [u32; 3],
    scancode: u32,
    rest: [u32; 9],
}

#[link(name = "SDL2")]
extern "C" {
    fn SDL_Init(parts: u32) -> i32;
    fn SDL_GetError() -> *const c_char;
    fn SDL_CreateWindow(title: *const c_char, x: i32, y: i32, width: i32, height: i32, flags: u32) -> *mut c_void;
    fn SDL_CreateRenderer(window: *mut c_void, driver: i32, flags: u32) -> *mut c_void;
    fn SDL_PollEvent(event: *mut SdlEvent) -> i32;
    fn SDL_SetRenderDrawColor(renderer: *mut c_void, red: u8, green: u8, blue: u8, alpha: u8) -> i32;
    fn SDL_RenderFillRect(renderer: *mut c_void, rectangle: *const [i32; 4]) -> i32;
    fn SDL_RenderPresent(renderer: *mut c_void);
}

static RECTANGLES: Mutex<Vec<([i32; 4], u32)>> = Mutex::new(Vec::new());

/// Adds a rectangle to the next picture.
pub extern "C" fn fill(x: i32, y: i32, width: i32, height: i32, colour: u32) {
    if let Ok(mut rectangles) = RECTANGLES.lock() {
        rectangles.push(([x, y, width, height], colour));
    }
}

pub enum Input {
    F5,
    F6,
    Quit,
}

/// It stays open until the process ends.
pub struct Window {
    renderer: *mut c_void,
}

impl Window {
    pub fn open(title: &str) -> Result<Self, String> {
        let title = CString::new(title).map_err(|error| error.to_string())?;
        unsafe {
            if SDL_Init(INIT_VIDEO) == 0 {
                let window = SDL_CreateWindow(title.as_ptr(), CENTRED, CENTRED, WIDTH, HEIGHT, 0);
                let renderer = SDL_CreateRenderer(window, -1, 0);
                if !renderer.is_null() {
                    return Ok(Self { renderer });
                }
            }
            Err(format!("no window: {}", CStr::from_ptr(SDL_GetError()).to_string_lossy()))
        }
    }

    pub fn next_input(&mut self) -> Option<Input> {
        let mut event = SdlEvent::default();
        while unsafe { SDL_PollEvent(&mut event) } != 0 {
            match (event.kind, event.scancode) {
                (QUIT, _) => return Some(Input::Quit),
                (KEY_DOWN, F5_SCANCODE) => return Some(Input::F5),
                (KEY_DOWN, F6_SCANCODE) => return Some(Input::F6),
                _ => {}
            }
        }
        None
    }

    /// Shows the picture, and sleeps until the next frame.
    pub fn show(&mut self) {
        let rectangles = RECTANGLES.lock().map(|mut all| std::mem::take(&mut *all)).unwrap_or_default();
        for (rectangle, colour) in [([0, 0, WIDTH, HEIGHT], 0x102030)].into_iter().chain(rectangles) {
            let [_, red, green, blue] = u32::to_be_bytes(colour);
            unsafe {
                SDL_SetRenderDrawColor(self.renderer, red, green, blue, 255);
                SDL_RenderFillRect(self.renderer, &rectangle);
            }
        }
        unsafe { SDL_RenderPresent(self.renderer) };
        std::thread::sleep(Duration::from_millis(16));
    }
}
