//! Start it with `cargo run` in the workspace's folder. F5 or saving builds and reloads the game, and F6 restarts it.
//! Given the path of a library, it builds nothing, and reloads that file when it changes.
mod window;

use swapgate::{Options, Reloader};
use window::{Input, Window};

static CANVAS: sdk::Canvas = sdk::Canvas { fill: window::fill };

fn main() -> Result<(), String> {
    let given = std::env::args().nth(1);
    let options = match &given {
        Some(library) => Options { library, ..Options::default() },
        None => Options {
            library: "target/debug/libgame.so",
            build: &["cargo", "build", "--quiet", "--package", "game"],
            watch: &["game"],
            ..Options::default()
        },
    };
    let mut game = Reloader::open(&options, &CANVAS)?;
    let mut window = Window::open("Bounce")?;
    loop {
        while let Some(input) = window.next_input() {
            match input {
                Input::F5 => game.reload(),
                Input::F6 => game.restart(),
                Input::Quit => return Ok(()),
            };
        }
        game.frame();
        window.show();
    }
}
