//! A small graph, spelled out in every format without the crate's own writers. The fuzzer starts from these too.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

/// Names and contents.
pub type SampleFiles = Vec<(String, Vec<u8>)>;

/// Node `i` has row `i` and label `i`. Classes are numbered from 0 without gaps.
#[derive(Debug, Clone)]
pub struct Sample {
    pub rows: Vec<Vec<f32>>,
    pub labels: Vec<usize>,
    pub edges: Vec<(usize, usize)>,
}

impl Default for Sample {
    fn default() -> Self {
        let rows = vec![vec![1.0, 0.0, 0.5], vec![0.0; 3], vec![0.0, -2.25, 0.0], vec![3.0, 0.0, 0.0]];
        Self { rows, labels: vec![0, 1, 1, 0], edges: vec![(0, 1), (1, 0), (2, 2), (3, 1), (2, 3)] }
    }
}

impl Sample {
    fn width(&self) -> usize {
        self.rows[0].len()
    }

    fn row(&self, node: usize, separator: &str) -> String {
        Vec::from_iter(self.rows[node].iter().map(f32::to_string)).join(separator)
    }

    fn node_lines(&self, line: impl Fn(usize) -> String) -> String {
        (0..self.rows.len()).map(|node| line(node) + "\n").collect()
    }

    fn edge_lines(&self, separator: &str) -> String {
        self.edges.iter().map(|(a, b)| format!("{a}{separator}{b}\n")).collect()
    }

    fn neighbours(&self, node: usize) -> impl Iterator<Item = usize> {
        self.edges.iter().filter(move |edge| edge.0 == node).map(|edge| edge.1)
    }

    pub fn csv(&self) -> SampleFiles {
        let header: String = (0..self.width()).map(|column| format!(",f{column}")).collect();
        let nodes = self.node_lines(|node| format!("{node},{},{}", self.labels[node], self.row(node, ",")));
        let edges = format!("source,target\n{}", self.edge_lines(","));
        named([("nodes.csv", format!("id,label{header}\n{nodes}")), ("edges.csv", edges)])
    }

    pub fn linqs(&self) -> SampleFiles {
        let content = self.node_lines(|node| format!("{node}\t{}\t{}", self.row(node, "\t"), self.labels[node]));
        named([("a.content", content), ("a.cites", self.edge_lines("\t"))])
    }

    /// Unpacked. The given split is node 0, node 1 and node 2.
    pub fn ogb(&self) -> SampleFiles {
        named([
            ("raw/num-node-list.csv", format!("{}\n", self.rows.len())),
            ("raw/num-edge-list.csv", format!("{}\n", self.edges.len())),
            ("raw/edge.csv", self.edge_lines(",")),
            ("raw/node-feat.csv", self.node_lines(|node| self.row(node, ","))),
            ("raw/node-label.csv", self.node_lines(|node| self.labels[node].to_string())),
            ("split/time/train.csv", "0\n".into()),
            ("split/time/valid.csv", "1\n".into()),
            ("split/time/test.csv", "2\n".into()),
        ])
    }

    /// The last two nodes are the test nodes, listed backwards.
    pub fn planetoid(&self) -> SampleFiles {
        let nodes = self.rows.len();
        let (known, test) = (Vec::from_iter(0..nodes - 2), [nodes - 1, nodes - 2]);
        let classes = self.labels.iter().max().unwrap() + 1;
        let y = |nodes: &[usize]| {
            let one_hot = nodes.iter().flat_map(|&node| (0..classes).map(move |c| usize::from(c == self.labels[node])));
            pickled_array("i4", &[nodes.len(), classes], &ints(one_hot))
        };
        let x = |nodes: &[usize]| {
            let mut state = [b"}(".as_slice(), &string(b"_shape"), &tuple(&[nodes.len(), self.width()])].concat();
            for (key, kind, data) in csr(nodes.iter().map(|&node| self.entries(node))) {
                state.extend([string(key.as_bytes()), pickled_array(kind, &[data.len() / 4], &data)].concat());
            }
            [b"cscipy.sparse.csr\ncsr_matrix\nq\x01)\x81".as_slice(), &state, b"ub"].concat()
        };
        let mut graph = b"ccollections\ndefaultdict\nc__builtin__\nlist\n\x85R(".to_vec();
        for node in 0..nodes {
            graph
                .extend([int(node), b"](".into(), self.neighbours(node).flat_map(int).collect(), b"e".into()].concat());
        }
        graph.push(b'u');
        let pickle = |body: Vec<u8>| [b"\x80\x02".as_slice(), &body, b"."].concat();
        named([
            ("ind.a.allx", pickle(x(&known))),
            ("ind.a.ally", pickle(y(&known))),
            ("ind.a.tx", pickle(x(&test))),
            ("ind.a.ty", pickle(y(&test))),
            ("ind.a.y", pickle(y(&[0]))),
            ("ind.a.graph", pickle(graph)),
            ("ind.a.test.index", format!("{}\n{}\n", test[0], test[1]).into_bytes()),
        ])
    }

