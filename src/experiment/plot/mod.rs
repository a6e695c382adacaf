//! Plots of a summary, as SVG.

mod compose;
mod figure;
mod mark;
mod scale;
mod words;

use std::path::PathBuf;

use super::{Curve, Error, Summary};
use crate::Diagnostic;

/// A figure of a [`Summary`]. Its first grouping column runs along x, and each [`Series`](super::Series) is a line.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Plot {
    stacked: bool,
    panels: bool,
    log_x: bool,
    log_y: bool,
    fit: Option<Curve>,
    references: Vec<PathBuf>,
    title: Option<String>,
    x_label: Option<String>,
    y_label: Option<String>,
}

/// A [`Plot`] that has been drawn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Drawing {
    /// A whole SVG document.
    pub svg: String,
    /// What was skipped in the reference files, or may not mean what their author meant.
    pub warnings: Vec<Diagnostic>,
}

impl Plot {
    /// Lines with error bars.
    pub fn lines() -> Self {
        Self::default()
    }

    /// The measures as areas on top of one another, with a panel for each group. Fits and `log_y` do not apply.
    pub fn stacked() -> Self {
        Self { stacked: true, ..Self::default() }
    }

    /// Whether each line has a panel of its own.
    pub fn panels(self, panels: bool) -> Self {
        Self { panels, ..self }
    }

    /// Whether the x axis is logarithmic. Points that are not above 0 are then left out.
    pub fn log_x(self, log_x: bool) -> Self {
        Self { log_x, ..self }
    }

    /// Whether the y axis is logarithmic. Points that are not above 0 are then left out.
    pub fn log_y(self, log_y: bool) -> Self {
        Self { log_y, ..self }
    }

    /// Draws a fitted curve through each series, in place of straight segments.
    pub fn fit(self, curve: Curve) -> Self {
        Self { fit: Some(curve), ..self }
    }

    /// Adds the points and curves of a file, in the format that `docs/formats.md` gives.
    pub fn reference(mut self, path: impl Into<PathBuf>) -> Self {
        self.references.push(path.into());
        self
    }

    /// A line above the figure.
    pub fn title(self, text: impl AsRef<str>) -> Self {
        Self { title: Some(words::plain(text.as_ref())), ..self }
    }

    /// Replaces the name of the column under the x axis.
    pub fn x_label(self, text: impl AsRef<str>) -> Self {
        Self { x_label: Some(words::plain(text.as_ref())), ..self }
    }

    /// Replaces the name of the measure beside the y axis.
    pub fn y_label(self, text: impl AsRef<str>) -> Self {
        Self { y_label: Some(words::plain(text.as_ref())), ..self }
    }

    /// Reads the references and draws the figure.
    ///
    /// # Errors
    /// If a reference cannot be used, or the summary cannot be shown so, as when its rows were not grouped.
    pub fn draw(&self, summary: &Summary) -> Result<Drawing, Error> {
        let mut warnings = Vec::new();
        Ok(Drawing { svg: compose::figure(self, summary, &mut warnings)?.to_svg()?, warnings })
    }
}
