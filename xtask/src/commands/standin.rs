use std::fmt::Write as _;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use cdca_graph::{Loader, SYNTHETIC_MARKER, Seed, write_atomic};
use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use rand::RngExt;
use rand_distr::StandardNormal;

const FEATURES: usize = 128;
/// The spread of the class centres, and of the nodes around them.
const SPREAD: [f32; 2] = [0.02, 0.1];

#[derive(clap::Args, Default)]
pub struct Standin {
    /// An OGB folder with arXiv's edges and labels [default: ogbn-arxiv in $CDCA_DATA_DIR or the cache]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Join this many copies of the graph into one, as arxiv-standin-xN, to test scale
    #[arg(long, value_name = "N")]
    copies: Option<usize>,
}

impl Standin {
    pub fn execute(self) -> anyhow::Result<()> {
        println!("{}", self.write()?.display());
        Ok(())
    }

    /// Writes the folder into the cache, where `--dataset` finds it by name, unless it is already there.
    pub fn write(self) -> anyhow::Result<PathBuf> {
        let (loader, copies) = (Loader::from_env(), self.copies.unwrap_or(1).max(1));
        let folder = loader.cache_dir.join(if copies == 1 {
            "arxiv-standin".into()
        } else {
            format!("arxiv-standin-x{copies}")
        });
        let raw = folder.join("raw");
        if raw.join("node-feat.csv.gz").exists() {
            return Ok(folder);
        }
        let known = loader
            .data_dir
            .iter()
            .chain([&loader.cache_dir])
            .map(|folder| folder.join("ogbn-arxiv"))
            .find(|folder| folder.exists());
        let source =
            self.from.or(known).context("arXiv's edges are not here: run `cdca fetch ogbn-arxiv`, or pass --from")?;
        let (labels, ends) =
            (numbers(&source.join("raw/node-label.csv.gz"))?, numbers(&source.join("raw/edge.csv.gz"))?);
        let (nodes, edges) = (labels.len(), ends.as_chunks::<2>().0);

        // The mark comes first and the features last, so that no interrupted run leaves an unmarked data set.
        std::fs::create_dir_all(&raw)?;
        std::fs::write(
            raw.join(SYNTHETIC_MARKER),
            "The features are generated: noise around a random centre for each class.\n",
        )?;
        let mut rng = Seed(0).rng();
        lines(&raw.join("num-node-list.csv.gz"), 1, |_, line| write!(line, "{}", nodes * copies))?;
        lines(&raw.join("num-edge-list.csv.gz"), 1, |_, line| write!(line, "{}", edges.len() * copies))?;
        lines(&raw.join("node-label.csv.gz"), nodes * copies, |node, line| write!(line, "{}", labels[node % nodes]))?;
        lines(&raw.join("edge.csv.gz"), edges.len() * copies, |edge, line| {
            let ([from, to], copy) = (edges[edge % edges.len()], edge / edges.len());
            write!(line, "{},{}", copy * nodes + from, rng.random_range(0..copies) * nodes + to)
        })?;
        let mut normal = |spread: f32| spread * rng.sample::<f32, _>(StandardNormal);
        let classes = labels.iter().max().map_or(0, |largest| largest + 1);
        let centres: Vec<[f32; FEATURES]> = (0..classes).map(|_| std::array::from_fn(|_| normal(SPREAD[0]))).collect();
        lines(&raw.join("node-feat.csv.gz"), nodes * copies, |node, line| {
            centres[labels[node % nodes]]
                .iter()
                .try_for_each(|centre| write!(line, "{:.6},", centre + normal(SPREAD[1])))?;
            line.pop();
            Ok(())
        })?;
        Ok(folder)
    }
}

fn numbers(path: &Path) -> anyhow::Result<Vec<usize>> {
    let mut text = String::new();
    let read = std::fs::File::open(path).and_then(|file| MultiGzDecoder::new(file).read_to_string(&mut text));
    read.with_context(|| format!("cannot read {}", path.display()))?;
    let numbers = text.lines().flat_map(|line| line.split(',')).map(str::parse).collect::<Result<_, _>>();
    numbers.with_context(|| format!("{} holds more than whole numbers", path.display()))
}

fn lines(
    path: &Path,
    count: usize,
    mut fill: impl FnMut(usize, &mut String) -> std::fmt::Result,
) -> anyhow::Result<()> {
    let written = write_atomic(path, |file| {
        let (mut gzip, mut line) = (std::io::BufWriter::new(GzEncoder::new(file, Compression::fast())), String::new());
        for index in 0..count {
            line.clear();
            fill(index, &mut line).map_err(std::io::Error::other)?;
            writeln!(gzip, "{line}")?;
        }
        gzip.into_inner()?.finish().map(drop)
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}
