//! Paths whose symbolic links have been followed.

use std::{
    fmt, fs, io,
    path::{Component, Path, PathBuf},
};

use cap_std::{ambient_authority, fs::Dir};

/// The number of links that Linux follows before it reports a loop.
const MAX_LINKS: u32 = 40;

/// A path that [`Workspace::resolve`](crate::Workspace::resolve) accepted. It may not exist yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WorkspacePath {
    pub(crate) absolute: PathBuf,
    /// `None` for a path outside every root.
    pub(crate) root: Option<PathBuf>,
    pub(crate) route: Route,
    pub(crate) requested: PathBuf,
    pub(crate) shown: String,
    /// The places that a walk from here stays out of.
    pub(crate) hidden: Vec<PathBuf>,
}

impl WorkspacePath {
    /// Where the path really leads.
    pub fn absolute(&self) -> &Path {
        &self.absolute
    }

    /// The path from its root. A path outside the workspace stays absolute.
    pub fn relative(&self) -> &Path {
        self.root.as_ref().and_then(|root| self.absolute.strip_prefix(root).ok()).unwrap_or(&self.absolute)
    }

    /// The absolute path as it was asked for, without `.` and `..`, before links were followed.
    pub fn requested(&self) -> &Path {
        &self.requested
    }

    /// Whether the path lies outside every root.
    pub fn is_outside(&self) -> bool {
        self.root.is_none()
    }

    /// Opens the root, and gives the path from it. Access through that handle cannot leave the root, even if a
    /// link was planted since the path was resolved.
    pub(crate) fn confine(&self) -> io::Result<(Dir, &Path)> {
        let root = self.root.as_deref().or_else(|| self.absolute.ancestors().last()).unwrap_or(&self.absolute);
        let inside = self.absolute.strip_prefix(root).map_err(io::Error::other)?;
        Ok((Dir::open_ambient_dir(root, ambient_authority())?, or_dot(inside)))
    }
}

impl fmt::Display for WorkspacePath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

/// A path as text. Bytes that are not Unicode are spelled out, so that no two paths get the same text.
pub fn path_text(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|byte| format!("{}{byte:02x}", char::REPLACEMENT_CHARACTER)));
    }
    text
}

pub(crate) fn or_dot(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

/// An absolute path as it was written, kept so that it can be followed again before a write.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Route {
    pub path: PathBuf,
    pub follow_last: bool,
}

impl Route {
    /// Where the route leads now, or `None` if its links form a loop.
    pub fn destination(&self) -> Option<PathBuf> {
        let mut links_left = MAX_LINKS;
        match (self.path.parent(), self.path.file_name()) {
            (Some(parent), Some(name)) if !self.follow_last => {
                let entry = follow(parent, &mut links_left)?.join(name);
                // Following anything but a link only corrects the letter case.
                if entry.is_symlink() { Some(entry) } else { follow(&entry, &mut links_left) }
            }
            _ => follow(&self.path, &mut links_left),
        }
    }

    pub fn without_dots(&self) -> PathBuf {
        let mut plain = PathBuf::new();
        for component in self.path.components() {
            if component == Component::ParentDir {
                plain.pop();
            } else {
                plain.push(component);
            }
        }
        plain
    }
}

/// `dunce` leaves `\\?\` on a Windows path of more than 260 characters, which would then seem to be outside its root.
/// The standard library puts it back where the system needs it.
pub(crate) fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = dunce::canonicalize(path)?;
    let on_drive = real.to_str().and_then(|text| text.strip_prefix(r"\\?\")).map(Path::new);
    Ok(on_drive.filter(|plain| plain.is_absolute() && windows_flaw(plain).is_none()).map(Into::into).unwrap_or(real))
}

/// Why Windows would take a name in `path` for something else.
pub(crate) fn windows_flaw(path: &Path) -> Option<&'static str> {
    path.components().filter(|part| matches!(part, Component::Normal(_))).find_map(|part| {
        let name = part.as_os_str().to_str()?;
        let stem = name.split('.').next()?.trim_end().to_ascii_uppercase();
        let is_port = matches!(stem.as_bytes(), [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']);
        // It reads `.env.` and `.env::$DATA` as `.env`, which would slip past rules that go by name.
        if name.contains(':') || name.ends_with(['.', ' ']) {
            Some("a Windows name cannot hold a colon, or end with a dot or a space")
        } else if is_port || ["AUX", "CON", "NUL", "PRN"].contains(&stem.as_str()) {
            Some("Windows keeps names such as NUL, CON and COM1 for devices")
        } else {
            None
        }
    })
}

/// Like `canonicalize`, but parts of the path, or of a link's target, may be missing.
fn follow(path: &Path, links_left: &mut u32) -> Option<PathBuf> {
    if let Ok(real) = canonical(path) {
        return Some(real);
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if !matches!(component, Component::Normal(_)) {
            continue;
        }
        if let Ok(existing) = canonical(&real) {
            real = existing;
        } else if let Ok(target) = fs::read_link(&real) {
            *links_left = links_left.checked_sub(1)?;
            real.pop();
            real = follow(&real.join(target), links_left)?;
        }
    }
    Some(real)
}
