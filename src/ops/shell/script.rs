//! Splits a shell script into its simple commands, so that what it runs can be told from what it
//! only quotes. Nothing is expanded or refused: a script may be for any shell, or be broken.

use std::mem::take;

use super::step::Step;

/// Substitutions and `sh -c` are followed this deep, which bounds the stack.
const MOST_NESTING: usize = 16;
const SHELLS: [&str; 4] = ["sh", "bash", "zsh", "dash"];

/// The steps in the order in which they start.
pub fn steps(script: &str) -> Vec<Step> {
    let mut parser = Parser::new(script, 0);
    parser.read();
    parser.steps
}

/// What the word being read is for.
#[derive(Default)]
enum Role {
    #[default]
    Argument,
    OutputFile,
    /// The target of any other redirection.
    Ignored,
    /// The line that will end a here-document.
    Delimiter,
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a str,
    depth: usize,
    steps: Vec<Step>,
    step: Step,
    word: Option<String>,
    role: Role,
    /// The delimiter that the step being read has named.
    delimiter: Option<String>,
    /// The here-documents that start on the next line: each one's step and delimiter.
    awaited: Vec<(usize, String)>,
}

impl<'a> Parser<'a> {
    fn new(rest: &'a str, depth: usize) -> Self {
        Self {
            rest,
            depth,
            ..Self::default()
        }
    }

    /// Reads to the end, or inside a substitution to the parenthesis that closes it.
    fn read(&mut self) {
        let mut open_groups = 0_usize;
        while let Some(c) = self.next_char() {
            match c {
                ' ' | '\t' | '\r' => self.end_word(),
                '\n' => {
                    self.end_step();
                    self.read_here_documents();
                }
                '#' if self.word.is_none() => {
                    self.rest = self.rest.trim_start_matches(|c| c != '\n');
                }
                '\\' => match self.next_char() {
                    Some('\n') | None => {}
                    Some(escaped) => self.word().push(escaped),
                },
                '\'' => {
                    let quoted = self.up_to('\'');
                    self.word().push_str(quoted);
                }
                '"' => self.read_double_quoted(),
                '$' if self.eat("(") => self.read_substitution(),
                '<' | '>' => self.read_redirection(c),
                '&' if self.eat(">") => self.read_redirection('>'),
                '|' => {
                    self.end_step();
                    self.step.is_piped_into = !self.eat("|");
                    self.eat("&");
                }
                ';' | '&' => self.end_step(),
                '(' => {
                    open_groups += 1;
                    self.end_step();
                }
                ')' if open_groups == 0 && self.depth > 0 => break,
                ')' => {
                    open_groups = open_groups.saturating_sub(1);
                    self.end_step();
                }
                _ => self.word().push(c),
            }
        }
        self.end_step();
    }

    fn read_double_quoted(&mut self) {
        self.word();
        while let Some(c) = self.next_char() {
            match c {
                '"' => return,
                '$' if self.eat("(") => self.read_substitution(),
                '\\' if self.eat("\n") => {}
                '\\' if self.rest.starts_with(['"', '\\', '$', '`']) => {
                    let escaped = self.next_char();
                    self.word().extend(escaped);
                }
                _ => self.word().push(c),
            }
        }
    }

    /// `$(cat <<END … END)` is how agents write a long argument, so it stands for its text.
    fn read_substitution(&mut self) {
        let mut inner = Parser::new(self.rest, self.depth + 1);
        if inner.depth <= MOST_NESTING {
            inner.read();
        }
        self.rest = inner.rest;
        if let [only] = &inner.steps[..]
            && only.words == ["cat"]
            && let Some(text) = &only.input
        {
            self.word().push_str(text.trim_end());
        } else {
            self.word().push_str("$(…)");
            self.steps.append(&mut inner.steps);
        }
    }

    fn read_redirection(&mut self, direction: char) {
        let descriptor = self.word.take_if(|word| word == "1" || word == "2");
        self.end_word();
        self.role = if direction == '>' {
            self.eat(">");
            let is_of_errors = descriptor.is_some_and(|number| number == "2");
            if self.eat("&") || is_of_errors {
                Role::Ignored
            } else {
                Role::OutputFile
            }
        } else if !self.eat("<<") && self.eat("<") {
            self.eat("-");
            Role::Delimiter
        } else {
            Role::Ignored
        };
    }

    fn read_here_documents(&mut self) {
        for (index, delimiter) in take(&mut self.awaited) {
            let mut text = String::new();
            while !self.rest.is_empty() {
                let line = self.up_to('\n');
                if line.trim() == delimiter {
                    break;
                }
                text.push_str(line);
                text.push('\n');
            }
            if let Some(step) = self.steps.get_mut(index) {
                step.input = Some(text);
            }
        }
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else {
            return;
        };
        match take(&mut self.role) {
            Role::Argument => self.step.words.push(word),
            Role::OutputFile => self.step.output_file = Some(word),
            Role::Delimiter => self.delimiter = Some(word),
            Role::Ignored => {}
        }
    }

    fn end_step(&mut self) {
        self.end_word();
        self.role = Role::Argument;
        if self.step.words.is_empty() && self.delimiter.is_none() {
            return;
        }
        let step = take(&mut self.step);
        if let Some(delimiter) = self.delimiter.take() {
            self.awaited.push((self.steps.len(), delimiter));
        }
        match step.arguments() {
            [option, script]
                if SHELLS.contains(&step.program())
                    && matches!(option.as_str(), "-c" | "-lc")
                    && self.depth < MOST_NESTING =>
            {
                let mut inner = Parser::new(script, self.depth + 1);
                inner.read();
                self.steps.append(&mut inner.steps);
            }
            _ => self.steps.push(step),
        }
    }

    /// The word being read, which this begins if there is none.
    fn word(&mut self) -> &mut String {
        self.word.get_or_insert_default()
    }

    fn next_char(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    /// Passes over `text` if it comes next.
    fn eat(&mut self, text: &str) -> bool {
        let after = self.rest.strip_prefix(text);
        self.rest = after.unwrap_or(self.rest);
        after.is_some()
    }

    /// Passes over the next `end`, and returns what stood before it.
    fn up_to(&mut self, end: char) -> &'a str {
        let (before, after) = self.rest.split_once(end).unwrap_or((self.rest, ""));
        self.rest = after;
        before
    }
}
