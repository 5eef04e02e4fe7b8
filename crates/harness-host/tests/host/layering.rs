//! Modules depend on each other in one direction only. The compiler allows cycles inside a crate, so this reads the source.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::path::Path;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// The crates and modules whose direct children must not import each other in a cycle.
const ACYCLIC: &[&str] = &[
    "harness-agent",
    "harness-host",
    "harness-host::acp",
    "harness-host::rpc",
    "harness-host::terminal",
    "harness-mcp",
    "harness-model",
];

/// In each crate, the first modules must not reach the second, directly or through others.
const NEVER_REACH: &[(&str, &[&str], &[&str])] = &[
    ("harness-agent", &["log", "permissions", "tools", "config"], &["conversation", "task", "session", "host"]),
    ("harness-host", &["rpc"], &["acp", "serve", "terminal"]),
    ("harness-model", &["transport", "endpoint"], &["api", "planner", "client"]),
];

#[test]
fn no_modules_import_each_other_in_a_cycle() {
    let report = |scope: &&str| Some(format!("An import cycle in {scope}:\n{}", Imports::of(scope).cycle()?));
    let cycles: Vec<_> = ACYCLIC.iter().filter_map(report).collect();
    assert!(cycles.is_empty(), "{}", cycles.join("\n"));
}

#[test]
fn lower_modules_know_nothing_of_higher_ones() {
    for (scope, lower, higher) in NEVER_REACH {
        if let Some(route) = Imports::of(scope).route(lower, higher) {
            panic!("In {scope}, {lower:?} must not reach {higher:?}:\n{route}");
        }
    }
}

/// Stands for the parent's own file, `lib.rs` or `mod.rs`. It depends on every child, so no child may use what it defines.
const PARENT: &str = "(parent)";

type ModulePath = Vec<String>;

/// For each child of one module: the siblings that it names, and in which files. Unit tests count too.
struct Imports(BTreeMap<String, BTreeMap<String, BTreeSet<String>>>);

impl Imports {
    /// `scope` is a crate's name, and then perhaps a path in it.
    fn of(scope: &str) -> Self {
        let mut segments = scope.split("::");
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(segments.next().unwrap()).join("src");
        let paths = ignore::WalkBuilder::new(&source).standard_filters(false).build().map(|it| it.unwrap().into_path());
        let files = paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(|path| {
            let name = path.strip_prefix(&source).unwrap().to_str().unwrap().replace('\\', "/");
            SourceFile::parse(&name, &fs::read_to_string(&path).unwrap())
        });
        Self::among(&files.collect::<Vec<_>>(), &segments.map(String::from).collect::<Vec<_>>())
    }

    fn among(files: &[SourceFile], scope: &[String]) -> Self {
        let child_of = |path: &[String]| path.strip_prefix(scope)?.first().cloned();
        let children: BTreeSet<_> = files.iter().filter_map(|file| child_of(&file.module)).collect();
        let parent = files.iter().find(|file| file.module == scope).expect("the module should exist");

        // A name that the parent re-exports belongs to the child that it comes from.
        let mut owners = BTreeMap::new();
        for Mention { path, name } in &parent.mentions {
            let Some(child) = child_of(path).filter(|child| children.contains(child)) else { continue };
            if name == "*" {
                let sources = files.iter().filter(|file| file.module.starts_with(&path[..path.len() - 1]));
                owners.extend(sources.flat_map(|file| &file.defined).map(|name| (name, child.clone())));
            } else if !parent.defined.contains(name) {
                owners.insert(name, child);
            }
        }
        owners.extend(children.iter().map(|child| (child, child.clone())));

        let mut imports: BTreeMap<_, BTreeMap<_, BTreeSet<_>>> =
            children.iter().map(|child| (child.clone(), BTreeMap::new())).collect();
        imports.insert(PARENT.into(), children.iter().map(|it| (it.clone(), [parent.name.clone()].into())).collect());
        for file in files {
            let Some(from) = child_of(&file.module) else { continue };
            for name in file.mentions.iter().filter_map(|mention| child_of(&mention.path)) {
                let to = owners.get(&name).map_or(PARENT, String::as_str);
                if to != from {
                    imports.get_mut(&from).unwrap().entry(to.into()).or_default().insert(file.name.clone());
                }
            }
        }
        Self(imports)
    }

