//! Which files another program has open for writing, or has locked.

use std::{collections::HashSet, fs::File, path::PathBuf};

#[cfg(unix)]
pub(super) fn in_use(files: &[PathBuf]) -> HashSet<PathBuf> {
    use rustix::process::{Flock, FlockType, fcntl_getlk};
    if files.is_empty() {
        return HashSet::new();
    }
    // A lock also shows a program of another user, or one in a container.
    let is_locked =
        |file: File| fcntl_getlk(&file, &Flock::from(FlockType::WriteLock)).is_ok_and(|lock| lock.is_some());
    let mut found = open_for_writing(files);
    found.extend(files.iter().filter(|path| File::open(path).is_ok_and(is_locked)).cloned());
    found
}

#[cfg(target_os = "linux")]
fn open_for_writing(files: &[PathBuf]) -> HashSet<PathBuf> {
    let wanted: HashSet<_> = files.iter().collect();
    let entries = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let descriptors = entries("/proc".into()).flat_map(|process| entries(process.join("fd")));
    // A descriptor's link has the write bit if the file was opened for writing.
    let written = descriptors.filter_map(|link| {
        let file = link.read_link().ok().filter(|file| wanted.contains(file))?;
        (!link.symlink_metadata().ok()?.permissions().readonly()).then_some(file)
    });
    written.collect()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn open_for_writing(files: &[PathBuf]) -> HashSet<PathBuf> {
    let lsof = crate::process::Launch::program("lsof", ["-w", "-n", "-P", "-F", "an"], "/");
    let listing = crate::process::answer_of(lsof, std::time::Duration::from_secs(10)).unwrap_or_default();
    // Each open file has a line for its access and then one for its name.
    let lines: Vec<_> = listing.lines().collect();
    let written = lines.windows(2).filter(|pair| matches!(pair[0], "aw" | "au"));
    let written: HashSet<_> = written.filter_map(|pair| pair[1].strip_prefix('n')).map(PathBuf::from).collect();
    files.iter().filter(|file| written.contains(*file)).cloned().collect()
}

#[cfg(windows)]
#[expect(clippy::disallowed_methods, reason = "the file is only read")]
pub(super) fn in_use(files: &[PathBuf]) -> HashSet<PathBuf> {
    use std::os::windows::fs::OpenOptionsExt;
    const SHARE_ONLY_READING: u32 = 1;
    const SHARING_VIOLATION: i32 = 32;
    let open = |path| File::options().read(true).share_mode(SHARE_ONLY_READING).open(path);
    let is_written = |path| open(path).is_err_and(|error| error.raw_os_error() == Some(SHARING_VIOLATION));
    files.iter().filter(|path| is_written(*path)).cloned().collect()
}
