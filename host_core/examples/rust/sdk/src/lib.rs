//! All that the engine and the game share.

pub const WIDTH: i32 = 640;
pub const HEIGHT: i32 = 480;

swapgate::table! {
    /// The engine's drawing functions.
    pub struct Canvas {
        /// Fills a rectangle. The colour is 0xRRGGBB.
        fn fill(x: i32, y: i32, width: i32, height: i32, colour: u32);
    }
}
