//! Times the checks and the comparison of large tables, beside a plain scan of every pair of rules.
//!
//! A table is a shuffled grid over three numbers and two lists, with one rule narrowed to leave a
//! gap and one widened to overlap the next. Run it with `cargo bench --bench analysis`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use countersign::decision::Decision;
use countersign::policy::Policy;

const RUNS: usize = 5;
const WIDTH: usize = 10;

/// A rule: from and up to, on each input. For a list those are places in it.
type Cells = [(usize, usize); 5];

fn grid(sizes: [usize; 5]) -> Vec<Cells> {
    let rule = |mut number: usize| {
        let mut cells = Cells::default();
        for (input, size) in sizes.into_iter().enumerate() {
            let width = if input < 3 { WIDTH } else { 1 };
            cells[input] = (number % size * width, (number % size + 1) * width);
            number /= size;
        }
        cells
    };
    let mut rules: Vec<Cells> = (0..sizes.iter().product()).map(rule).collect();
    rules[1][0].1 -= 3;
    rules[sizes[0] + 1][0].1 += 3;
    let mut random: u64 = 1;
    for at in (1..rules.len()).rev() {
        random = random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        rules.swap(at, (random >> 33) as usize % (at + 1));
    }
    rules
}

fn compile(sizes: [usize; 5], rules: &[(Cells, usize)]) -> Decision {
    let mut text = "id: grid\nhit_policy: UNIQUE\ninputs:\n".to_owned();
    for (input, size) in sizes.into_iter().enumerate() {
        let values = Vec::from_iter((0..size).map(|it| format!("v{it}"))).join(", ");
        text += &match input {
            0..3 => format!("  - {{name: x{input}, type: number}}\n"),
            _ => format!("  - {{name: x{input}, type: string, values: [{values}]}}\n"),
        };
    }
    text += "outputs: [{name: fee, type: number}]\nrules:\n";
    for (cells, fee) in rules {
        let cell = |(input, &(from, to)): (usize, &(usize, usize))| match input {
            3.. => format!("x{input}: '\"v{from}\"'"),
            _ if from == 0 => format!("x{input}: '< {to}'"),
            _ if to == sizes[input] * WIDTH => format!("x{input}: '>= {from}'"),
            _ => format!("x{input}: '[{from}..{to})'"),
        };
        let when = Vec::from_iter(cells.iter().enumerate().map(cell)).join(", ");
        text += &format!("  - {{when: {{{when}}}, then: {{fee: {fee}}}}}\n");
    }
    let files = [("tables/grid.dmn.yaml".to_owned(), text)].into();
    Decision::compile(&files).expect("the grid is a well-formed table")
}

/// The peer. It is given plain integers, and looks for overlaps only.
fn overlapping_pairs(rules: &[Cells]) -> usize {
    let meet = |a: &Cells, b: &Cells| a.iter().zip(b).all(|(a, b)| a.0 < b.1 && b.0 < a.1);
    let with_earlier = |(at, rule)| rules[..at].iter().filter(|it| meet(it, rule)).count();
    rules.iter().enumerate().map(with_earlier).sum()
}

fn report(rules: usize, job: &str, run: impl Fn()) {
    let time = |_| {
        let start = Instant::now();
        run();
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..RUNS).map(time).collect();
    times.sort();
    println!("{rules:>6} rules  {job:<34}{:>10.1?}", times[RUNS / 2]);
}

fn main() {
    println!("Median of {RUNS} runs");
    for sizes in [[5, 5, 4, 5, 2], [10, 10, 10, 5, 2]] {
        let cells = grid(sizes);
        let mut rules: Vec<(Cells, usize)> = cells.iter().copied().zip(0..).collect();
        let table = compile(sizes, &rules);
        rules.reverse();
        let reordered = compile(sizes, &rules);
        rules[0].1 += 1;
        let edited = compile(sizes, &rules);

        report(cells.len(), "check", || {
            let findings = table.check(None).findings;
            let shown = findings.iter().filter(|it| it.witness.is_some());
            assert_eq!(Vec::from_iter(shown.map(|it| &it.code)), ["overlap", "gap"]);
        });
        report(cells.len(), "pairwise scan, overlaps only", || {
            assert_eq!(overlapping_pairs(black_box(&cells)), 1);
        });
        report(cells.len(), "compare, rows reordered", || {
            assert_eq!(reordered.compare(&table).equivalent, Some(true));
        });
        report(cells.len(), "compare, one row changed", || {
            assert_eq!(edited.compare(&table).changes.len(), 1);
        });
    }
}
