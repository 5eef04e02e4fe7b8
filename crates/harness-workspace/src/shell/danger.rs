//! The hard deny-list: commands that wreck a machine, or work that cannot be recovered.

use std::path::{Component, Path, PathBuf};

use super::{disk::absolute, options::listed, wrappers::Invocation};

pub const UNCHECKED: &str = "it is too long or too deeply nested to be checked";
const ROOT: &str = "it removes the root folder";
const HOME: &str = "it removes the home folder";
const SYSTEM: &str = "it removes a system folder";
const FORMAT: &str = "it formats a device";

const SYSTEM_FOLDERS: &str =
    "bin boot dev etc home lib lib64 opt root sbin usr var users system library applications windows";
const DISKS: &str = "sd hd vd xvd nvme mmcblk disk rdisk md dm- mapper/ loop nbd rbd drbd bcache zvol/ mem kmem";
const NOT_DISKS: &str = "null zero random urandom std fd/ shm/";
const FORMATTERS: &str =
    "mkfs mke2fs mkswap mkdosfs mkntfs newfs wipefs blkdiscard fdisk sfdisk sgdisk gdisk parted shred";
const DOWNLOADERS: &str = "curl wget fetch http https aria2c invoke-webrequest invoke-restmethod .downloadstring";

pub fn of(call: &Invocation, cwd: Option<&Path>) -> Option<&'static str> {
    let vital = || call.operands().find_map(|target| vital_folder(target, cwd));
    let device = || call.operands().find_map(|target| of_writing(target, cwd));
    let has_word = |words: &str| call.arguments.iter().any(|it| listed(words, &it.to_ascii_lowercase()));
    match call.program.as_str() {
        "rm" if call.has("rR", "recursive") => vital(),
        "remove-item"
            if has_word("/s")
                || call.arguments.iter().any(|it| it.to_ascii_lowercase().starts_with("-r") || it == "-fr") =>
        {
            call.operands()
                .filter(|it| !listed("/s /q /f", &it.to_ascii_lowercase()))
                .find_map(|it| vital_folder(it, cwd))
        }
        "find"
            if has_word("-delete rm")
                && !has_word("-name -iname -path -ipath -regex -mtime -mmin -newer -empty -size") =>
        {
            let mut starts = call
                .arguments
                .iter()
                .skip_while(|it| listed("-H -L -P", it))
                .take_while(|it| !it.starts_with('-'))
                .peekable();
            if starts.peek().is_none() {
                vital_folder(".", cwd)
            } else {
                starts.find_map(|start| vital_folder(start, cwd))
            }
        }
        "rsync" if call.has("", "delete") => vital_folder(call.operands().last()?, cwd),
        "chmod" | "chown" | "chgrp" if call.has("R", "recursive") => {
            vital().filter(|it| *it != HOME).map(|_| "it changes the permissions of the whole system")
        }
        "dd" => call.arguments.iter().find_map(|word| of_writing(word.strip_prefix("of=")?, cwd)),
        "tee" | "truncate" | "set-content" | "out-file" => device(),
        "cp" => of_writing(call.operands().last()?, cwd),
        "diskutil" => {
            has_word("erasedisk erasevolume zerodisk randomdisk secureerase partitiondisk reformat").then_some(FORMAT)
        }
        "format-volume" | "clear-disk" | "initialize-disk" | "remove-partition" | "diskpart" => Some(FORMAT),
        "format" => call.operands().any(|it| it.len() == 2 && it.ends_with(':')).then_some(FORMAT),
        "git" => {
            let clean = call.subcommand().filter(|it| it.program == "clean")?;
            let is_forced =
                clean.has("f", "force") || call.values("-c").any(|it| it.to_ascii_lowercase().contains("requireforce"));
            // An attached pattern, as in `-enode_modules`, is no cluster of letters.
            let is_dry = clean.arguments.iter().any(|it| {
                it == "--dry-run"
                    || !it.starts_with("--")
                        && it.starts_with('-')
                        && it.split('e').next().is_some_and(|it| it.contains('n'))
            });
            (is_forced && clean.has("xX", "") && !is_dry)
                .then_some("it deletes ignored files, which neither git nor a checkpoint can restore")
        }
        program if listed(FORMATTERS, program.split(['.', '_']).next()?) && !has_word("-l --list print") => {
            let is_in_dev = |path: PathBuf| path.starts_with("/dev") && !is_in_dev_under(&path, NOT_DISKS);
            let names_device = call.operands().filter_map(|target| absolute(cwd, target)).any(is_in_dev);
            (names_device || device().is_some()).then_some(FORMAT)
        }
        _ => None,
    }
}

