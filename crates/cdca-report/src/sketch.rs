//! Draws an [`Excerpt`] of a graph as SVG, in rings around its centre.

use std::f64::consts::TAU;

use minijinja::{Value, context};

use super::page;
use cdca_eval::Excerpt;

const WIDTH: f64 = 360.0;
/// The room above the rings, for the title.
const TOP: f64 = 24.0;
/// How far each ring lies from the centre.
const RADII: [f64; 3] = [0.0, 80.0, 156.0];
const LEGEND_LINE: usize = 18;

/// How much attention a node deserves. It decides the colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    /// Black: a node that does not belong in the graph.
    Foreign,
    /// Red.
    Alarm,
    /// Yellow.
    Warning,
    /// Light grey.
    Calm,
}

impl Tone {
    fn colour(self) -> &'static str {
        match self {
            Self::Foreign => "#1c2430",
            Self::Alarm => "#d5421b",
            Self::Warning => "#f0c24b",
            Self::Calm => "#dde4ec",
        }
    }
}

/// How one node is drawn.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    /// Its colour.
    pub tone: Tone,
    /// Whether it gets a heavy outline.
    pub outlined: bool,
    /// What a pointer on it shows.
    pub tooltip: String,
    /// What is written under it.
    pub name: Option<String>,
}

/// A standalone SVG of `excerpt`, with a `legend` that says what each tone means. Text is escaped.
pub fn draw(title: &str, excerpt: &Excerpt<Mark>, legend: &[(Tone, &str)]) -> Result<String, minijinja::Error> {
    let places = layout(excerpt.nodes.len(), &excerpt.edges);
    let nodes = excerpt.nodes.iter().zip(&places).enumerate().map(|(at, (mark, &(x, y)))| {
        let (radius, tooltip) = (if at == 0 { 14 } else { 9 }, mark.tooltip.as_str());
        let (square, colour) = (mark.tone == Tone::Foreign, mark.tone.colour());
        context! { x, y, radius, tooltip, square, colour, outlined => mark.outlined, name => mark.name.as_deref() }
    });
    let edges = excerpt.edges.iter().filter_map(|&(a, b)| places.get(a).zip(places.get(b)));
    let edges = edges.map(|(&(x1, y1), &(x2, y2))| context! { x1, y1, x2, y2 });
    let line = |at: usize| (TOP + WIDTH) as usize + at * LEGEND_LINE;
    let keys = legend.iter().enumerate().map(|(at, &(tone, text))| {
        context! { y => line(at), colour => tone.colour(), square => tone == Tone::Foreign, text }
    });
    let [nodes, edges, legend] = [Value::from_iter(nodes), Value::from_iter(edges), Value::from_iter(keys)];
    let (width, height) = (WIDTH as usize, line(legend.len().unwrap_or(0)));
    page::render(include_str!("templates/sketch.svg"), context! { title, width, height, nodes, edges, legend })
}

/// Gives each neighbour of node 0 a sector, as wide as the outer nodes that hang on it need.
fn layout(nodes: usize, edges: &[(usize, usize)]) -> Vec<(i64, i64)> {
    let joined = |a: usize, b: usize| edges.contains(&(a, b)) || edges.contains(&(b, a));
    let (inner, mut outer): (Vec<usize>, Vec<usize>) = (1..nodes).partition(|&node| joined(0, node));
    let sectors = Vec::from_iter(inner.iter().map(|&node| {
        let children = Vec::from_iter(outer.extract_if(.., |&mut child| joined(node, child)));
        // Two slots at least, since the inner ring is half as long as the outer.
        (node, children.len().max(2) as f64, children)
    }));
    let slots = sectors.iter().map(|(_, slots, _)| slots).sum::<f64>() + outer.len() as f64;
    let place = |ring: usize, slot: f64| {
        let (sin, cos) = (TAU * slot / slots.max(1.0)).sin_cos();
        ((WIDTH / 2.0 + RADII[ring] * sin).round() as i64, (TOP + WIDTH / 2.0 - RADII[ring] * cos).round() as i64)
    };
    let (mut places, mut start) = (vec![place(0, 0.0); nodes], 0.0);
    for (node, width, children) in &sectors {
        let middle = start + width / 2.0;
        places[*node] = place(1, middle);
        for (at, &child) in children.iter().enumerate() {
            places[child] = place(2, middle + at as f64 - (children.len() - 1) as f64 / 2.0);
        }
        start += width;
    }
    for (at, &stray) in outer.iter().enumerate() {
        places[stray] = place(2, start + at as f64 + 0.5);
    }
    places
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_nodes_share_a_place() {
        let places = layout(7, &[(0, 1), (0, 2), (1, 3), (1, 4), (2, 4), (1, 5)]);
        assert_eq!(HashSet::<_>::from_iter(places).len(), 7);
    }

    #[test]
    fn names_stay_text() {
        let mark = Mark { tone: Tone::Calm, outlined: true, tooltip: "<script>".into(), name: Some("<script>".into()) };
        let svg = draw("<script>", &Excerpt { nodes: vec![mark], edges: vec![] }, &[(Tone::Calm, "<script>")]).unwrap();
        assert!(svg.contains("&lt;script&gt;") && !svg.contains("<script"));
    }
}
