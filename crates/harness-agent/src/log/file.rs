//! One conversation's append-only file: a header line, then one entry a line.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use harness_workspace::checkpoint::BlobStore;
use serde::{Deserialize, Serialize};

use super::record::{Entry, FORMAT, Header, Record};
use super::relocation::{Move, relocate_entries};
use crate::error::{Error, Result};
use crate::home::write_private;
use crate::runtime::lock;

pub(crate) const LOG_FILE: &str = "log.jsonl";
/// Later entries count on from the highest id, and must never run out.
const MAX_ID: u64 = 1 << 62;

/// The API keys that this process has used, which must never be written down.
pub(crate) type Keys = Arc<Mutex<Vec<String>>>;

pub(crate) struct LogFile {
    folder: PathBuf,
    /// The length of the whole lines that this process has read or written.
    known_bytes: u64,
    writer: Option<Writer>,
    moves: Vec<Move>,
    blobs: Option<Arc<BlobStore>>,
}

/// An entry as it is stored.
#[derive(Serialize, Deserialize)]
struct Line<R> {
    id: u64,
    at: u64,
    /// How many moves the project had made, which tells where it was when these paths were written.
    #[serde(default, skip_serializing_if = "is_zero")]
    moves: usize,
    record: R,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

/// The right to append. The lock has a file of its own, because on Windows a locked file cannot be read.
struct Writer {
    file: File,
    lock: File,
}

impl Drop for Writer {
    /// Closing is not enough: a child that is between fork and exec shares the lock.
    fn drop(&mut self) {
        let _ = self.lock.unlock();
    }
}

impl LogFile {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, known_bytes: 0, writer: None, moves: Vec::new(), blobs: None }
    }

    /// Its paths are read, and taken to be written, as they are after these moves of the project.
    pub fn after(self, moves: &[Move], blobs: Option<Arc<BlobStore>>) -> Self {
        Self { moves: moves.to_vec(), blobs, ..self }
    }

    /// The same file, as if this process had not read or locked it.
    pub fn reopened(&self) -> Self {
        Self::new(self.folder.clone()).after(&self.moves, self.blobs.clone())
    }

    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn length(&self) -> u64 {
        self.known_bytes
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join(LOG_FILE)
    }

    /// Reads every whole line. A last line without its ending was torn by a crash, or is still being written.
    pub fn read(&mut self) -> Result<Vec<Entry>> {
        let path = self.path();
        let bytes = std::fs::read(&path).map_err(|error| self.failed("read", &error))?;
        let whole = &bytes[..memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1)];
        let entries = relocate_entries(parse(&path, whole)?, &self.moves, self.blobs.as_deref());
        self.known_bytes = whole.len() as u64;
        Ok(entries)
    }

    /// Becomes the one writer. Returns the entries afresh if the file is not as this process left it.
    pub fn lock(&mut self) -> Result<Option<Vec<Entry>>> {
        if self.known_bytes > 0 && self.path().try_exists().is_ok_and(|exists| !exists) {
            return Err(Error::new("This conversation was deleted in another window or terminal. Start a new one."));
        }
        let writer = self.open_writer()?;
        let length = writer.file.metadata().map_err(|error| self.failed("read", &error))?.len();
        let fresh = (length != self.known_bytes).then(|| self.read()).transpose()?;
        if length > self.known_bytes {
            writer.file.set_len(self.known_bytes).map_err(|error| self.failed("saved", &error))?;
        }
        self.writer = Some(writer);
        Ok(fresh)
    }

    /// Makes what the file holds a conversation of its own, and empties this one.
    pub fn split_off(&mut self, new_id: &str) -> Result<()> {
        let (path, copy) = (self.path(), self.folder.with_file_name(new_id).join(LOG_FILE));
        write_private(&copy, &std::fs::read(path).map_err(|error| self.failed("read", &error))?)?;
        let emptied = self.writer.as_ref().map(|writer| writer.file.set_len(0)).transpose();
        emptied.map_err(|error| self.failed("saved", &error))?;
        self.known_bytes = 0;
        Ok(())
    }

    /// Notes the present time in the lock file's own, which needs no room on the disk.
    pub fn mark_time(&self) {
        let _ = self.writer.as_ref().map(|writer| writer.lock.set_modified(SystemTime::now()));
    }

    pub fn marked_ms(&self) -> Option<u64> {
        let time = self.writer.as_ref()?.lock.metadata().and_then(|file| file.modified()).ok()?;
        Some(time.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_millis() as u64)
    }

    pub fn is_locked(&self) -> bool {
        self.writer.is_some()
    }

    pub fn unlock(&mut self) {
        self.writer = None;
    }

    /// Appends whole lines or nothing.
    pub fn append(&mut self, entries: &[Arc<Entry>], keys: &Keys) -> Result<()> {
        self.write(entries, keys).map_err(|error| self.failed("saved", &error))
    }

    fn write(&mut self, entries: &[Arc<Entry>], keys: &Keys) -> io::Result<()> {
        let Writer { file, .. } = self.writer.as_mut().ok_or_else(|| io::Error::other("it is not open for writing"))?;
        let mut lines = Vec::new();
        if self.known_bytes == 0 {
            push_line(&mut lines, &Header { format: FORMAT })?;
        }
        for Entry { id, at, record } in entries.iter().map(Arc::as_ref) {
            push_line(&mut lines, &Line { id: *id, at: *at, moves: self.moves.len(), record })?;
        }
        let lines = without_keys(lines, keys);
        io::Seek::seek(file, io::SeekFrom::Start(self.known_bytes))?;
        if let Err(error) = file.write_all(&lines) {
            file.set_len(self.known_bytes)?;
            return Err(error);
        }
        self.known_bytes += lines.len() as u64;
        Ok(())
    }

    #[expect(clippy::disallowed_methods, reason = "the log is the host's own state")]
    fn open_writer(&self) -> Result<Writer> {
        let failed = |error| self.failed("saved", &error);
        let open = |path| OpenOptions::new().create(true).truncate(false).write(true).open(path).map_err(failed);
        harness_workspace::private::create_folder(&self.folder).map_err(failed)?;
        let lock = open(self.folder.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::new(
                "This conversation is running in another window or terminal. Wait for it, or start a new conversation.",
            ),
            TryLockError::Error(error) => failed(error),
        })?;
        Ok(Writer { file: open(self.path())?, lock })
    }

    fn failed(&self, verb: &str, error: &io::Error) -> Error {
        Error::new(format!("The conversation could not be {verb} at {}: {error}.", self.path().display()))
    }
}

