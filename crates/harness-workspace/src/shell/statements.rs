//! Reads bash's syntax tree, and checks it against the text where the parser is known to stray from bash.

use std::{
    ops::{ControlFlow, Range},
    time::{Duration, Instant},
};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

const MAX_PARSE_TIME: Duration = Duration::from_secs(2);

/// `None` if parsing takes too long.
pub fn parse(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let start = Instant::now();
    let mut progress = |_: &ParseState| {
        if start.elapsed() < MAX_PARSE_TIME { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    parser.parse_with_options(&mut |at, _| source.as_bytes().get(at..).unwrap_or_default(), None, Some(options))
}

pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

/// A command or a compound statement, with the redirections that follow it.
pub struct Stage<'t> {
    /// The operator before it: `&&`, `||`, `|`, or nothing.
    pub joint: &'t str,
    pub negated: bool,
    pub node: Node<'t>,
    pub span: Range<usize>,
    pub redirections: Vec<Node<'t>>,
    /// The text of its here-document.
    pub input: Option<&'t str>,
}

/// The stages of a list of pipelines in the order of the text, and whether the text bears the parser out.
///
/// The parser hangs a redirection on the whole list before it, which scrambles the precedence of `&&` and `|`.
pub fn stages<'t>(statement: Node<'t>, source: &'t str) -> (Vec<Stage<'t>>, bool) {
    let mut stages: Vec<Stage<'t>> = Vec::new();
    let (mut joint, mut negated, mut faithful) = ("", false, true);
    let mut pending = vec![statement];
    while let Some(node) = pending.pop() {
        match (node.kind(), stages.last_mut().filter(|_| joint.is_empty())) {
            ("list" | "pipeline" | "redirected_statement" | "negated_command", _) => {
                faithful &= has_blank_gaps(node, source);
                pending.extend(children(node).into_iter().rev());
            }
            ("&&", _) => joint = "&&",
            ("||", _) => joint = "||",
            ("|" | "|&", _) => joint = "|",
            ("!", _) => negated = true,
            ("comment", _) => faithful &= is_comment(node, source),
            ("heredoc_redirect", Some(stage)) => {
                let mut header = children(node);
                header.retain(|it| !matches!(it.kind(), "heredoc_body" | "heredoc_end"));
                let own = header.iter().take_while(|it| !matches!(it.kind(), "pipeline" | "&&" | "||")).count();
                let document = here_document(node, header.last().map_or(0, Node::end_byte), source);
                faithful &= stage.input.is_none() && document.is_some();
                stage.input = document;
                stage.span.end = header[..own].last().map_or(stage.span.end, Node::end_byte);
                stage.redirections.push(node);
                pending.extend(header[own..].iter().rev());
            }
            ("file_redirect" | "herestring_redirect", Some(stage)) => {
                stage.span.end = node.end_byte();
                stage.redirections.push(node);
            }
            (_, previous) => {
                faithful &= previous.is_none();
                stages.push(Stage {
                    joint,
                    negated,
                    node,
                    span: node.byte_range(),
                    redirections: Vec::new(),
                    input: None,
                });
                (joint, negated) = ("", false);
            }
        }
    }
    faithful &= stages.iter().all(|stage| ends_a_command(source.get(stage.span.end..).unwrap_or_default()));
    (stages, faithful)
}

fn ends_a_command(mut rest: &str) -> bool {
    let mut after_blank = false;
    while let Some(shorter) = rest.strip_prefix([' ', '\t']).or(rest.strip_prefix("\\\n")) {
        after_blank |= !rest.starts_with('\\');
        rest = shorter;
    }
    rest.is_empty() || rest.starts_with(['\n', ';', '&', '|', ')', '`']) || after_blank && rest.starts_with('#')
}

/// The parser skips more kinds of space than bash does.
pub fn has_blank_gaps(node: Node, source: &str) -> bool {
    let whole = if node.kind() == "program" { 0..source.len() } else { node.byte_range() };
    let children = children(node);
    let starts = [whole.start].into_iter().chain(children.iter().map(Node::end_byte));
    let ends = children.iter().map(Node::start_byte).chain([whole.end]);
    let is_blank = |gap: &str| gap.split("\\\n").all(|it| it.trim_matches([' ', '\t', '\n']).is_empty());
    starts.zip(ends).all(|(start, end)| source.get(start..end).is_some_and(is_blank))
}

pub fn is_comment(node: Node, source: &str) -> bool {
    let before = source.get(..node.start_byte()).unwrap_or_default();
    before.is_empty() || before.ends_with([' ', '\t', '\n', ';']) && !before.ends_with("\\\n")
}

/// The body of a here-document, if bash would end it where the parser did and would run nothing in it.
fn here_document<'t>(node: Node, header_end: usize, source: &'t str) -> Option<&'t str> {
    let children = children(node);
    let start = children.iter().find(|it| it.kind() == "heredoc_start")?.byte_range();
    let end = children.iter().find(|it| it.kind() == "heredoc_end")?.end_byte();
    let written = source.get(start.clone())?;
    let delimiter = ['\'', '"'].iter().find_map(|it| written.strip_prefix(*it)?.strip_suffix(*it)).unwrap_or(written);
    let (header, lines) = source.get(start.end..end)?.split_once('\n')?;
    let (body, last) = lines.rsplit_once('\n').unwrap_or(("", lines));
    let strips_tabs = children.iter().any(|it| it.kind() == "<<-");
    let ends = |line: &str| delimiter == if strips_tabs { line.trim_start_matches('\t') } else { line };
    let agrees = delimiter.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        && source.get(header_end..start.end + header.len())?.trim_matches([' ', '\t']).is_empty()
        && ends(last)
        && matches!(source.as_bytes().get(end), None | Some(b'\n'))
        // Inside a substitution, bash also ends the document at `EOF)`.
        && !body.split('\n').any(|line| line.trim_start().starts_with(delimiter));
    (agrees && (written != delimiter || !body.contains(['$', '`', '\\']))).then_some(body)
}

/// The outermost substitutions in `nodes`, in the order of the text.
pub fn substitutions<'t>(nodes: impl IntoIterator<Item = Node<'t>>) -> Vec<Node<'t>> {
    let mut pending: Vec<_> = nodes.into_iter().collect();
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        match node.kind() {
            "command_substitution" | "process_substitution" | "subshell" => found.push(node),
            "heredoc_redirect" => {
                // What follows a here-document on its line is a stage of its own.
                let right = node.child_by_field_name("right");
                pending.extend(children(node).into_iter().filter(|it| it.kind() != "pipeline" && Some(*it) != right));
            }
            _ => pending.extend(children(node)),
        }
    }
    found.sort_by_key(Node::start_byte);
    found
}
