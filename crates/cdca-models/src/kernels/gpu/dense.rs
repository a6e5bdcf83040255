//! Dense products and column sums.
//!
//! A weight gradient sums over every node into a small matrix. Burn's own product gives that sum to a handful of
//! threads; here it is cut into slices whose results are added up afterwards.

use burn::cubecl::{self, prelude::*};
use burn_cubecl::tensor::CubeTensor;

use super::{CUBE_THREADS, buffer, dims, empty, launch};
use crate::kernels::product_layout;
use crate::ops::Transposed;

/// A cube computes `TILE × TILE` outputs, `DEPTH` summands at a time. Each of its `SIDE × SIDE` threads holds 4 × 4.
const TILE: usize = 64;
const DEPTH: usize = 16;
const SIDE: usize = 16;
/// The row length of a tile in shared memory, padded so that a column does not fall into one bank.
const PITCH: usize = TILE + 1;

/// Enough cubes to fill a large GPU.
const ENOUGH_CUBES: usize = 1024;
/// The most rows that one thread adds up.
const ROWS_PER_THREAD: usize = 64;

pub(super) fn product(a: &CubeTensor, b: &CubeTensor, transposed: Transposed) -> CubeTensor {
    let ([rows, inner, columns], a_strides, b_strides) = product_layout(dims(a), dims(b), transposed);
    let tiles = rows.div_ceil(TILE) * columns.div_ceil(TILE);
    let slice = inner.div_ceil((ENOUGH_CUBES / tiles.max(1)).max(1)).max(8 * DEPTH).next_multiple_of(DEPTH);
    let slices = inner.div_ceil(slice).max(1);
    let out = empty(a, [slices * rows, columns]);
    let [m, k, n, slice, a_row, a_inner, b_inner, b_column] =
        [rows, inner, columns, slice, a_strides[0], a_strides[1], b_strides[0], b_strides[1]].map(|size| size as u32);
    let [left, right, target] = [a, b, &out].map(buffer);
    let threads = tiles * slices * CUBE_THREADS;
    launch!(product_kernel, a, threads, left, right, target, m, k, n, slice, a_row, a_inner, b_inner, b_column);
    if slices == 1 { out } else { add_rows(&out, [rows, columns]) }
}

#[cube(launch)]
fn product_kernel(
    threads: u32,
    a: &[f32],
    b: &[f32],
    out: &mut [f32],
    rows: u32,
    inner: u32,
    columns: u32,
    slice: u32,
    a_row: u32,
    a_inner: u32,
    b_inner: u32,
    b_column: u32,
) {
    let rows = rows as usize;
    let columns = columns as usize;
    let across = columns.div_ceil(TILE);
    let down = rows.div_ceil(TILE);
    let first_column = (CUBE_POS % across) * TILE;
    let first_row = ((CUBE_POS / across) % down) * TILE;
    let part = CUBE_POS / (across * down);
    let end = ((part + 1) * slice as usize).min(inner as usize);
    let x = UNIT_POS as usize % SIDE;
    let y = UNIT_POS as usize / SIDE;

    let mut a_tile = Shared::<[f32]>::new_slice(DEPTH * PITCH);
    let mut b_tile = Shared::<[f32]>::new_slice(DEPTH * PITCH);
    let mut sums = Array::<f32>::new(16usize);
    #[unroll]
    for at in 0..16usize {
        sums[at] = 0.0f32;
    }
    let mut start = part * slice as usize;
    while start < end {
        load_tile(a, &mut a_tile, first_row, rows, a_row as usize, start, end, a_inner as usize);
        load_tile(b, &mut b_tile, first_column, columns, b_column as usize, start, end, b_inner as usize);
        sync_cube();
        for step in 0..DEPTH {
            #[unroll]
            for i in 0..4usize {
                let left = a_tile[step * PITCH + y + i * SIDE];
                #[unroll]
                for j in 0..4usize {
                    sums[i * 4 + j] += left * b_tile[step * PITCH + x + j * SIDE];
                }
            }
        }
        sync_cube();
        start += DEPTH;
    }
    #[unroll]
    for i in 0..4usize {
        #[unroll]
        for j in 0..4usize {
            let row = first_row + y + i * SIDE;
            let column = first_column + x + j * SIDE;
            if ABSOLUTE_POS < threads as usize && row < rows && column < columns {
                out[(part * rows + row) * columns + column] = sums[i * 4 + j];
            }
        }
    }
}

/// Copies `TILE` lines by `DEPTH` summands of an operand to shared memory, with zeros past its edges.
#[cube]
fn load_tile(
    source: &[f32],
    tile: &mut Shared<[f32]>,
    first_line: usize,
    lines: usize,
    line_stride: usize,
    start: usize,
    end: usize,
    step_stride: usize,
) {
    #[unroll]
    for pass in 0..4usize {
        // Neighbouring threads read neighbouring addresses, whichever way the operand lies.
        let at = UNIT_POS as usize + pass * CUBE_THREADS;
        let line = select(step_stride == 1, at / DEPTH, at % TILE);
        let step = select(step_stride == 1, at % DEPTH, at / TILE);
        let mut value = 0.0f32;
        if first_line + line < lines && start + step < end {
            value = source[(first_line + line) * line_stride + (start + step) * step_stride];
        }
        tile[step * PITCH + line] = value;
    }
}

/// The sum of the consecutive blocks of `x` that each have `shape`.
pub(super) fn add_rows(x: &CubeTensor, shape: [usize; 2]) -> CubeTensor {
    let width = shape[0] * shape[1];
    let rows = dims(x).iter().product::<usize>() / width.max(1);
    let groups = rows.div_ceil(ROWS_PER_THREAD).max(1);
    let out = empty(x, [groups * shape[0], shape[1]]);
    launch!(add_rows_kernel, x, groups * width, buffer(x), buffer(&out), rows as u32, width as u32);
    if groups == 1 { out } else { add_rows(&out, shape) }
}

#[cube(launch)]
fn add_rows_kernel(threads: u32, x: &[f32], out: &mut [f32], rows: u32, width: u32) {
    if ABSOLUTE_POS < threads as usize {
        let width = width as usize;
        let first = ABSOLUTE_POS / width * ROWS_PER_THREAD;
        let mut sum = 0.0f32;
        for row in first..(first + ROWS_PER_THREAD).min(rows as usize) {
            sum += x[row * width + ABSOLUTE_POS % width];
        }
        out[ABSOLUTE_POS] = sum;
    }
}
