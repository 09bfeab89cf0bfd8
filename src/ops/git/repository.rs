//! The questions that we ask of a repository.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use super::commit::{self, Commit, CommitId};
use super::diff::{self, FileDiff};
use super::origins::{self, Origin};
use super::program::{self, Outcome};
use crate::error::{Error, Result};
use crate::files;
use crate::home::Environment;

const DIFF_OPTIONS: [&str; 9] = [
    "--patch",
    "--unified=3",
    "--find-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--ignore-submodules",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

pub struct Repository<'a> {
    environment: &'a Environment,
    /// The top of the checkout.
    pub top: PathBuf,
}

impl<'a> Repository<'a> {
    /// The checkout that a folder is in, if it is in one.
    pub fn around(environment: &'a Environment, folder: &Path) -> Result<Option<Self>> {
        if !folder.ancestors().any(|above| above.join(".git").exists()) {
            return Ok(None);
        }
        let top =
            program::run(environment, folder, &["rev-parse", "--show-toplevel"])?.required()?;
        let top = files::real_path(top.strip_suffix('\n').unwrap_or(&top).as_ref());
        Ok(Some(Self { environment, top }))
    }

    fn git(&self, arguments: &[&str]) -> Result<Outcome> {
        program::run(self.environment, &self.top, arguments)
    }

    /// The commit that a revision names, such as `HEAD~2`, a tag or the start of a hash.
    pub fn resolve(&self, revision: &str) -> Result<Option<Commit>> {
        if revision.starts_with('-') || revision.contains('\0') {
            return Ok(None);
        }
        let arguments = ["rev-parse", "--verify", "--end-of-options", revision];
        let object = self.git(&arguments)?.optional().unwrap_or_default();
        match CommitId::parse(object.trim()) {
            Some(object) => self.latest(object.as_str(), &[]),
            None => Ok(None),
        }
    }

    pub fn commit(&self, id: &CommitId) -> Result<Commit> {
        let commit = self.latest(id.as_str(), &[])?;
        commit.ok_or_else(|| Error::unavailable(format!("git cannot read {}", id.short()), ""))
    }

    /// The last commit that changed a file.
    pub fn last_change_of(&self, name: &str) -> Result<Option<Commit>> {
        self.latest("HEAD", &[name])
    }

    fn latest(&self, tip: &str, names: &[&str]) -> Result<Option<Commit>> {
        let arguments = [
            "rev-list",
            "-1",
            "--encoding=UTF-8",
            commit::FORMAT,
            tip,
            "--",
        ];
        let output = self.git(&[&arguments, names].concat())?.optional();
        Ok(output.as_deref().and_then(commit::parse))
    }

    /// What a commit changed, or a merge brought in. Without names, in all files.
    pub fn diff_of(&self, commit: &Commit, names: &[&str]) -> Result<Vec<FileDiff>> {
        let base = commit.first_parent.as_ref();
        let base = base.map_or("--root", CommitId::as_str);
        self.diff(&["diff-tree", "-r"], &[base, commit.id.as_str()], names)
    }

    /// How files on the disk differ from `HEAD`.
    pub fn uncommitted_diff(&self, names: &[&str]) -> Result<Vec<FileDiff>> {
        self.diff(&["diff-index"], &["HEAD"], names)
    }

    fn diff(&self, command: &[&str], revisions: &[&str], names: &[&str]) -> Result<Vec<FileDiff>> {
        let mut arguments = [command, &DIFF_OPTIONS].concat();
        if !names.is_empty() {
            // A file that is asked about has lines, even if its attributes call it binary.
            arguments.push("--text");
        }
        arguments.extend(revisions);
        arguments.push("--");
        arguments.extend(names);
        Ok(diff::parse(&self.git(&arguments)?.required()?))
    }

    /// Where lines of a file on the disk come from, whatever became of their white space. `None`
    /// for a file that git does not track, and before the first commit.
    pub fn origins(&self, name: &str, lines: &RangeInclusive<u32>) -> Result<Option<Vec<Origin>>> {
        let range = format!("-L{},{}", lines.start(), lines.end());
        let options = ["-w", "--no-textconv", "--no-ignore-revs-file", &range];
        let arguments = [&["blame", "--line-porcelain"], &options[..], &["--", name]].concat();
        let outcome = self.git(&arguments)?;
        if matches!(outcome, Outcome::Refused(_)) {
            let tracked = self.git(&["ls-files", "--", name])?.required()?;
            if tracked.is_empty() || self.resolve("HEAD")?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(origins::parse(&outcome.required()?)))
    }

    /// Whether the checkout in another folder has this one's first commit.
    pub fn shares_history_with(&self, folder: &Path) -> Result<bool> {
        let arguments = [
            "rev-list",
            "--max-parents=0",
            "--first-parent",
            "HEAD",
            "--",
        ];
        let first = self.git(&arguments)?.optional().unwrap_or_default();
        let Some(first) = CommitId::parse(first.trim()) else {
            return Ok(false);
        };
        let arguments = ["cat-file", "-e", first.as_str()];
        let outcome = program::run(self.environment, folder, &arguments)?;
        Ok(outcome.optional().is_some())
    }
}
