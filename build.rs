//! The migrations are embedded by a macro, which cannot see that a new file has appeared.

fn main() {
    println!("cargo:rerun-if-changed=migrations");
    println!("cargo:rerun-if-changed=static");
}