    /// A shortest cycle, one import to a line.
    fn cycle(&self) -> Option<String> {
        let cycles = self.0.keys().filter_map(|module| self.route(&[module], &[module]));
        cycles.min_by_key(|cycle| cycle.lines().count())
    }

    /// A shortest chain of imports from one of `from` to one of `to`, one import to a line.
    fn route(&self, from: &[&str], to: &[&str]) -> Option<String> {
        for module in from.iter().chain(to) {
            assert!(self.0.contains_key(*module), "There is no module `{module}`.");
        }
        let mut waiting: VecDeque<_> = from.iter().map(|module| (*module, String::new())).collect();
        let mut seen = BTreeSet::new();
        while let Some((module, route)) = waiting.pop_front() {
            for (next, files) in &self.0[module] {
                let files = Vec::from_iter(files.iter().cloned()).join(", ");
                let route = format!("{route}  {module} -> {next} in {files}\n");
                if to.contains(&next.as_str()) {
                    return Some(route);
                } else if seen.insert(next) {
                    waiting.push_back((next, route));
                }
            }
        }
        None
    }
}

#[derive(Default)]
struct SourceFile {
    /// Its path below `src/`.
    name: String,
    module: ModulePath,
    mentions: Vec<Mention>,
    /// The names of its top-level items.
    defined: BTreeSet<String>,
}

/// One path in the source, from the crate's root. `a::{b, c}` is two.
struct Mention {
    path: ModulePath,
    /// The last segment, or the name after `as`.
    name: String,
}

impl SourceFile {
    fn parse(name: &str, text: &str) -> Self {
        let mut module: ModulePath = name.trim_end_matches(".rs").split('/').map(String::from).collect();
        if name.ends_with("/mod.rs") || name == "lib.rs" || name == "main.rs" {
            module.pop();
        }
        let tokens = list(text.parse().unwrap());
        let is_keyword = |it: &TokenTree| {
            ["const", "enum", "fn", "static", "struct", "trait", "type"].contains(&it.to_string().as_str())
        };
        let defined = tokens.windows(2).filter(|pair| is_keyword(&pair[0])).map(|pair| pair[1].to_string()).collect();
        let mut file = Self { name: name.into(), module: module.clone(), defined, ..Self::default() };
        file.read_code(&tokens, &module);
        file
    }

    /// Works on tokens, so that it sees inside macro calls, and skips comments and strings.
    fn read_code(&mut self, mut tokens: &[TokenTree], module: &[String]) {
        while !tokens.is_empty() {
            tokens = match tokens {
                [TokenTree::Ident(keyword), name, TokenTree::Group(body), rest @ ..] if keyword == "mod" => {
                    self.read_code(&list(body.stream()), &[module, &[name.to_string()]].concat());
                    rest
                }
                [TokenTree::Group(group), rest @ ..] => {
                    self.read_code(&list(group.stream()), module);
                    rest
                }
                [TokenTree::Ident(_), rest @ ..] if after_colons(rest).is_some() => {
                    self.read_path(tokens, module.to_vec())
                }
                _ => &tokens[1..],
            };
        }
    }

    /// Follows the path that `tokens` begin with, from `path`. Returns the tokens after it.
    fn read_path<'a>(&mut self, tokens: &'a [TokenTree], mut path: ModulePath) -> &'a [TokenTree] {
        let [first, rest @ ..] = tokens else { return tokens };
        match (first, first.to_string().as_str()) {
            (TokenTree::Group(group), _) if group.delimiter() == Delimiter::Brace => {
                for branch in list(group.stream()).split(|token| token.to_string() == ",") {
                    self.read_path(branch, path.clone());
                }
                return rest;
            }
            (_, "crate") => path.clear(),
            (_, "super") => drop(path.pop()),
            (_, "self") => {}
            // Generic arguments follow, and the caller reads them as code.
            (_, "<") => {}
            (_, segment) => path.push(segment.into()),
        }
        if let Some(rest) = after_colons(rest) {
            return self.read_path(rest, path);
        }
        let name = match rest {
            [TokenTree::Ident(keyword), alias, ..] if keyword == "as" => alias.to_string(),
            _ => path.last().cloned().unwrap_or_default(),
        };
        self.mentions.push(Mention { path, name });
        rest
    }
}

