//! The things drawn inside a panel, and again in small in the legend.

use plotters::backend::SVGBackend;
use plotters::coord::Shift;
use plotters::drawing::{DrawingArea, DrawingAreaErrorKind};
use plotters::element::{Circle, DashedPathElement, PathElement, Polygon};
use plotters::style::{Color, RGBColor, ShapeStyle, WHITE};

/// The back end's coordinates are whole numbers, so it draws this much larger and the picture is then scaled down.
pub(super) const FINENESS: f64 = 10.0;

/// Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(110, 110, 110),
];
/// From the same set, light enough to draw on, and with neighbours that differ in grey too.
const FILLS: [RGBColor; 7] =
    [RGBColor(86, 180, 233), RGBColor(240, 228, 66), COLOURS[1], COLOURS[3], COLOURS[2], COLOURS[4], COLOURS[0]];
pub(super) const INK: RGBColor = RGBColor(30, 30, 30);

pub(super) type Canvas<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Pixel = (i32, i32);

/// From pixels to the back end's units.
pub(super) fn fine(pixels: f64) -> i32 {
    (pixels * FINENESS).round() as i32
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
    /// An error bar, or the lower and upper edge of a band.
    pub interval: Option<(f64, f64)>,
}

/// The numbers choose a colour or a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Glyph {
    Estimates {
        series: usize,
        joined: bool,
    },
    Fit(usize),
    Band(usize),
    ReferencePoints(Style),
    ReferenceCurve(Style),
    /// A reference value in a stack: a bracket as tall as its band should be.
    ReferenceHeights,
}

/// How a reference is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Style {
    /// The series that it concerns, if it is just one.
    pub line: Option<usize>,
    /// Its place among that line's references.
    pub variant: usize,
}

impl Style {
    fn colour(self) -> RGBColor {
        self.line.map_or(INK, |series| COLOURS[series % COLOURS.len()])
    }
}

#[derive(Clone, Debug)]
pub(super) struct Mark {
    pub glyph: Glyph,
    pub label: String,
    pub points: Vec<Point>,
}

impl Mark {
    /// The mark as the legend shows it, with both coordinates between -1 and 1.
    pub fn sample(&self) -> Self {
        let bars = self.points.iter().any(|point| point.interval.is_some());
        let xs: &[f64] = match self.glyph {
            Glyph::Fit(_) | Glyph::Band(_) | Glyph::ReferenceCurve(_) => &[-1.0, 1.0],
            _ => &[0.0],
        };
        let points = xs.iter().map(|&x| Point { x, y: 0.0, interval: bars.then_some((-1.0, 1.0)) }).collect();
        Self { points, ..self.clone() }
    }

    pub fn draw(&self, canvas: &Canvas<'_>, project: &dyn Fn(f64, f64) -> Pixel) -> Drawn {
        let path: Vec<_> = self.points.iter().map(|point| project(point.x, point.y)).collect();
        let ends = |point: &Point| point.interval.map(|(low, high)| (project(point.x, low), project(point.x, high)));
        let bars: Vec<_> = self.points.iter().filter_map(ends).collect();
        match self.glyph {
            Glyph::Estimates { series, joined } => {
                let colour = COLOURS[series % COLOURS.len()];
                if joined {
                    canvas.draw(&PathElement::new(path.clone(), stroke(colour, 1.3)))?;
                }
                draw_bars(canvas, &bars, stroke(colour, 1.0))?;
                path.iter().try_for_each(|&place| draw_marker(canvas, place, series, 2.8, colour))
            }
            Glyph::Fit(series) => canvas.draw(&PathElement::new(path, stroke(COLOURS[series % COLOURS.len()], 1.4))),
            Glyph::Band(layer) => {
                let outline = bars.iter().map(|bar| bar.1).chain(bars.iter().rev().map(|bar| bar.0));
                canvas.draw(&Polygon::new(outline.collect::<Vec<_>>(), FILLS[layer % FILLS.len()].mix(0.8)))
            }
            Glyph::ReferencePoints(style) => {
                let shape = style.line.unwrap_or(0) + style.variant;
                draw_bars(canvas, &bars, stroke(style.colour(), 0.8))?;
                path.iter().try_for_each(|&place| draw_marker(canvas, place, shape, 3.6, style.colour()))?;
                path.iter().try_for_each(|&place| draw_marker(canvas, place, shape, 2.5, WHITE))
            }
            Glyph::ReferenceCurve(style) => {
                let dash = fine([5.0, 1.5, 10.0][style.variant % 3]);
                canvas.draw(&DashedPathElement::new(path, dash, fine(3.0), stroke(style.colour(), 1.2)))
            }
            Glyph::ReferenceHeights => draw_bars(canvas, &bars, stroke(INK, 1.5)),
        }
    }
}

pub(super) fn stroke(colour: RGBColor, pixels: f64) -> ShapeStyle {
    colour.stroke_width(fine(pixels).unsigned_abs())
}

fn draw_bars(canvas: &Canvas<'_>, bars: &[(Pixel, Pixel)], style: ShapeStyle) -> Drawn {
    let cap = |(x, y): Pixel| [(x - fine(3.0), y), (x + fine(3.0), y)];
    let mut lines = bars.iter().flat_map(|&(low, high)| [[low, high], cap(low), cap(high)]);
    lines.try_for_each(|line| canvas.draw(&PathElement::new(line, style)))
}

/// Series differ in shape as well as colour, for print in black and white.
fn draw_marker(canvas: &Canvas<'_>, (x, y): Pixel, shape: usize, radius: f64, colour: RGBColor) -> Drawn {
    let corners: &[(f64, f64)] = match shape % 4 {
        0 => return canvas.draw(&Circle::new((x, y), fine(radius), colour.filled())),
        1 => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
        2 => &[(0.0, -1.35), (1.2, 0.8), (-1.2, 0.8)],
        _ => &[(0.0, -1.3), (1.3, 0.0), (0.0, 1.3), (-1.3, 0.0)],
    };
    let outline: Vec<_> = corners.iter().map(|(dx, dy)| (x + fine(dx * radius), y + fine(dy * radius))).collect();
    canvas.draw(&Polygon::new(outline, colour))
}
