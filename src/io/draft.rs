//! A file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::side_files;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

/// It has no name until it is finished, so an interrupted program leaves nothing behind.
#[derive(Debug)]
pub(super) struct Draft {
    pub file: File,
    pub path: PathBuf,
    /// Where `path` leads, through any symbolic links.
    target: PathBuf,
    overwrite: bool,
}

/// A [`Draft`] that is on the disk, and only needs renaming.
pub(super) struct Finished {
    temporary: TempPath,
    draft: Draft,
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Where `path` leads through any symbolic links, whether or not a file is there.
pub(super) fn target(path: &Path) -> PathBuf {
    let links = std::iter::successors(Some(path.to_owned()), |path| {
        Some(folder(path).join(path.read_link().ok()?))
    });
    let last = links.take(MAX_LINKS).last().unwrap_or_default();
    folder(&last)
        .canonicalize()
        .ok()
        .zip(last.file_name())
        .map_or(last.clone(), |(folder, name)| folder.join(name))
}

/// The side files that describe what is at `path` now.
pub(super) fn outdated(path: &Path) -> Vec<PathBuf> {
    [side_files::dependent(path), side_files::dependent(&target(path))].concat()
}

fn exists_already() -> io::Error {
    io::Error::new(ErrorKind::AlreadyExists, "the file exists already")
}

impl Draft {
    pub fn new(path: &Path, overwrite: bool) -> io::Result<Self> {
        if !overwrite && path.symlink_metadata().is_ok() {
            return Err(exists_already());
        }
        if let Some(stale) = side_files::overriding(path).first().filter(|_| !overwrite) {
            return Err(io::Error::new(
                ErrorKind::AlreadyExists,
                format!("{} exists already, and would override it", stale.display()),
            ));
        }
        let target = target(path);
        if target.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            return Err(io::Error::other("it is no regular file, and is never replaced"));
        }
        Ok(Self {
            file: tempfile::tempfile_in(folder(&target))?,
            path: path.to_owned(),
            target,
            overwrite,
        })
    }

    /// Waits for the disk, which takes long enough to be interrupted.
    pub fn sync(&self) -> io::Result<()> {
        if let Ok(replaced) = self.target.metadata() {
            self.file.set_permissions(replaced.permissions())?;
        }
        self.file.sync_all()
    }

    pub fn finish(self) -> io::Result<Finished> {
        let name = |path: &Path| link(&self.file, path).or_else(|_| self.copy_to(path));
        let temporary =
            tempfile::Builder::new().prefix(".modeseg").make_in(folder(&self.target), name)?;
        Ok(Finished { temporary: temporary.into_temp_path(), draft: self })
    }

    fn copy_to(&self, path: &Path) -> io::Result<()> {
        let (mut copy, mut file) = (File::create_new(path)?, &self.file);
        let written = (|| {
            if let Ok(replaced) = self.target.metadata() {
                copy.set_permissions(replaced.permissions())?;
            }
            file.rewind()?;
            io::copy(&mut file, &mut copy)?;
            copy.sync_all()
        })();
        written.inspect_err(|_| drop(fs::remove_file(path)))
    }
}

/// Names a file that was made without one. Only Linux can, and not on every file system.
#[cfg(target_os = "linux")]
fn link(file: &File, path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, linkat};
    let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(file));
    Ok(linkat(CWD, own, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

#[cfg(not(target_os = "linux"))]
fn link(_: &File, _: &Path) -> io::Result<()> {
    Err(ErrorKind::Unsupported.into())
}

impl Finished {
    /// Puts it in place, and returns its path if no file was there before.
    pub fn rename(self) -> io::Result<Option<PathBuf>> {
        let Draft { path, target, overwrite, .. } = self.draft;
        let is_new = !target.exists();
        match if overwrite {
            self.temporary.persist(&target)
        } else {
            self.temporary.persist_noclobber(&target)
        } {
            Err(failed) if failed.error.kind() == ErrorKind::AlreadyExists => {
                return Err(exists_already());
            }
            renamed => renamed?,
        }
        for side_file in outdated(&path) {
            if overwrite && side_file.exists() {
                fs::remove_file(&side_file).map_err(|cause| {
                    io::Error::other(format!(
                        "{} is out of date, but stays: {cause}",
                        side_file.display()
                    ))
                })?;
            }
        }
        Ok(is_new.then_some(target))
    }
}
