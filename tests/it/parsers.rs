//! The inputs that the fuzzer starts from, and those with which it found faults.

use std::path::Path;

#[path = "../../fuzz/targets.rs"]
mod targets;

#[test]
fn each_parser_holds_on_its_kept_inputs() {
    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/inputs");
    for (name, target) in targets::ALL {
        let kept = Vec::from_iter(std::fs::read_dir(inputs.join(name)).unwrap());
        assert!(!kept.is_empty(), "{name} has no inputs");
        for entry in kept {
            let path = entry.unwrap().path();
            eprintln!("{}", path.display());
            target(&std::fs::read_to_string(path).unwrap());
        }
    }
}
