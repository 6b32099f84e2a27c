//! A reloader on the libloading crate, as it is usually first written. It speaks the subject protocol itself.

use libloading::Library;
use std::error::Error;
use std::ffi::c_void;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::{io::FromRawFd, net::UnixStream};
use std::process::Command;

type Outcome = Result<(), Box<dyn Error>>;

struct Game {
    library: Library,
    state: *mut c_void,
}

unsafe fn reload(game: &mut Option<Game>, path: &str) -> Outcome {
    let library = Library::new(path)?;
    match game {
        Some(game) => game.library = library, // Only now is the old one dropped.
        None => {
            let state = library.get::<unsafe extern "C" fn() -> *mut c_void>(b"init")?();
            if state.is_null() {
                return Err("init failed".into());
            }
            *game = Some(Game { library, state });
        }
    }
    Ok(())
}

unsafe fn build(game: &mut Option<Game>) -> Outcome {
    for arguments in [["-S", "project", "--preset=specimen"], ["--build", "build-tree", "--target=specimen"]] {
        let output = Command::new("cmake").args(arguments).output()?;
        if !output.status.success() {
            let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
            return Err(text.chars().take(4000).collect::<String>().into());
        }
    }
    reload(game, "build-tree/output/libspecimen.so")
}

unsafe fn step(game: &Option<Game>, frames: u64) -> Outcome {
    let game = game.as_ref().ok_or("no game is loaded")?;
    let tick = game.library.get::<unsafe extern "C" fn(*mut c_void) -> bool>(b"tick")?;
    match (0..frames).all(|_| tick(game.state)) {
        true => Ok(()),
        false => Err("tick failed".into()),
    }
}

unsafe fn stop(game: Option<Game>) -> Outcome {
    if let Some(game) = game {
        game.library.get::<unsafe extern "C" fn(*mut c_void)>(b"release")?(game.state);
    }
    Ok(())
}

fn main() -> Outcome {
    let channel = unsafe { UnixStream::from_raw_fd(3) };
    writeln!(&channel, "* hello 1 build")?;
    let mut game = None;
    for line in BufReader::new(&channel).lines() {
        let line = line?;
        let words: Vec<&str> = line.splitn(3, ' ').collect();
        let outcome = unsafe {
            match words[1] {
                "step" => step(&game, words[2].parse()?),
                "stop" => stop(game.take()),
                "build" => build(&mut game),
                _ => reload(&mut game, words[2]),
            }
        };
        match outcome {
            Ok(()) => writeln!(&channel, "{} ok", words[0])?,
            Err(error) => {
                writeln!(&channel, "{} refused {} {}", words[0], words[1], error.to_string().replace('\n', "\\n"))?
            }
        }
    }
    Ok(())
}
