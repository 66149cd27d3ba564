//! What a command shows. Answers go to standard output, and all else to standard error.
//!
//! Ids, names and notes are anyone's text, so whatever could steer a terminal is spelled out.

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::time::Duration;

use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Debug, Clone, Copy, clap::Args)]
pub struct Output {
    /// Print JSON in place of tables.
    #[arg(long, global = true, help_heading = "Server and output")]
    pub json: bool,
}

impl Output {
    /// Prints the answer as JSON, or else the lines that `describe` makes of it.
    pub fn show<T: Serialize>(
        self,
        answer: &T,
        describe: impl FnOnce(&T) -> Vec<String>,
    ) -> anyhow::Result<()> {
        let lines = if self.json { vec![json_text(&json!(answer))] } else { describe(answer) };
        print(&lines.iter().map(|line| printable(line) + "\n").collect::<String>())
    }

    pub fn show_table<T: Serialize, const N: usize>(
        self,
        items: &[T],
        header: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> anyhow::Result<()> {
        self.show(&items, |items| table(header, items.iter().map(row)))
    }
}

/// A reader that has gone, such as `head`, is no error: the command may have more work to do.
pub fn print(text: &str) -> anyhow::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome?),
    }
}

pub fn note(line: impl AsRef<str>) {
    writeln!(std::io::stderr(), "{}", printable(line.as_ref())).ok();
}

pub fn warn(warning: impl Display) {
    note(format!("warning: {warning}"));
}

/// Writes control characters, and those that reorder a line, as JSON does.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for next in text.chars() {
        let reorders = matches!(next,
            '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if next.is_control() || reorders {
            safe += &format!("\\u{:04x}", u32::from(next));
        } else {
            safe.push(next);
        }
    }
    safe
}

/// One line, with the same value as before escaping.
pub fn json_text(value: &Value) -> String {
    printable(&value.to_string())
}

pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<String> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.map(str::to_uppercase));
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.lines().map(|line| line.trim_end().to_owned()).collect()
}

/// A value as the API spells it, without quotation marks. Null is empty, and a list has commas.
pub fn cell(value: impl Serialize) -> String {
    match json!(value) {
        Value::Null => String::new(),
        Value::String(text) => text,
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}

pub fn time(time: impl Into<chrono::DateTime<chrono::Utc>>) -> String {
    time.into().to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
}

/// Rounded down, so that nothing short of certainty is shown as certain.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", (share * 1000.0).floor() / 10.0)
}

/// Drawn only if standard error is a terminal, and cleared when dropped.
pub fn progress_bar(label: &str, length: u64, counter: &str) -> anyhow::Result<ProgressBar> {
    let template = format!("{{spinner}} {{msg}} {{wide_bar}} {counter} {{elapsed}}");
    let bar = ProgressBar::new(length)
        .with_style(ProgressStyle::with_template(&template)?)
        .with_message(printable(label))
        .with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(100));
    Ok(bar)
}
