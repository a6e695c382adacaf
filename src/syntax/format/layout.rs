//! Where each form has spaces, and where it may break.

use super::document::{Break, Document, Gap, Wrapping};
use crate::syntax::parse::{Form, Node};

pub(super) fn document<'t>(node: &Node<'t>, text: &'t str) -> Document<'t> {
    Arranger { text }.node(node)
}

struct Arranger<'t> {
    text: &'t str,
}

fn is_opener(node: &Node<'_>) -> bool {
    matches!(node.form, Form::open_brace | Form::open_bracket | Form::open_paren)
}

impl<'t> Arranger<'t> {
    fn node(&self, node: &Node<'t>) -> Document<'t> {
        if node.parts.is_empty() || node.form == Form::string {
            return Document::Token(node.text);
        }
        if let [only] = node.parts {
            return self.node(only);
        }
        if matches!(node.form, Form::when | Form::then) {
            return self.block(node.parts, node.form);
        }
        let (head, block) = node.parts.split_at(node.parts.iter().position(is_opener).unwrap_or(node.parts.len()));
        let mut parts = Vec::new();
        let mut previous: Option<&Node<'_>> = None;
        for (place, part) in head.iter().enumerate() {
            if part.form == Form::comma {
                if place + 1 < head.len() {
                    parts.push(Document::Token(","));
                }
                continue;
            }
            parts.extend(previous.map(|previous| self.between(node.form, previous, part)));
            parts.push(self.node(part));
            previous = Some(part);
        }
        if let Some(opener) = block.first() {
            parts.extend(previous.map(|previous| self.between(node.form, previous, opener)));
            parts.push(self.block(block, node.form));
        }
        Document::group(
            parts,
            if matches!(node.form, Form::choice | Form::alternatives | Form::branching | Form::fact_branching) {
                Wrapping::Chain
            } else {
                Wrapping::Filled
            },
        )
    }

    /// The gap starts at the last token that is not a comma, since a last comma may be dropped.
    fn gap(&self, mut before: &Node<'_>, after: &Node<'_>, space: &'static str, kind: Break) -> Document<'t> {
        while let Some(last) =
            before.parts.iter().rfind(|part| part.form != Form::comma).filter(|_| before.form != Form::string)
        {
            before = last;
        }
        Document::Gap(Gap::new(self.text, before.span.end as usize..after.span.start as usize, space, kind))
    }

    fn between(&self, parent: Form, before: &Node<'_>, after: &Node<'_>) -> Document<'t> {
        let is_sign = |node: &Node<'_>| matches!(node.form, Form::arithmetic | Form::AND | Form::OR);
        let is_broken = |end: u32, start: u32| self.text[end as usize..start as usize].contains('\n');
        let (space, kind) = match (before.form, after.form) {
            (_, Form::colon | Form::signature | Form::open_paren) => ("", Break::Never),
            // `- 1` and `-1` are different tokens.
            (Form::minus, _) if after.form != Form::number || after.text.starts_with('-') => ("", Break::Never),
            (_, Form::ELSE) => (" ", Break::Soft),
            _ if is_sign(after) => (" ", Break::Soft),
            (Form::equals, _) if parent == Form::function => (" ", Break::Soft),
            _ if (is_sign(before) || before.form == Form::equals)
                && parent != Form::alternatives
                && is_broken(before.span.end, after.span.start) =>
            {
                (" ", Break::Soft)
            }
            (Form::word | Form::string | Form::number, _) if matches!(parent, Form::origins | Form::parents) => {
                (" ", Break::Soft)
            }
            _ => (" ", Break::Never),
        };
        self.gap(before, after, space, kind)
    }

    /// Items between brackets, or after `when` or `then`.
    fn block(&self, nodes: &[Node<'t>], form: Form) -> Document<'t> {
        let (style, separator, has_commas) = match form {
            Form::rule | Form::learn_rule => (Wrapping::Rule, " ", false),
            Form::episode | Form::module => (Wrapping::Listed, " ", false),
            Form::when | Form::then | Form::group | Form::cue | Form::facts | Form::block | Form::fact_block => {
                (Wrapping::Listed, "  ", false)
            }
            Form::branch | Form::parenthesised => (Wrapping::Filled, " ", false),
            _ => (Wrapping::Filled, " ", true),
        };
        let (opener, is_closed) = (&nodes[0], is_opener(&nodes[0]));
        let inner = &nodes[1..nodes.len() - usize::from(is_closed)];
        let padding =
            if matches!(opener.form, Form::open_paren | Form::open_bracket) || inner.is_empty() { "" } else { " " };
        let mut parts = vec![Document::Token(opener.text)];
        let mut previous = opener;
        for (place, item) in inner.iter().enumerate() {
            if item.form == Form::comma {
                if place + 1 < inner.len() {
                    parts.push(Document::Token(","));
                }
                continue;
            }
            let kind = if place == 0 || matches!(form, Form::rule | Form::learn_rule | Form::episode) {
                Break::Open
            } else {
                Break::Item
            };
            parts.extend([
                self.gap(previous, item, if place == 0 { padding } else { separator }, kind),
                self.node(item),
            ]);
            previous = item;
        }
        if let Some(closer) = nodes.last().filter(|_| is_closed) {
            if has_commas && !inner.is_empty() {
                parts.push(Document::LastComma);
            }
            parts.extend([self.gap(previous, closer, padding, Break::Close), Document::Token(closer.text)]);
        }
        Document::group(parts, style)
    }
}