    fn entries(&self, node: usize) -> Vec<(usize, f32)> {
        self.rows[node].iter().copied().enumerate().filter(|entry| entry.1 != 0.0).collect()
    }

    /// The members of a CSR npz file.
    pub fn csr_arrays(&self) -> SampleFiles {
        let nodes = self.rows.len();
        let adjacency = csr((0..nodes).map(|node| self.neighbours(node).map(|other| (other, 1.0)).collect()));
        let features = csr((0..nodes).map(|node| self.entries(node)));
        let mut files = named([("labels.npy", npy("<i4", &[nodes], &ints(self.labels.clone())))]);
        for (name, width, parts) in [("adj", nodes, adjacency), ("attr", self.width(), features)] {
            files.push((format!("{name}_shape.npy"), npy("<i4", &[2], &ints([nodes, width]))));
            for (key, kind, data) in parts {
                files.push((format!("{name}_{key}.npy"), npy(&format!("<{kind}"), &[data.len() / 4], &data)));
            }
        }
        files
    }

    /// The given split is node 0, node 1 and node 2.
    pub fn graphsaint(&self) -> SampleFiles {
        let of_adjacency = |(name, array): (String, _)| Some((name.strip_prefix("adj_")?.to_owned(), array));
        let mut adjacency = Vec::from_iter(self.csr_arrays().into_iter().filter_map(of_adjacency));
        adjacency.push(("format.npy".into(), npy("|S3", &[], b"csr")));
        let classes =
            Vec::from_iter(self.labels.iter().enumerate().map(|(node, class)| format!("\"{node}\": {class}")));
        named([
            ("adj_full.npz", zipped(&adjacency)),
            ("feats.npy", npy("<f4", &[self.rows.len(), self.width()], &floats(self.rows.concat()))),
            ("class_map.json", format!("{{{}}}", classes.join(", ")).into_bytes()),
            ("role.json", br#"{"tr": [0], "va": [1], "te": [2]}"#.to_vec()),
        ])
    }

    /// The members of an npz file as PyG users save it.
    pub fn pyg_arrays(&self) -> SampleFiles {
        let ends = self.edges.iter().map(|edge| edge.0).chain(self.edges.iter().map(|edge| edge.1));
        named([
            ("x.npy", npy("<f4", &[self.rows.len(), self.width()], &floats(self.rows.concat()))),
            ("edge_index.npy", npy("<i4", &[2, self.edges.len()], &ints(ends))),
            ("y.npy", npy("<i4", &[self.rows.len()], &ints(self.labels.clone()))),
        ])
    }
}

pub fn named<'a>(files: impl IntoIterator<Item = (&'a str, impl Into<Vec<u8>>)>) -> SampleFiles {
    files.into_iter().map(|(name, content)| (name.to_owned(), content.into())).collect()
}

pub fn save(files: &[(String, Vec<u8>)], folder: &Path) {
    for (name, content) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
}

/// A zip archive.
pub fn zipped(members: &SampleFiles) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(name, stored).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn npy(dtype: &str, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|side| format!("{side},")).collect();
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}), }}\n");
    [b"\x93NUMPY\x01\x00".as_slice(), &(header.len() as u16).to_le_bytes(), header.as_bytes(), data].concat()
}

pub fn ints(values: impl IntoIterator<Item = usize>) -> Vec<u8> {
    values.into_iter().flat_map(|value| (value as i32).to_le_bytes()).collect()
}

pub fn floats(values: impl IntoIterator<Item = f32>) -> Vec<u8> {
    values.into_iter().flat_map(f32::to_le_bytes).collect()
}

/// The name, type and bytes of each array of a CSR matrix.
fn csr(rows: impl Iterator<Item = Vec<(usize, f32)>>) -> [(&'static str, &'static str, Vec<u8>); 3] {
    let (mut indptr, mut entries) = (vec![0], Vec::new());
    for row in rows {
        entries.extend(row);
        indptr.push(entries.len());
    }
    let (indices, data): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
    [("indptr", "i4", ints(indptr)), ("indices", "i4", ints(indices)), ("data", "f4", floats(data))]
}

fn int(value: usize) -> Vec<u8> {
    [b"J".to_vec(), ints([value])].concat()
}

fn tuple(values: &[usize]) -> Vec<u8> {
    [b"(".to_vec(), values.iter().copied().flat_map(int).collect(), b"t".to_vec()].concat()
}

fn string(bytes: &[u8]) -> Vec<u8> {
    [b"T".as_slice(), &ints([bytes.len()]), bytes].concat()
}

fn pickled_array(kind: &str, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let blank = b"cnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01b\x87R(K\x01";
    let dtype = [b"cnumpy\ndtype\n".as_slice(), &string(kind.as_bytes()), b"K\x00K\x01\x87R(K\x03U\x01<NNNtb"].concat();
    [blank.as_slice(), &tuple(shape), &dtype, b"\x89", &string(data), b"tb"].concat()
}
