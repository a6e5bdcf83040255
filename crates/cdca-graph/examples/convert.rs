//! Saves any data set as an npz file or a CSV folder: `cargo run --release --example convert -- demo demo.npz`.

fn main() -> Result<(), String> {
    let [from, to] = Vec::from_iter(std::env::args().skip(1)).try_into().map_err(|_| "usage: convert FROM TO")?;
    let data = cdca_graph::load(&from).map_err(|error| error.to_string())?;
    let write = if to.ends_with(".npz") { cdca_graph::write_npz } else { cdca_graph::write_csv_folder };
    write(&data, to).map_err(|error| error.to_string())
}
