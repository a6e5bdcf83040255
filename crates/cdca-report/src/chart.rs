//! Figures: panels of means with their intervals, under one legend.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::ReportError;
use super::document::{Block, Picture};
use super::results::distinct;
use cdca_eval::Estimate;

const PANEL: (u32, u32) = (350, 240);
const LEGEND_ENTRY: (u32, u32) = (210, 20);
const FONT: &str = "sans-serif";
const INK: RGBColor = RGBColor(28, 36, 48);
/// Okabe and Ito's colours, which colour-blind readers can tell apart, and three more.
const COLOURS: [RGBColor; 10] = [
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(213, 94, 0),
    RGBColor(0, 114, 178),
    RGBColor(0, 0, 0),
    RGBColor(136, 136, 136),
    RGBColor(102, 51, 153),
    RGBColor(153, 153, 51),
];

/// These take the first colours, so that each attack looks the same in every figure.
const PINNED: [&str; 6] = ["gta", "ugba", "dpgba", "spear", "cdca", "cdca-literal"];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// One plot. Its ticks are evenly spaced.
#[derive(Debug, Clone)]
pub struct Panel {
    pub title: String,
    pub x_label: String,
    pub ticks: Vec<String>,
    /// Each line's name, and its figure at each tick.
    pub lines: Vec<(String, Vec<Estimate>)>,
    /// Whether the ticks have an order, so that a line may join their points.
    pub joined: bool,
}

/// `panels` in rows of `columns`. A line has the same colour in all of them.
pub fn figure(id: &str, caption: &str, panels: &[Panel], columns: usize) -> Result<Block, ReportError> {
    let caption = format!("{caption} Bars are 95% intervals, cut off at the edge of the panel.");
    let names = distinct(panels.iter().flat_map(|panel| &panel.lines).map(|(name, _)| name.as_str()));
    if names.is_empty() {
        return Ok(Block::Figure { pictures: Vec::new(), caption });
    }
    let (width, rows) = (PANEL.0 * columns as u32, panels.len().div_ceil(columns));
    let per_line = (width / LEGEND_ENTRY.0) as usize;
    let legend_height = LEGEND_ENTRY.1 * names.len().div_ceil(per_line) as u32 + 10;
    let mut svg = String::new();
    {
        let root =
            SVGBackend::with_string(&mut svg, (width, legend_height + PANEL.1 * rows as u32)).into_drawing_area();
        root.fill(&WHITE)?;
        let (top, rest) = root.split_vertically(legend_height);
        legend(&top, &names, per_line)?;
        for (panel, area) in panels.iter().zip(rest.split_evenly((rows, columns))) {
            panel.draw(&area, &names)?;
        }
        root.present()?;
    }
    Ok(Block::Figure { pictures: vec![Picture { id: id.into(), svg }], caption })
}

fn colour(name: &str, names: &[&str]) -> RGBColor {
    let free = (0..COLOURS.len()).filter(|&at| PINNED.get(at).is_none_or(|pinned| !names.contains(pinned)));
    let earlier = names.iter().take_while(|&&other| other != name).filter(|other| !PINNED.contains(other)).count();
    COLOURS[PINNED.iter().position(|&pinned| pinned == name).or_else(|| free.cycle().nth(earlier)).unwrap_or(0)]
}

fn legend(area: &Area, names: &[&str], per_line: usize) -> Result<(), ReportError> {
    let style = (FONT, 16).into_font().color(&INK).pos(Pos::new(HPos::Left, VPos::Center));
    for (at, name) in names.iter().enumerate() {
        let x = 20 + (at % per_line) as i32 * LEGEND_ENTRY.0 as i32;
        let y = 14 + (at / per_line) as i32 * LEGEND_ENTRY.1 as i32;
        area.draw(&Circle::new((x, y), 5, colour(name, names).filled()))?;
        area.draw_text(name, &style, (x + 10, y))?;
    }
    Ok(())
}

impl Panel {
    /// Wide enough for every mean. One wild interval may not flatten all lines, so intervals widen it by little.
    fn range(&self) -> (f64, f64) {
        let figures = || self.lines.iter().flat_map(|(_, figures)| figures);
        let means = || figures().filter_map(|figure| figure.mean);
        let (low, high) = (means().reduce(f64::min).unwrap_or(0.0), means().reduce(f64::max).unwrap_or(0.0));
        let widest = figures().filter_map(|figure| figure.ci95).fold(0.0, f64::max);
        let room = widest.min(5.0).max((high - low) / 20.0).max(0.5);
        (low - room, (high + room).min(100.0 + room / 4.0))
    }

    fn draw(&self, area: &Area, names: &[&str]) -> Result<(), ReportError> {
        let (low, high) = self.range();
        let mut chart = ChartBuilder::on(area)
            .caption(&self.title, (FONT, 17).into_font().style(FontStyle::Bold).color(&INK))
            .margin(8)
            .x_label_area_size(36)
            .y_label_area_size(38)
            .build_cartesian_2d(-0.5..self.ticks.len() as f64 - 0.5, low..high)?;
        let tick = |x: &f64| self.ticks.get(x.round() as usize).filter(|_| (x - x.round()).abs() < 1e-6).cloned();
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(228, 232, 237))
            .x_labels(self.ticks.len() + 1)
            .x_label_formatter(&|x| tick(x).unwrap_or_default())
            .x_desc(&self.x_label)
            .y_labels(7)
            .y_label_formatter(&|y| ((y * 100.0).round() / 100.0 + 0.0).to_string())
            .label_style((FONT, 15).into_font().color(&INK))
            .draw()?;

        let spread = if self.joined { 0.3 } else { 0.7 };
        for (at, (name, figures)) in self.lines.iter().enumerate() {
            let colour = colour(name, names);
            // Lines sit a little apart, so that their bars do not hide each other.
            let shift = spread * ((at as f64 + 0.5) / self.lines.len() as f64 - 0.5);
            let points = (0u32..)
                .zip(figures)
                .filter_map(|(x, figure)| Some((f64::from(x) + shift, figure.mean?, figure.ci95.unwrap_or(0.0))));
            let bar = |(x, y, half): (f64, f64, f64)| [(x, (y - half).max(low)), (x, (y + half).min(high))];
            chart.draw_series(points.clone().map(|point| PathElement::new(bar(point), colour.mix(0.5))))?;
            if self.joined {
                chart.draw_series(LineSeries::new(points.clone().map(|(x, y, _)| (x, y)), colour.stroke_width(2)))?;
            }
            chart.draw_series(points.map(|(x, y, _)| Circle::new((x, y), 3, colour.filled())))?;
        }
        Ok(())
    }
}
