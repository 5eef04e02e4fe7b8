//! Walks a bash line, and follows the folders that each command could run in.

use std::{collections::HashMap, ops::Range, path::PathBuf};

use tree_sitter::Node;

use super::{
    danger,
    disk::STREAMS,
    expand::{Word, glob, spell_out},
    judge::{Folders, Judge, SimpleCommand, union},
    lex::{Lexed, Lexer, Token, Value, assignment},
    statements::{Stage, children, has_blank_gaps, is_comment, parse, stages, substitutions},
};

const MAX_ROUNDS: usize = 100;

pub fn analyze(judge: &mut Judge, source: &str, cwd: Option<PathBuf>) {
    let Some(tree) = parse(source) else { return judge.give_up(source) };
    let root = tree.root_node();
    if root.has_error() || source.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\t')) {
        judge.guess(source, cwd.as_deref());
    }
    let home = std::env::home_dir().and_then(|home| home.into_os_string().into_string().ok());
    let variables = home.map(|home| ("HOME".to_owned(), home)).into_iter().collect();
    SyntaxWalk { judge, source, variables }.block(root, vec![cwd]);
}

struct SyntaxWalk<'w, 'a> {
    judge: &'w mut Judge<'a>,
    source: &'w str,
    variables: HashMap<String, String>,
}

