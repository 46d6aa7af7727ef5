//! Several files that appear together or not at all.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::draft::Draft;
use crate::error::{Error, Result};

/// Holds back the files of some [`Output`](super::Output)s until all are written. If it is dropped
/// first, none appears.
///
/// ```no_run
/// use modeseg::io::{self, Batch, Output};
///
/// let image = io::open("cells.tif")?;
/// let (regions, batch) = (modeseg::segment(&image.raster())?, Batch::new());
/// let output = |path| Output::new(path).like(&image).batch(&batch);
/// output("labels.tif").write_labels(&regions.labels())?;
/// output("cells.csv").write_stats(&regions.measure(&image.raster())?)?;
/// batch.commit()?;
/// # Ok::<(), modeseg::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Batch(Arc<Mutex<Vec<Draft>>>);

impl Batch {
    /// With no file yet. Its clones share them.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn drafts(&self) -> MutexGuard<'_, Vec<Draft>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Puts the files that were written so far in place.
    ///
    /// # Errors
    /// [`Error::File`] if one cannot be stored. No new file is then left, and none is replaced unless a
    /// rename itself fails.
    pub fn commit(&self) -> Result<()> {
        let drafts = std::mem::take(&mut *self.drafts());
        drafts
            .iter()
            .try_for_each(|draft| draft.sync().map_err(|cause| Error::file(&draft.path, cause)))?;
        let finish = |draft: Draft| {
            let path = draft.path.clone();
            draft
                .finish()
                .map_err(|cause| Error::file(&path, cause))
                .map(|finished| (path, finished))
        };
        let mut created = Vec::new();
        for (path, finished) in drafts.into_iter().map(finish).collect::<Result<Vec<_>>>()? {
            match finished.rename() {
                Ok(new) => created.extend(new),
                Err(cause) => {
                    created.iter().for_each(|path| drop(std::fs::remove_file(path)));
                    return Err(Error::file(path, cause));
                }
            }
        }
        Ok(())
    }
}

impl PartialEq for Batch {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
