//! The paths that a command visibly writes, moves or removes.

use std::path::Path;

use super::{options::listed, wrappers::Invocation};

/// Programs that change every operand, their options with a value that is no such path, and the operands to skip.
const EVERY_OPERAND: &[(&str, &str, usize)] = &[
    ("rm rmdir unlink tee gzip gunzip bzip2 xz dos2unix unix2dos remove-item rename-item clear-content", "", 0),
    ("touch", "-d -r -t", 0),
    ("mkdir mkfifo", "-m", 0),
    ("truncate shred", "-s -r -n", 0),
    ("chown chgrp", "", 1),
];

/// Programs, and their options that name an output.
const OUTPUT_OPTIONS: &[(&str, &str)] = &[
    ("sort curl gcc g++ cc clang rustc go tree git pandoc", "-o --output"),
    ("wget", "-O -P --output-document"),
    ("find", "-fprint -fprint0 -fprintf -fls"),
    ("unzip", "-d"),
    ("invoke-webrequest invoke-restmethod", "-OutFile -outfile"),
];

/// The paths as they are written. An empty word stands for one that is not known.
pub fn of(call: &Invocation, cwd: Option<&Path>) -> Vec<String> {
    let owned = |paths: &mut dyn Iterator<Item = &str>| paths.map(str::to_owned).collect::<Vec<_>>();
    let operands = |with_values: &str| {
        let values: Vec<_> = call.values(with_values).collect();
        owned(&mut call.operands().filter(|operand| !values.iter().any(|value| std::ptr::eq(*value, *operand))))
    };
    let mut paths = Vec::new();
    if let Some((_, with_values, skipped)) = EVERY_OPERAND.iter().find(|(names, ..)| call.is(names)) {
        paths.extend(operands(with_values).into_iter().skip(*skipped));
    }
    if let Some((_, options)) = OUTPUT_OPTIONS.iter().find(|(names, _)| call.is(names)) {
        paths.extend(owned(&mut call.values(options)));
    }
    let changed = match call.program.as_str() {
        "cp" | "mv" | "ln" | "install" | "rsync" | "copy-item" | "move-item" => {
            let folder = call.values("-t --target-directory").next().filter(|_| call.is("cp mv ln install"));
            let sources = operands(if call.is("install") { "-m -o -g -t" } else { "--target-directory --exclude" });
            if call.is("mv move-item") {
                let moved = &sources[..sources.len().saturating_sub(usize::from(folder.is_none()))];
                paths.extend(moved.iter().filter(|source| Some(source.as_str()) != folder).cloned());
            }
            copies(sources, folder, cwd)
        }
        // A mode such as `-x` looks like an option.
        "chmod" => operands("").into_iter().skip(usize::from(!call.has("rwx", ""))).collect(),
        "sed" | "gsed" | "perl" | "ruby" if call.has("i", "in-place") => {
            let scripts = "-e -f --expression --file";
            let mut files = operands(scripts);
            files.retain(|file| !file.is_empty());
            files.into_iter().skip(usize::from(call.values(scripts).next().is_none())).collect()
        }
        "uniq" | "xxd" => operands("-f -s -w -l -c").into_iter().skip(1).collect(),
        "dd" => owned(&mut call.arguments.iter().filter_map(|word| word.strip_prefix("of="))),
        "tar" if call.arguments.first().is_some_and(|mode| mode.contains('x')) => {
            owned(&mut call.values("-C --directory"))
        }
        "tar" => owned(
            &mut call
                .arguments
                .windows(2)
                .take(1)
                .filter(|it| it[0].contains('c') && it[0].ends_with('f'))
                .map(|it| &*it[1]),
        ),
        "find" if call.arguments.iter().any(|word| word == "-delete") => {
            owned(&mut call.arguments.iter().map(String::as_str).take_while(|word| !word.starts_with(['-', '(', '!'])))
        }
        "set-content" | "add-content" | "out-file" | "new-item" | "tee-object" | "export-csv" => {
            let named = call
                .arguments
                .windows(2)
                .find(|it| listed("-path -literalpath -filepath", &it[0].to_ascii_lowercase()));
            named
                .map(|it| it[1].clone())
                .or_else(|| operands("-ItemType -Value -Encoding").into_iter().next())
                .into_iter()
                .collect()
        }
        "git" => git(call, cwd),
        _ => Vec::new(),
    };
    paths.extend(changed);
    paths
}

fn copies(mut sources: Vec<String>, folder: Option<&str>, cwd: Option<&Path>) -> Vec<String> {
    // `ln -s target` links into the current folder.
    let last = if folder.is_none() && sources.len() > 1 { sources.pop() } else { None };
    let target = last.as_deref().or(folder).unwrap_or(".");
    if target.is_empty() || !(target.ends_with('/') || cwd.unwrap_or(Path::new("")).join(target).is_dir()) {
        return vec![target.to_owned()];
    }
    let inside =
        |source: &String| format!("{target}/{}", source.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
    sources.iter().filter(|source| *source != target).map(inside).collect()
}

fn git(call: &Invocation, cwd: Option<&Path>) -> Vec<String> {
    let Some(subcommand) = call.subcommand() else { return Vec::new() };
    let leading = Invocation {
        program: String::new(),
        arguments: call.arguments[..call.arguments.len() - subcommand.arguments.len()].to_vec(),
    };
    let folder = cwd.unwrap_or(Path::new("")).join(leading.values("-C").next().unwrap_or_default());
    let config = || folder.ancestors().find(|it| it.join(".git").exists()).unwrap_or(&folder).join(".git/config");
    let first = subcommand.operands().next().unwrap_or_default();
    let paths = match subcommand.program.as_str() {
        "config" if subcommand.has("l", "get get-all get-regexp list") || listed("get list", first) => Vec::new(),
        "config" if subcommand.operands().count() > 1 || subcommand.has("e", "unset unset-all remove-section edit") => {
            let global =
                std::env::home_dir().filter(|_| subcommand.has("", "global")).map(|home| home.join(".gitconfig"));
            vec![subcommand.values("-f --file").next().map(|file| folder.join(file)).or(global).unwrap_or_else(config)]
        }
        "remote" if listed("add remove rm rename set-url", first) => vec![config()],
        "rm" | "mv" | "restore" => {
            subcommand.operands().filter(|it| !it.is_empty()).map(|it| folder.join(it)).collect()
        }
        "checkout" => subcommand
            .operands()
            .filter(|it| !it.is_empty())
            .map(|it| folder.join(it))
            .filter(|it| it.exists())
            .collect(),
        _ => Vec::new(),
    };
    paths.iter().map(|path| path.to_string_lossy().into_owned()).collect()
}