impl<'w> SyntaxWalk<'w, '_> {
    fn text(&self, span: Range<usize>) -> &'w str {
        self.source.get(span).unwrap_or_default()
    }

    fn require(&mut self, understood: bool, node: Node) {
        if !understood {
            self.judge.obscure(self.text(node.byte_range()));
        }
    }

    /// Walks the statements in `node`, and returns the folders that they could end in.
    fn block(&mut self, node: Node<'w>, mut folders: Folders) -> Folders {
        if !self.judge.descend(self.text(node.byte_range())) {
            return folders;
        }
        self.require(has_blank_gaps(node, self.source), node);
        for child in children(node).into_iter().filter(Node::is_named) {
            if child.kind() == "comment" {
                self.require(is_comment(child, self.source), node);
            } else {
                // A branch or a background job may leave the folder as it was.
                folders = union(self.list(child, &folders), &folders);
            }
        }
        self.judge.ascend();
        folders
    }

    fn list(&mut self, node: Node<'w>, folders: &Folders) -> Folders {
        if matches!(node.kind(), "elif_clause" | "else_clause" | "do_group") {
            return self.block(node, folders.clone());
        }
        let (stages, faithful) = stages(node, self.source);
        self.require(faithful, node);
        let (mut succeeded, mut failed) = (folders.clone(), Folders::new());
        for pipeline in stages.chunk_by(|_, next| next.joint == "|") {
            let on_failure = pipeline[0].joint == "||" && !failed.is_empty();
            let start = if on_failure { failed.clone() } else { succeeded.clone() };
            let first_part = self.judge.part_count();
            let mut end = start.clone();
            for (index, stage) in pipeline.iter().enumerate() {
                let upstream = first_part..self.judge.part_count();
                let after = self.stage(stage, &start, index > 0);
                self.judge.pipe(upstream, start[0].clone());
                if pipeline.len() == 1 {
                    end = after;
                }
            }
            failed = union(
                union(failed, &start),
                if pipeline[0].node.kind() == "command" && !pipeline[0].negated { &start } else { &end },
            );
            if pipeline[0].negated {
                end = union(end, &start);
            }
            succeeded = if on_failure { union(succeeded, &end) } else { end };
        }
        union(succeeded, &failed)
    }

    /// Returns the folders that the stage could end in when it succeeds.
    fn stage(&mut self, stage: &Stage<'w>, folders: &Folders, piped: bool) -> Folders {
        let node = stage.node;
        let is_simple = matches!(
            node.kind(),
            "command"
                | "test_command"
                | "declaration_command"
                | "unset_command"
                | "variable_assignment"
                | "variable_assignments"
                | "file_redirect"
        );
        if is_simple {
            return self.simple(stage, stage.span.clone(), folders, piped);
        }
        if !stage.redirections.is_empty() {
            self.simple(stage, node.end_byte()..stage.span.end, folders, piped);
        }
        match node.kind() {
            "subshell" => {
                self.block(node, folders.clone());
                folders.clone()
            }
            "if_statement" => self.block(node, folders.clone()),
            "compound_statement" if !self.text(node.byte_range()).starts_with("((") => {
                self.block(node, folders.clone())
            }
            "for_statement" => self.for_loop(node, folders),
            "while_statement" => self.repeat(node, folders),
            _ => self.unknown(node, folders),
        }
    }

    /// Finds the commands inside syntax that is not followed.
    fn unknown(&mut self, node: Node<'w>, folders: &Folders) -> Folders {
        self.require(false, node);
        let first_part = self.judge.part_count();
        let mut folders = folders.clone();
        let mut pending = children(node);
        pending.reverse();
        while let Some(inner) = pending.pop() {
            if matches!(inner.kind(), "command" | "list" | "pipeline" | "redirected_statement") {
                if self.judge.descend(self.text(inner.byte_range())) {
                    folders = self.list(inner, &folders);
                    self.judge.ascend();
                }
            } else {
                pending.extend(children(inner).into_iter().rev());
            }
        }
        if let Some(name) = node.child_by_field_name("name").filter(|_| node.kind() == "function_definition") {
            let (name, text) = (self.text(name.byte_range()), self.text(node.byte_range()));
            let found = danger::of_function(name, text, self.judge.calls(first_part..self.judge.part_count()));
            self.judge.warn(found);
        }
        folders
    }

    fn repeat(&mut self, body: Node<'w>, folders: &Folders) -> Folders {
        let after = self.block(body, folders.clone());
        // If the body changes folder, each iteration would start in a different one.
        self.require(after == *folders, body);
        after
    }

    fn for_loop(&mut self, node: Node<'w>, folders: &Folders) -> Folders {
        let values: Vec<_> = node.children_by_field_name("value", &mut node.walk()).collect();
        let (Some(name), Some(body), Some(first), Some(last), [cwd]) = (
            node.child_by_field_name("variable"),
            node.child_by_field_name("body"),
            values.first(),
            values.last(),
            &folders[..],
        ) else {
            return self.unknown(node, folders);
        };
        let name = self.text(name.byte_range());
        // The variables that steer bash and other programs have capitals or underscores.
        let is_private = name.chars().all(|it| it.is_ascii_lowercase()) && !self.variables.contains_key(name);
        let is_for = self.text(node.byte_range()).starts_with("for");
        let inner = self.substitute(values.iter().copied(), folders);
        let lexed = self.lex(first.start_byte()..last.end_byte(), &inner, cwd);
        self.require(
            is_for
                && is_private
                && !lexed.obscure
                && lexed.redirections.is_empty()
                && has_blank_gaps(node, self.source),
            node,
        );
        let words: Vec<_> = lexed.words.iter().flat_map(|token| self.expand(token, cwd)).collect();
        if words.len() > MAX_ROUNDS || words.iter().any(|word| word.value != Value::Known) {
            self.variables.remove(name);
            return self.repeat(body, folders);
        }
        let mut after = folders.clone();
        for word in words {
            self.variables.insert(name.to_owned(), word.text);
            after = union(after, &self.repeat(body, folders));
        }
        self.variables.remove(name);
        after
    }

    /// Walks the substitutions in `nodes`, and returns where they lie.
    fn substitute(&mut self, nodes: impl IntoIterator<Item = Node<'w>>, folders: &Folders) -> Vec<Range<usize>> {
        let walk = |node: Node<'w>| {
            self.block(node, folders.clone());
            // In quotes, the parser counts the blanks before a substitution as part of it.
            let text = self.text(node.byte_range());
            self.require(!text.starts_with("$(("), node);
            node.end_byte() - text.trim_start().len()..node.end_byte()
        };
        substitutions(nodes).into_iter().map(walk).collect()
    }

    fn lex(&self, span: Range<usize>, substitutions: &[Range<usize>], cwd: &Option<PathBuf>) -> Lexed {
        let variable = |name: &str| match name {
            "PWD" => cwd.as_ref()?.to_str().map(str::to_owned),
            _ => self.variables.get(name).cloned(),
        };
        Lexer { source: self.source, span, substitutions, variable: &variable, lexed: Lexed::default() }.run()
    }

    fn expand(&self, token: &Token, cwd: &Option<PathBuf>) -> Vec<Word> {
        spell_out(token).iter().flat_map(|token| glob(token, cwd.as_deref(), &self.judge.disk)).collect()
    }

    /// `span` covers the whole stage, or only the redirections of a compound statement.
    fn simple(&mut self, stage: &Stage<'w>, span: Range<usize>, folders: &Folders, piped: bool) -> Folders {
        let own = (span.start == stage.span.start).then_some(stage.node);
        let first_part = self.judge.part_count();
        let inner = self.substitute(own.into_iter().chain(stage.redirections.iter().copied()), folders);
        let substituted = first_part..self.judge.part_count();
        let mut after = Folders::new();
        for cwd in folders {
            let lexed = self.lex(span.clone(), &inner, cwd);
            let mut command = self.command(&lexed, cwd);
            command.text = self.text(span.clone()).trim();
            command.piped = piped && lexed.redirections.iter().all(|(operator, _)| !operator.starts_with('<'));
            command.input = command.input.or(stage.input.map(str::to_owned));
            command.obscure |= own.is_none() && !lexed.words.is_empty();
            command.substituted = substituted.clone();
            after = union(after, &vec![self.judge.command(&command, cwd.as_deref())]);
            if stage.node.kind() != "command" {
                self.remember(&lexed.words);
            }
        }
        after
    }

    /// An assignment is never proved, so these values serve only to find more danger.
    fn remember(&mut self, words: &[Token]) {
        for word in words.iter().map(Token::text).filter(|word| word.len() < 1024) {
            if let Some((name, value)) = assignment(&word) {
                self.variables.insert(name.to_owned(), value.to_owned());
            }
        }
    }

    fn command(&self, lexed: &Lexed, cwd: &Option<PathBuf>) -> SimpleCommand<'w> {
        let mut command = SimpleCommand { obscure: lexed.obscure, ..SimpleCommand::default() };
        for token in &lexed.words {
            let is_quoted = || token.letters.iter().take_while(|it| it.0 != '=').any(|it| it.1);
            if command.written.is_empty() && assignment(&token.text()).is_some() && !is_quoted() {
                command.assignments.push(token.text());
                continue;
            }
            for token in spell_out(token) {
                command.written.push(token.text());
                command.words.extend(glob(&token, cwd.as_deref(), &self.judge.disk));
            }
        }
        for (operator, token) in &lexed.redirections {
            let text = token.text();
            let is_descriptor = token.value == Value::Known && matches!(&*text, "1" | "2" | "-");
            match *operator {
                "<<" | "<<-" => {}
                "<<<" => {
                    command.obscure |= token.value == Value::Unknown;
                    command.input = Some(text);
                }
                ">&" if is_descriptor => {}
                "<&" => command.obscure = true,
                "<" => command.sources.extend(self.expand(token, cwd)),
                _ if token.value == Value::Known && STREAMS.contains(&&*text) && text != "/dev/stdin" => {}
                _ => command.targets.extend(self.expand(token, cwd)),
            }
        }
        command
    }
}