fn list(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().collect()
}

fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let [TokenTree::Punct(first), TokenTree::Punct(second), rest @ ..] = tokens else { return None };
    (first.as_char() == ':' && first.spacing() == Spacing::Joint && second.as_char() == ':').then_some(rest)
}

mod checker {
    use super::*;

    /// `a` imports `b`, which imports `c`. `file` is added with the text `code`.
    fn sample(file: &str, code: &str) -> Imports {
        let files = [
            ("lib.rs", "mod a; mod b; mod c; pub use a::{A, Inner as Renamed}; pub use self::a::all::*; struct Own;"),
            ("a/mod.rs", "use crate::b::B;"),
            ("a/all.rs", "pub struct Globbed;"),
            ("b.rs", "use super::c;"),
            (file, code),
        ];
        Imports::among(&files.map(|(name, text)| SourceFile::parse(name, text)), &[])
    }

    #[test]
    fn a_cycle_is_found_however_the_path_is_written() {
        for (file, code) in [
            ("c.rs", "use crate::a::A;"),
            ("c.rs", "use crate::{c::{X, Y}, a::{self, A}};"),
            ("c.rs", "use {std::io, super::a as first};"),
            ("c.rs", "fn f() { println!(\"{}\", crate::a::name()) }"),
            ("c.rs", "fn f() { parse::<super::a::A>() }"),
            ("c.rs", "mod inner { use super::super::a; }"),
            ("c.rs", "use crate::A;"),
            ("c.rs", "use crate::Renamed;"),
            ("c.rs", "use crate::Globbed;"),
            ("c/mod.rs", "use super::a::*;"),
            ("c/deep.rs", "struct S { field: super::super::a::A }"),
        ] {
            let expected = format!("  a -> b in a/mod.rs\n  b -> c in b.rs\n  c -> a in {file}\n");
            assert_eq!(sample(file, code).cycle(), Some(expected), "{code}");
        }
    }

    #[test]
    fn using_what_the_parent_defines_is_a_cycle() {
        let cycle = sample("c.rs", "use crate::Own;").cycle();
        assert_eq!(cycle.unwrap(), "  (parent) -> c in lib.rs\n  c -> (parent) in c.rs\n");
    }

    #[test]
    fn what_stays_inside_a_module_or_is_only_text_is_no_import() {
        for (file, code) in [
            ("c.rs", "/// See [`crate::a`].\nconst S: &str = \"crate::a\"; // crate::a"),
            ("c.rs", "use other::a; use self::a::A; pub(super) fn f() {} mod tests { use super::*; }"),
            ("c/deep.rs", "use super::a; pub(in crate::c) struct S;"),
        ] {
            assert_eq!(sample(file, code).cycle(), None, "{code}");
        }
    }

    #[test]
    fn the_children_of_an_inner_module_are_checked_too() {
        let files =
            [("m/mod.rs", ""), ("m/x.rs", "use super::y; use crate::z;"), ("m/y.rs", "use crate::m::x;"), ("z.rs", "")];
        let imports = Imports::among(&files.map(|(name, text)| SourceFile::parse(name, text)), &["m".into()]);
        assert_eq!(imports.cycle().unwrap(), "  x -> y in m/x.rs\n  y -> x in m/y.rs\n");
    }

    #[test]
    fn a_module_is_reached_through_others_and_only_in_one_direction() {
        let imports = sample("c.rs", "");
        assert_eq!(imports.route(&["a"], &["c"]).unwrap(), "  a -> b in a/mod.rs\n  b -> c in b.rs\n");
        assert_eq!(imports.route(&["b", "c"], &["a"]), None);
    }

    #[test]
    #[should_panic(expected = "There is no module `d`.")]
    fn a_rule_about_a_missing_module_fails() {
        sample("c.rs", "").route(&["a"], &["d"]);
    }
}
