//! Links the reloader. A module uses none of it, so the linker leaves it out there.
use std::process::Command;

fn main() {
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    let found = Command::new("pkg-config")
        .args(["--libs", "swapgate-reloader"])
        .output()
        .expect("pkg-config could not be started");
    assert!(
        found.status.success(),
        "pkg-config does not find swapgate-reloader; add Swapgate's lib/pkgconfig to PKG_CONFIG_PATH"
    );
    // A space in a path comes with a backslash.
    let flags = String::from_utf8_lossy(&found.stdout).replace("\\ ", "\0");
    for flag in flags.split_whitespace() {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo:rustc-link-search=native={}", folder.replace('\0', " "));
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo:rustc-link-lib={library}");
        }
    }
}
