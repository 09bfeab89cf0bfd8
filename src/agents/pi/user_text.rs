//! Tells what the person typed from what the client put in front of it.

pub struct UserText {
    pub typed: String,
    /// The text of a skill, or of the files that were named on the command line.
    pub injected: String,
}

impl UserText {
    pub fn of(text: &str) -> Self {
        Self::of_skill(text).unwrap_or_else(|| Self::of_files(text))
    }

    /// `/skill:NAME WORDS` is sent as the skill's text, and then the words.
    fn of_skill(text: &str) -> Option<Self> {
        let (name, _) = text
            .strip_prefix("<skill name=\"")?
            .split_once("\" location=\"")?;
        let (skill, words) = split_after(text, "\n</skill>")?;
        Some(Self {
            typed: format!("/skill:{name} {}", words.trim()).trim_end().into(),
            injected: skill.into(),
        })
    }

    fn of_files(text: &str) -> Self {
        let mut typed = text;
        let mut injected = String::new();
        while typed.starts_with("<file name=\"")
            && let Some((file, rest)) = split_after(typed, "</file>\n")
        {
            injected.push_str(file);
            typed = rest;
        }
        Self {
            typed: typed.into(),
            injected,
        }
    }
}

fn split_after<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    text.split_at_checked(text.find(mark)? + mark.len())
}
