//! A command's own mount namespace: read-only but for the writable places, and with the hidden ones covered.
//!
//! Mounts do what Landlock cannot. They make an exception inside an allowed folder, and they stop changes of mode,
//! owner and time.

use std::{
    ffi::{CStr, CString},
    io,
    os::fd::OwnedFd,
    path::PathBuf,
    sync::Arc,
};

use rustix::{
    fs::{CWD, Mode, OFlags},
    io::Errno,
    mount::{self, MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags},
    process::{getegid, geteuid},
    thread::{UnshareFlags, unshare_unsafe},
};

use super::{Places, c_path, checked};

#[derive(Debug)]
pub(super) struct View {
    /// The user and group maps. Root needs none, and with them would lose its access to other users' files.
    identity: Option<[String; 2]>,
    writable: Vec<CString>,
    pinned: Vec<CString>,
    read_only: Vec<CString>,
    covered: Vec<CString>,
}

impl View {
    /// Containers and security modules refuse namespaces at different steps, so a child tries them all.
    pub fn permitted(places: &Places) -> Option<Arc<Self>> {
        const SUCCESS: i32 = libc::ECANCELED;
        let view = Arc::new(Self::new(places).ok()?);
        let (tried, mut trees) = (Arc::clone(&view), Vec::with_capacity(view.writable.len()));
        #[expect(clippy::disallowed_methods, reason = "the child ends before it starts a program")]
        let mut trial = std::process::Command::new("/");
        let enter = move || tried.enter(&mut trees).and(Err(io::Error::from_raw_os_error(SUCCESS)));
        #[expect(unsafe_code, reason = "a process can only try this on itself")]
        // SAFETY: `enter` makes system calls on prepared data. It neither allocates nor locks.
        let outcome = unsafe { std::os::unix::process::CommandExt::pre_exec(&mut trial, enter) }.status().err()?;
        if outcome.raw_os_error() != Some(SUCCESS) {
            tracing::debug!(%outcome, "no mount namespace, so the sandbox uses Landlock alone");
            return None;
        }
        Some(view)
    }

    fn new(places: &Places) -> io::Result<Self> {
        let c_paths = |paths: &[PathBuf]| paths.iter().map(|path| c_path(path)).collect::<io::Result<Vec<_>>>();
        let ids = [geteuid().as_raw(), getegid().as_raw()];
        Ok(Self {
            identity: (!geteuid().is_root()).then(|| ids.map(|id| format!("{id} {id} 1"))),
            writable: c_paths(&places.writable)?,
            pinned: c_paths(&places.pinned)?,
            read_only: c_paths(&places.read_only)?,
            covered: [c_paths(&places.sockets)?, c_paths(&places.hidden)?].concat(),
        })
    }

    /// Runs in the child. `trees` has room for every writable place.
    pub fn enter(&self, trees: &mut Vec<Option<OwnedFd>>) -> io::Result<()> {
        self.unshare()?;
        mount::mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        if self.writable.first().is_none_or(|place| **place != *c"/") {
            // Copies that are taken first keep their own flags, and those of the mounts in them.
            let copy = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
            for place in &self.writable {
                trees.push(if_present(mount::open_tree(CWD, &**place, copy))?);
            }
            restrict(c"/", libc::MOUNT_ATTR_RDONLY)?;
            for (place, tree) in self.writable.iter().zip(trees.drain(..)) {
                let Some(tree) = tree else { continue };
                mount::move_mount(tree, c"", CWD, &**place, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?;
            }
        }
        // A mount point cannot be renamed.
        for folder in &self.pinned {
            if_present(mount::mount_bind_recursive(&**folder, &**folder))?;
        }
        for path in &self.read_only {
            if if_present(mount::mount_bind_recursive(&**path, &**path))?.is_some() {
                restrict(path, libc::MOUNT_ATTR_RDONLY)?;
            }
        }
        self.covered.iter().try_for_each(|path| cover(path))
    }

    fn unshare(&self) -> io::Result<()> {
        let user = if self.identity.is_some() { UnshareFlags::NEWUSER } else { UnshareFlags::empty() };
        #[expect(unsafe_code, reason = "there is no safe form of this call")]
        // SAFETY: only unsharing the table of descriptors is unsafe, and these flags leave it alone.
        unsafe { unshare_unsafe(user | UnshareFlags::NEWNS) }?;
        let Some([user, group]) = &self.identity else { return Ok(()) };
        for (file, text) in
            [(c"/proc/self/setgroups", "deny"), (c"/proc/self/uid_map", user), (c"/proc/self/gid_map", group)]
        {
            let file = rustix::fs::open(file, OFlags::WRONLY | OFlags::CLOEXEC, Mode::empty())?;
            rustix::io::write(file, text.as_bytes())?;
        }
        Ok(())
    }
}

/// Puts an empty folder over a folder, and a device that not even root can open over anything else.
fn cover(path: &CStr) -> io::Result<()> {
    match if_present(mount::mount(c"hidden", path, c"tmpfs", MountFlags::RDONLY, c"mode=0")) {
        Err(Errno::NOTDIR) => {
            mount::mount_bind(c"/dev/null", path)?;
            restrict(path, libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NODEV)
        }
        other => Ok(other.map(drop)?),
    }
}

/// Adds attributes to a mount and to those below it.
fn restrict(path: &CStr, attributes: u64) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: attributes, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (call, size) = (libc::SYS_mount_setattr, size_of_val(&change));
    #[expect(unsafe_code, reason = "no library wraps this call")]
    // SAFETY: both pointers outlive the call, and `size` is that of `change`.
    checked(unsafe { libc::syscall(call, libc::AT_FDCWD, path.as_ptr(), libc::AT_RECURSIVE, &raw const change, size) })
}

/// A place may have been removed since the sandbox was made.
fn if_present<T>(result: Result<T, Errno>) -> Result<Option<T>, Errno> {
    match result {
        Err(Errno::NOENT) => Ok(None),
        other => other.map(Some),
    }
}
