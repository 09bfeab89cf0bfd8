//! Saves a memory without overwriting any.

use std::path::Path;

use super::file::{Memory, list};
use crate::error::{Error, Result};
use crate::files;
use crate::platform::Platform;
use crate::text::{Redactor, slug};

/// A memory is given whole to every session, so it must stay small.
const MAX_BYTES: usize = 1 << 20;
/// How many opening words name a memory that was given no name.
const NAME_WORDS: usize = 5;

/// Returns the memory's name. Text for a name that the same project has taken is added to that
/// file. A name that another project has taken gets a number.
pub fn add(folder: &Path, name: Option<&str>, text: &str, project: Option<&str>) -> Result<String> {
    let text = text.trim();
    if text.is_empty() || text.len() > MAX_BYTES {
        return Err(Error::invalid(
            "a memory must have some text, and at most 1 MB",
            "",
        ));
    }
    let base = base_name(name, text);
    files::create_dir(folder)?;
    let _lock = files::lock(&files::with_suffix(folder, ".lock"))?;
    let existing = list(folder)?;

    let mut name = base.clone();
    let mut number = 1;
    while let Some(memory) = named(&existing, &name) {
        if memory.project.as_deref() == project {
            append_paragraph(memory, text)?;
            return Ok(name);
        }
        number += 1;
        name = format!("{base}-{number}");
    }
    create(&folder.join(format!("{name}.md")), text, project)?;
    Ok(name)
}

fn base_name(given: Option<&str>, text: &str) -> String {
    let name = match given {
        Some(name) => slug(name.trim_end_matches(".md")),
        None => slug(&opening_words(text)),
    };
    if name.is_empty() {
        return "memory".into();
    }
    if !Platform::CURRENT.allows_name(&name) {
        return format!("{name}-memory");
    }
    name
}

/// They are masked, since a secret must not become a file's name.
fn opening_words(text: &str) -> String {
    let masked = Redactor::masking().filter(text);
    let words: Vec<_> = masked.split_whitespace().take(NAME_WORDS).collect();
    words.join(" ")
}

/// It ignores case, as some file systems do.
fn named<'a>(memories: &'a [Memory], name: &str) -> Option<&'a Memory> {
    memories
        .iter()
        .find(|memory| memory.name.eq_ignore_ascii_case(name))
}

fn append_paragraph(memory: &Memory, text: &str) -> Result<()> {
    let mut paragraphs = memory.text.split("\n\n");
    if memory.text == text || paragraphs.any(|paragraph| paragraph == text) {
        return Ok(());
    }
    let content = files::read_text(&memory.path)?.unwrap_or_default();
    files::write(&memory.path, format!("{}\n\n{text}\n", content.trim_end()))
}

fn create(path: &Path, text: &str, project: Option<&str>) -> Result<()> {
    let content = match project {
        Some(project) => format!("---\nproject: {project}\n---\n{text}\n"),
        None => format!("{text}\n"),
    };
    files::write(path, content)
}
