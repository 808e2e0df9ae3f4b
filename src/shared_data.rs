//! Finds the outside test data, which lives beside the project and is never copied into it.

use std::io::Write;
use std::path::{Path, PathBuf};

/// `../shared/{path}`, or `None` after saying that the test was skipped. Under `CI` it must exist.
pub fn shared(path: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared")
        .join(path);
    if path.exists() {
        return Some(path);
    }
    skip(&format!("{} is missing", path.display()));
    None
}

/// Says that the current test was skipped, or fails it under `CI`.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI is set, and {reason}");
    let thread = std::thread::current();
    // The test harness swallows `eprintln!` from a test that passes.
    let _ = writeln!(
        std::io::stderr(),
        "skipped {}: {reason}",
        thread.name().unwrap_or("a test")
    );
}
