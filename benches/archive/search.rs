//! How quick searches are, and how often they rank the right session first.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::bench::{BASELINE_RUNS, Bench, RUNS};
use crate::corpus::Question;
use crate::timing::{print_median, print_ratio, print_row, time};

impl Bench {
    /// The position of `session` among the first `limit` results.
    fn rank(&self, query: &str, session: &str, limit: &str) -> Option<usize> {
        let results = self.json(&["search", "--limit", limit, "--", query]);
        let is_wanted = |result: &serde_json::Value| result["native_id"] == session;
        results.iter().position(is_wanted)
    }

    pub fn needles(&self) {
        let needles = &self.corpus.manifest.needles;
        let ranks = needles
            .iter()
            .filter_map(|needle| self.rank(&needle.query, &needle.session, "10"));
        let figure = format!("{} of {}", ranks.count(), needles.len());
        print_row("Needles in the top 10", &figure);
    }

    pub fn questions(&self, way: &str) {
        self.print_ranks(&format!("Keywords, {way}"), |asked| &asked.keywords);
        self.print_ranks(&format!("Questions, {way}"), |asked| &asked.question);
    }

    fn print_ranks(&self, what: &str, query_of: fn(&Question) -> &String) {
        let questions = &self.corpus.manifest.questions;
        let ranks: Vec<_> = questions
            .iter()
            .filter_map(|asked| self.rank(query_of(asked), &asked.session, "5"))
            .collect();
        let percent = |count: usize| 100.0 * count as f64 / questions.len() as f64;
        let first = percent(ranks.iter().filter(|rank| **rank == 0).count());
        let figure = format!("{first:.1}; {:.1}", percent(ranks.len()));
        print_row(&format!("{what}: % first; in the top five"), &figure);
    }

    pub fn search(&self) {
        let mut slowest = Duration::ZERO;
        for (name, query) in &self.corpus.manifest.queries {
            let query = query.as_str().unwrap();
            let what = format!("Search, {}: `{query}`", name.replace('_', " "));
            slowest = slowest.max(self.measure(&what, &["search", "--no-import", query]));
        }
        let what = "`rg -liF`, the rare word";
        let Ok(program) = which::which("rg") else {
            print_row(what, "not installed");
            return;
        };
        let rare = self.corpus.manifest.queries["rare"].as_str().unwrap();
        let mut command = Command::new(program);
        command.args(["-liF", rare]).arg(self.corpus.projects());
        let ripgrep = print_median(what, BASELINE_RUNS, || time(&mut command));
        print_ratio("The slowest search, over that", slowest, ripgrep);
    }

    /// Each search is timed on another question, since it keeps the vectors that it makes.
    pub fn meaning(&self, model: &Path) {
        let model = serde_json::json!(model.canonicalize().unwrap());
        let config = format!("[meaning]\nmodel = {model}\n");
        std::fs::write(self.home.path().join("config.toml"), config).unwrap();
        let mut questions = self.corpus.manifest.questions.iter().cycle();
        let mut ask = || {
            let asked = questions.next().unwrap();
            time(&mut self.command(&["search", "--no-import", "--", &asked.question]))
        };
        print_median(
            "A question with the model, before any import",
            BASELINE_RUNS,
            &mut ask,
        );

        let started = Instant::now();
        time(&mut self.command(&["import", "--quiet"]));
        let seconds = started.elapsed().as_secs_f64();
        print_row("Embedding all dialogue", &format!("{seconds:.1} s"));
        print_median("A question with the model and vectors", RUNS, &mut ask);
        self.questions("with the model");
    }
}
