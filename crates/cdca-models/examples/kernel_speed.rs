//! How near the CPU's products come to this machine's limits, on the data set that the one argument names.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use cdca_graph::{Csr, Matrix};
use cdca_models::ops::{Transposed, product_with, sparse_product, upload};
use cdca_models::{Backend, Sparse};
use rayon::prelude::*;

#[global_allocator]
static ALLOCATOR: cdca_models::CacheAligned<mimalloc::MiMalloc> = cdca_models::CacheAligned(mimalloc::MiMalloc);

const REPEATS: usize = 7;

fn main() -> Result<(), Box<dyn Error>> {
    let graph = cdca_graph::load(&std::env::args().nth(1).ok_or("usage: kernel_speed NAME|PATH")?)?.graph;
    let (nodes, device) = (graph.nodes(), Backend::Cpu.open()?.device);
    let ones = |rows, width| upload(Matrix::from_fn(rows, width, |_, _| 1.0), &device);
    let (bandwidth, peak) = (bandwidth(), arithmetic_peak());
    println!("Memory is read at {bandwidth:.1} GB/s, and the arithmetic peak is {peak:.0} GFLOP/s.\n");
    println!("| Product | ms | Rate | Share |\n|---|--:|--:|--:|");
    let report = |name: String, seconds: f64, work: usize, (unit, limit): (&str, f64)| {
        let rate = work as f64 / seconds / 1e9;
        println!("| {name} | {:.1} | {rate:.1} {unit} | {:.0}% |", 1e3 * seconds, 100.0 * rate / limit);
    };

    let rows = (0..nodes).map(|node| graph.adjacency().neighbours(node).chain([node]).map(|from| (from, 1.0)));
    let adjacency = Sparse::from(Csr::from_rows(nodes, rows));
    for width in [32, 256] {
        // Each entry reads its column, its value and a row of the operand, whether or not a cache has that row.
        let (x, bytes) = (ones(nodes, width), 4 * (adjacency.entries() * (2 + width) + nodes * width));
        let seconds = best(|| sparse_product(&adjacency, x.clone()));
        report(format!("Â · H, width {width}"), seconds, bytes, ("GB/s", bandwidth));
    }
    for (inputs, outputs) in [(128, 32), (256, 256)] {
        let (x, operations) = (ones(nodes, inputs), 2 * nodes * inputs * outputs);
        for (name, rows, transposed) in [("X · W", inputs, Transposed::Neither), ("Xᵀ · G", nodes, Transposed::Left)]
        {
            let other = ones(rows, outputs);
            let seconds = best(|| product_with(x.clone(), other.clone(), transposed));
            report(format!("{name}, {inputs} × {outputs}"), seconds, operations, ("GFLOP/s", peak));
        }
    }
    Ok(())
}

/// The seconds of the fastest of some calls.
fn best<T>(work: impl Fn() -> T) -> f64 {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..REPEATS).map(once).fold(f64::MAX, f64::min)
}

/// GB/s, with every core summing its part of a gigabyte.
fn bandwidth() -> f64 {
    let words = vec![1u32; 1 << 28];
    let sum =
        |part: &[u32]| pulp::Arch::new().dispatch(|| part.iter().fold(0, |sum: u32, &word| sum.wrapping_add(word)));
    size_of_val(&words[..]) as f64 / best(|| black_box(&words).par_chunks(1 << 22).map(sum).max()) / 1e9
}

/// GFLOP/s, with every core running enough independent multiply-adds to fill its pipelines.
fn arithmetic_peak() -> f64 {
    let spin = || rayon::broadcast(|_| pulp::Arch::new().dispatch(MultiplyAdds));
    spin().iter().sum::<usize>() as f64 / best(spin) / 1e9
}

struct MultiplyAdds;

impl pulp::WithSimd for MultiplyAdds {
    /// The number of operations.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) -> usize {
        const STEPS: usize = 1 << 24;
        let (mut sums, factor) = (black_box([simd.splat_f32s(1.0); 12]), black_box(simd.splat_f32s(0.5)));
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, factor, factor);
            }
        }
        2 * STEPS * size_of_val(&black_box(sums)) / size_of::<f32>()
    }
}