pub fn of_writing(target: &str, cwd: Option<&Path>) -> Option<&'static str> {
    let is_disk = target.to_ascii_lowercase().contains("physicaldrive")
        || absolute(cwd, target).is_some_and(|path| is_disk(&path));
    is_disk.then_some("it overwrites a device")
}

/// A volume may have any name, such as `/dev/GROUP/VOLUME`, so the file itself is asked too.
fn is_disk(path: &Path) -> bool {
    #[cfg(unix)]
    if path.metadata().is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_block_device(&found.file_type())) {
        return true;
    }
    is_in_dev_under(path, DISKS)
}

fn is_in_dev_under(path: &Path, prefixes: &str) -> bool {
    path.strip_prefix("/dev").is_ok_and(|name| prefixes.split(' ').any(|it| name.to_string_lossy().starts_with(it)))
}

/// The danger in running what these commands print.
pub fn of_running_output<'c>(mut calls: impl Iterator<Item = &'c Invocation>) -> Option<&'static str> {
    calls.any(|call| call.is(DOWNLOADERS)).then_some("it runs a download as a script")
}

pub fn of_function<'c>(name: &str, text: &str, body: impl Iterator<Item = &'c Invocation>) -> Option<&'static str> {
    let forks = text.replace("&&", "").replace("||", "").replace(">&", "").contains(['|', '&']);
    (forks && body.filter(|call| call.program.eq_ignore_ascii_case(name)).count() > 1).then_some("it is a fork bomb")
}

/// Whether `target` is a vital folder, or all that one holds.
fn vital_folder(target: &str, cwd: Option<&Path>) -> Option<&'static str> {
    let target = target.replace('\\', "/").to_lowercase();
    let mut folder = target.as_str();
    while let Some(last) =
        folder.rsplit('/').next().filter(|it| listed("* ** .* *.*", it) || it.is_empty() && folder.len() > 1)
    {
        folder = &folder[..folder.len() - last.len().max(1)];
    }
    match folder {
        _ if target.is_empty() => return None,
        "~" | "~root" | "$home" | "${home}" | "$env:userprofile" | "$env:home" | "%userprofile%" => return Some(HOME),
        "$env:systemdrive" | "%systemdrive%" => return Some(ROOT),
        "$env:systemroot" | "$env:windir" | "$env:programfiles" | "%systemroot%" | "%windir%" => return Some(SYSTEM),
        _ => {}
    }
    let rooted;
    if let [b'a'..=b'z', b':', rest @ ..] = folder.as_bytes()
        && matches!(rest.first(), None | Some(b'/'))
    {
        rooted = format!("/{}", &folder[2..]);
        folder = &rooted;
    }
    let names = |path: &Path| -> Vec<String> {
        let names = path.components().filter(|it| matches!(it, Component::Normal(_)));
        names.map(|name| name.as_os_str().to_string_lossy().to_lowercase()).collect()
    };
    let path = names(&absolute(cwd, folder)?);
    match &path[..] {
        [] => Some(ROOT),
        _ if std::env::home_dir().is_some_and(|home| names(&home).starts_with(&path)) => Some(HOME),
        [homes, _] if listed("home users", homes) => Some(HOME),
        [name] if listed(SYSTEM_FOLDERS, name) || name == "program files" => Some(SYSTEM),
        _ => None,
    }
}