pub(crate) fn new_conversation_id() -> String {
    format!("{:012x}", fastrand::u64(..1 << 48))
}

/// Every saved conversation's id and folder, the last written first.
pub(crate) fn saved_in(conversations: &Path) -> Vec<(String, PathBuf)> {
    let folders = std::fs::read_dir(conversations).into_iter().flatten().flatten();
    let dated = folders.filter_map(|folder| {
        let log = folder.path().join(LOG_FILE).metadata().ok().filter(|log| log.len() > 0)?;
        Some((log.modified().ok()?, folder.file_name().into_string().ok()?, folder.path()))
    });
    let mut dated: Vec<_> = dated.collect();
    dated.sort_unstable_by(|a, b| b.cmp(a));
    dated.into_iter().map(|(_, id, folder)| (id, folder)).collect()
}

/// With its paths as they were written.
pub(crate) fn read_log(folder: &Path) -> Result<Vec<Entry>> {
    read_log_after(folder, &[])
}

pub(crate) fn read_log_after(folder: &Path, moves: &[Move]) -> Result<Vec<Entry>> {
    LogFile::new(folder.to_owned()).after(moves, None).read()
}

/// Refuses while another process is writing to it.
#[expect(clippy::disallowed_methods, reason = "the log is the host's own state")]
pub(crate) fn delete_log(folder: &Path) -> Result<()> {
    let log = LogFile::new(folder.to_owned());
    let writer = log.open_writer()?;
    std::fs::remove_file(log.path()).map_err(|error| log.failed("deleted", &error))?;
    drop(writer);
    std::fs::remove_dir_all(folder).map_err(|error| log.failed("deleted", &error))
}

/// A key can turn up in a message, a file or a command's output.
pub(crate) fn without_keys(mut bytes: Vec<u8>, keys: &Keys) -> Vec<u8> {
    for key in lock(keys).iter() {
        let found: Vec<_> = memchr::memmem::find_iter(&bytes, key).collect();
        found.into_iter().for_each(|start| bytes[start..start + key.len()].fill(b'*'));
    }
    bytes
}

fn push_line(lines: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *lines, value)?;
    lines.write_all(b"\n")
}

fn parse(path: &Path, whole_lines: &[u8]) -> Result<Vec<(Entry, usize)>> {
    let damaged =
        |error: serde_json::Error, line| Error::in_file(path, Some(line), format!("the log is damaged: {error}"));
    let mut start = 0;
    let mut lines =
        memchr::memchr_iter(b'\n', whole_lines).map(|end| &whole_lines[std::mem::replace(&mut start, end + 1)..end]);
    let Some(first) = lines.next() else { return Ok(Vec::new()) };
    let Header { format } = serde_json::from_slice(first).map_err(|error| damaged(error, 1))?;
    if format > FORMAT {
        let cause = format!("it has format {format}, and this release reads up to {FORMAT}. Update Coding Harness.");
        return Err(Error::in_file(path, None, cause));
    }
    let entries = lines.zip(2..).map(|(line, number)| match serde_json::from_slice::<Line<Record>>(line) {
        Ok(Line { id: MAX_ID.., .. }) => Err(damaged(serde::de::Error::custom("the id is out of range"), number)),
        Ok(Line { id, at, moves, record }) => Ok((Entry { id, at, record }, moves)),
        Err(error) => Err(damaged(error, number)),
    });
    entries.collect()
}
