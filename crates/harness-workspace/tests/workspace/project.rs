use std::{
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
};

use harness_workspace::{Error, Workspace, WorkspacePath, checkpoint::BlobStore};
use tempfile::TempDir;

pub const LIMIT: u64 = 1 << 20;

/// A workspace in a scratch folder, with room beside it for what must stay outside.
pub struct Project {
    pub workspace: Workspace,
    pub root: PathBuf,
    pub store: BlobStore,
    _scratch: TempDir,
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap().join("root");
        fs::create_dir(&root).unwrap();
        let workspace = Workspace::open(std::slice::from_ref(&root), false).unwrap();
        let project = Self { workspace, root, store: BlobStore::new(scratch.path().join("blobs")), _scratch: scratch };
        for (path, content) in files {
            project.write(path, content);
        }
        project
    }

    pub fn with_roots(mut self, others: &[&str]) -> Self {
        let roots: Vec<_> = ["."].iter().chain(others).map(|root| self.root.join(root)).collect();
        self.workspace = Workspace::open(&roots, false).unwrap();
        self
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn path(&self, path: &str) -> WorkspacePath {
        self.workspace.resolve(path).unwrap()
    }

    #[cfg(unix)]
    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
    }

    #[cfg(unix)]
    pub fn pipe(&self, path: &str) {
        assert!(std::process::Command::new("mkfifo").arg(self.root.join(path)).status().unwrap().success());
    }
}

pub fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, expected: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(expected), "{expected:?} is not in {message:?}");
}

pub fn utf16(text: &str, big_endian: bool) -> Vec<u8> {
    text.encode_utf16().flat_map(if big_endian { u16::to_be_bytes } else { u16::to_le_bytes }).collect()
}
