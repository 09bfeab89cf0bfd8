//! Export as the public library offers it.

use std::io::Write;
use std::path::Path;

use super::block::Detail;
use super::export::{Export, Format};
use crate::archive::Archive;
use crate::error::{At, Error, Result};
use crate::model::{Part, SessionId};
use crate::text::Redactor;

/// The form of an export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// Markdown, with the session's facts as front matter.
    #[default]
    Markdown,
    /// Plain text.
    Text,
    /// The lossless form that an import reads back. Nothing in it can be masked, so it needs
    /// [`ExportOptions::keep_secrets`].
    JsonLines,
}

/// How a session is exported. Start from `ExportOptions::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Markdown by default.
    pub format: ExportFormat,
    /// Leaves keys, tokens and passwords as they are. By default, those that are recognised are
    /// masked.
    pub keep_secrets: bool,
}

impl Archive {
    /// Writes a session, with its sub-agents, as one document.
    ///
    /// ```
    /// use sessions::{Archive, ExportFormat, ExportOptions, Message, NewSession};
    ///
    /// # fn main() -> sessions::Result<()> {
    /// # let folder = tempfile::tempdir().unwrap();
    /// let archive = Archive::open(&folder)?;
    /// let session = archive.create(&NewSession::default())?;
    /// archive.append(session, Message::prompt("Why does the pool leak?"))?;
    ///
    /// let mut markdown = Vec::new();
    /// archive.export(session, &ExportOptions::default(), &mut markdown)?;
    /// assert!(String::from_utf8_lossy(&markdown).contains("# Why does the pool leak?"));
    ///
    /// let mut lossless = ExportOptions::default();
    /// lossless.format = ExportFormat::JsonLines;
    /// lossless.keep_secrets = true;
    /// archive.export(session, &lossless, std::io::stdout())?;
    /// # Ok(())
    /// # }
    /// ```
    pub fn export(
        &self,
        session: SessionId,
        options: &ExportOptions,
        mut out: impl Write,
    ) -> Result<()> {
        let format = match options.format {
            ExportFormat::Markdown => Format::Markdown,
            ExportFormat::Text => Format::Text,
            ExportFormat::JsonLines if options.keep_secrets => Format::Jsonl,
            ExportFormat::JsonLines => {
                return Err(Error::invalid(
                    "JSON lines are exact, so secrets cannot be masked in them",
                    "set keep_secrets, or choose another format",
                ));
            }
        };
        let redactor = if options.keep_secrets {
            Redactor::verbatim()
        } else {
            Redactor::masking()
        };
        let export = Export {
            format,
            detail: Detail::Full,
            redactor: &redactor,
        };
        let name = Path::new("the export");
        let whole = Part::whole(self.session_by_id(session)?);
        export.write(self, &[whole], &mut out, name)?;
        out.flush().at(name)
    }
}
