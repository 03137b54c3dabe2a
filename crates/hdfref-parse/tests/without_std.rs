//! No dependency of the parser links `std`. Its tests and examples do, so they cannot show that.
#![cfg(test)]

#[test]
fn no_dependency_has_its_std_feature() {
    let tree = std::process::Command::new(env!("CARGO"))
        .args([
            "tree",
            "--offline",
            "-p",
            "hdfref-parse",
            "--all-features",
            "-e",
            "normal,features",
        ])
        .output()
        .unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    assert!(tree.contains("nom feature \"alloc\"") && !tree.contains("feature \"std\""), "{tree}");
}
