//! Prints figures as Markdown tables.

use std::time::Duration;

use anyhow::Result;

pub fn machine() -> Result<()> {
    let cores = std::thread::available_parallelism()?;
    let processors = std::fs::read_to_string("/proc/cpuinfo")?;
    let model = field(&processors, "model name").unwrap_or("an unnamed processor");
    println!("{cores} cores of {model}");
    Ok(())
}

/// From one of the kernel's files of `name: value` lines.
pub fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = text.lines().filter_map(|line| line.split_once(':'));
    Some(fields.find(|(key, _)| key.trim() == name)?.1.trim())
}

pub fn table(title: &str, headings: &[&str]) {
    println!("\n## {title}\n");
    row(headings);
    row(&vec!["---"; headings.len()]);
}

pub fn row(cells: &[&str]) {
    println!("| {} |", cells.join(" | "));
}

pub fn time(took: Duration) -> String {
    format!("{took:.2?}")
}

pub fn at_least(ratio: f64, target: f64) -> String {
    verdict(ratio, ratio >= target)
}

pub fn at_most(ratio: f64, target: f64) -> String {
    verdict(ratio, ratio <= target)
}

fn verdict(figure: f64, is_met: bool) -> String {
    format!("{figure:.2}{}", if is_met { "" } else { " MISSED" })
}
