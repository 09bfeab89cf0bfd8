//! A planned change to one settings file.

use std::path::{Path, PathBuf};

use crate::error::{At, Error, Result};
use crate::files;

/// A file's text before and after, where `None` is no file.
pub struct Edit {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

impl Edit {
    /// `change` makes the new text from the old one. `None` if the file would stay as it is.
    pub(super) fn plan(
        path: PathBuf,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<Option<Self>> {
        let before = read(&path)?;
        let text = change(before.as_deref().unwrap_or_default())
            .map_err(|cause| refusal(&path, &cause))?;
        if before.as_ref() == Some(&text) {
            return Ok(None);
        }
        // A file that held nothing but our entries goes with them.
        let after = match text.trim() {
            "" | "{}" => None,
            _ => Some(text),
        };
        Ok((before != after).then_some(Self {
            path,
            before,
            after,
        }))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn diff(&self) -> String {
        let before = self.before.as_deref().unwrap_or_default();
        let after = self.after.as_deref().unwrap_or_default();
        let name = self.path.to_string_lossy();
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .context_radius(1)
            .missing_newline_hint(false)
            .header(&name, &name)
            .to_string()
    }

    /// Fails if the file is no longer as the plan found it. A running agent writes its settings at
    /// any time, also while the user thinks about the plan.
    pub fn check(&self) -> Result<()> {
        if read(&self.path)? == self.before {
            return Ok(());
        }
        Err(Error::conflict(
            format!(
                "{} has changed since the plan was made",
                self.path.display()
            ),
            "nothing was changed; run it again",
        ))
    }

    pub fn apply(&self) -> Result<()> {
        // Settings are often links into a repository of dotfiles. The link stays, and its target is
        // written or emptied.
        let target = files::real_path(&self.path);
        let text = match &self.after {
            Some(text) => text,
            None if self.path.is_symlink() => self.empty_text(),
            None => return files::remove(&target),
        };
        let old_metadata = target.metadata();
        files::create_dir(files::folder_of(&target))?;
        files::write(&target, text)?;
        if let Ok(metadata) = old_metadata {
            std::fs::set_permissions(&target, metadata.permissions()).at(&target)?;
        }
        Ok(())
    }

    /// What the agent takes for a file without settings.
    fn empty_text(&self) -> &'static str {
        match self.path.extension() {
            Some(extension) if extension == "json" => "{}\n",
            _ => "",
        }
    }
}

/// Bytes that are not text would be replaced when the file is written, so such a file is refused.
fn read(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = files::read_bytes(path)? else {
        return Ok(None);
    };
    let text = std::io::read_to_string(files::decoded(bytes.as_slice()));
    text.map(Some).map_err(|_| refusal(path, "it is not UTF-8"))
}

fn refusal(path: &Path, cause: &str) -> Error {
    Error::invalid(
        format!("{}: {cause}", path.display()),
        "nothing was changed; mend that file first",
    )
}
