//! Prints every object of an HDF5 file: `cargo run --example list_objects FILE`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: list_objects FILE")?;
    let bytes = std::fs::read(path)?;
    for object in hdfref_parse::File::open(&bytes)?.objects()? {
        match object {
            Ok(object) => println!("{:?}\t{}", object.kind(), object.path().escape_debug()),
            Err(error) => eprintln!("{error}"),
        }
    }
    Ok(())
}
