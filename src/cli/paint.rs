//! Colour for what goes to standard output.

use std::fmt::Display;
use std::io;

use anstyle::{AnsiColor, Style};

use super::console::uses_colour;

#[derive(Clone, Copy, Debug)]
pub(super) struct Paint {
    is_on: bool,
}

impl Paint {
    pub fn for_output() -> Self {
        Self { is_on: uses_colour(&io::stdout()) }
    }

    pub fn is_on(self) -> bool {
        self.is_on
    }

    pub fn good(self, text: impl Display) -> String {
        self.with(AnsiColor::Green.on_default(), text)
    }

    pub fn bad(self, text: impl Display) -> String {
        self.with(AnsiColor::Red.on_default(), text)
    }

    pub fn notable(self, text: impl Display) -> String {
        self.with(AnsiColor::Cyan.on_default(), text)
    }

    pub fn faint(self, text: impl Display) -> String {
        self.with(Style::new().dimmed(), text)
    }

    fn with(self, style: Style, text: impl Display) -> String {
        if self.is_on { format!("{style}{text}{style:#}") } else { text.to_string() }
    }
}
