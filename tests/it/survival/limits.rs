//! Input just past a stated limit is refused, by a server that the kernel would kill if it
//! took much memory or processor time to say so.

use std::io::{Cursor, Write};

use regex::Regex;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde_json::{Map, Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::composition_pages;
use crate::support::drafts::{TABLE, TABLE_PATH, files};
use crate::support::{Agent, Person, Reply, TestApp};
use crate::watches::Watch;

const MIB: usize = 1 << 20;
const MEMORY_BYTES: u64 = 1 << 30;
/// For all of one test's cases together, in a debug build.
const PROCESSOR_SECONDS: u64 = 60;

/// A server under the caps, with the draft `fees` in force.
struct Capped {
    _app: TestApp,
    agent: Agent,
    owner: Person,
    missed: Vec<String>,
}

impl Capped {
    async fn new() -> Self {
        let app = TestApp::new();
        let owner = app.person("owner", "admin").await;
        let scopes = [
            "--scopes",
            "read,draft,review,run,watch",
            "--owner",
            "owner",
        ];
        let agent = app.agent_with("drafter", &scopes);
        agent.submit_fees().await;
        owner.sign("fees").await;
        let caps = [
            (Resource::Data, MEMORY_BYTES),
            (Resource::Cpu, PROCESSOR_SECONDS),
        ];
        for (resource, most) in caps {
            let (current, maximum) = (Some(most), Some(most));
            let server = Pid::from_raw(app.process_id() as i32);
            prlimit(server, resource, Rlimit { current, maximum }).unwrap();
        }
        Self {
            _app: app,
            agent,
            owner,
            missed: Vec::new(),
        }
    }

    /// The reply must be a refusal, or list an error, and must name the limit in these words.
    fn note(&mut self, limit: &str, reply: &Reply) {
        let findings = reply.body["findings"].as_array().into_iter().flatten();
        let errors = Vec::from_iter(findings.filter(|it| it["severity"] == "error"));
        let said = format!("{} {}", reply.body["detail"], json!(errors));
        let is_refused = (400..500).contains(&reply.status) || !errors.is_empty();
        let ungrouped = |text: &str| text.replace(',', "");
        let whole = Regex::new(&format!(r"\b{}\b", regex::escape(&ungrouped(limit)))).unwrap();
        if !(is_refused && whole.is_match(&ungrouped(&said))) {
            let status = reply.status;
            self.missed.push(format!("{limit}: {status} {said:.300}"));
        }
    }

    async fn post(&mut self, limit: &str, path: &str, body: impl Into<Vec<u8>>) {
        let reply = self.agent.post_bytes(path, body).await;
        self.note(limit, &reply);
    }

    async fn check(&mut self, limit: &str, kind: &str, files: Value) {
        let body = json!({"kind": kind, "files": files});
        self.post(limit, "/check", body.to_string()).await;
    }

    async fn batch_sheet(&mut self, limit: &str, sheet: String) {
        let request = (self.agent).request(reqwest::Method::POST, "/api/v1/drafts/fees/batches");
        let reply = Reply::to(request.header("content-type", "text/csv").body(sheet)).await;
        self.note(limit, &reply);
    }

    /// Every limit was named, nothing was stored, and the server still decides.
    async fn finish(self) {
        assert_eq!(self.missed, [""; 0]);
        let drafts = self.agent.get("/drafts").await.expect(200);
        assert_eq!(drafts["items"].as_array().unwrap().len(), 1);
        let run = self.agent.run("fees", json!({"days_late": 9})).await;
        assert_eq!(run.expect(201)["revision"], 1);
    }
}

fn many(count: usize, each: impl Fn(usize) -> String) -> String {
    (1..=count).map(each).collect()
}

fn nested(levels: usize, open: &str, inner: &str, close: &str) -> String {
    [&open.repeat(levels), inner, &close.repeat(levels)].concat()
}

fn table(inputs: &str, rules: &str) -> String {
    let outputs = "outputs: [{name: fee, type: number}]";
    format!("id: t\nhit_policy: FIRST\n{outputs}\ninputs:\n{inputs}rules:\n{rules}")
}

const ONE_INPUT: &str = "- {name: a, type: number}\n";
const ONE_RULE: &str = "- {when: {}, then: {fee: 1}}\n";

fn workflow(facts: &str, nodes: &str) -> String {
    format!("name: w\ninput_data:\n{facts}nodes:\n{nodes}")
}

#[tokio::test]
async fn requests_past_a_limit() {
    let mut it = Capped::new().await;
    it.post("32 MiB", "/drafts", " ".repeat(32 * MIB + 1)).await;
    let runs = "/drafts/fees/runs";
    it.post("1 MiB", runs, " ".repeat(MIB + 1)).await;
    let deep = nested(100_000, "{\"inputs\":", "1", "}");
    it.post("128 levels", runs, &deep[..MIB - 1]).await;

    let notes = Map::from_iter((0..5_001).map(|n| (format!("{n}.md"), json!(""))));
    it.check("5,000", "decision", notes.into()).await;
    let long = json!({"a.md": "a".repeat(16 * MIB + 1)});
    it.check("16 MiB", "decision", long).await;
    let path = json!({"a".repeat(201): ""});
    it.check("200 bytes", "decision", path).await;

    let draft = |name: &str, message: &str| {
        json!({"name": name, "kind": "decision", "files": files(TABLE), "message": message})
            .to_string()
    };
    it.post("100", "/drafts", draft(&"a".repeat(101), "")).await;
    it.post("20,000", "/drafts", draft("a", &"a".repeat(20_001)))
        .await;
    let comments = vec![json!({"body": "Why?"}); 201];
    let review = json!({"revision": 1, "verdict": "comment", "comments": comments});
    it.post("200", "/drafts/fees/reviews", review.to_string())
        .await;

    let paths = Vec::from_iter((0..51).map(|n| format!("{n}.yaml")));
    let watch = json!({"draft": "fees", "paths": paths});
    it.post("50", "/watches", watch.to_string()).await;
    let watch = Watch::add(&it.agent, json!({"draft": "fees"})).await;
    let delivery = watch.standard("1", 0, &json!("a".repeat(25 * MIB)));
    it.note("25 MiB", &Reply::to(delivery).await);
    it.finish().await;
}

#[tokio::test]
async fn sources_past_a_limit() {
    let mut it = Capped::new().await;
    let indented = |level| format!("{}- A fee is due.\n", "  ".repeat(level - 1));
    let cases = [
        ("24 MiB", format!("%PDF-1.7{}", " ".repeat(24 * MIB))),
        ("8 MiB", "a".repeat(8 * MIB + 1)),
        ("400,000", "a\n".repeat(400_001)),
        ("100,000", "- Pay.\n".repeat(100_001)),
        ("32 levels", many(34, indented)),
    ];
    for (limit, text) in cases {
        it.post(limit, "/sources?name=terms.md", text).await;
    }
    it.finish().await;
}

#[tokio::test]
async fn tables_past_a_limit() {
    let mut it = Capped::new().await;
    let inputs = many(201, |n| format!("- {{name: a{n}, type: number}}\n"));
    let named = ONE_INPUT.replace(" a,", &format!(" {},", "a".repeat(201)));
    let doubled = |n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1);
    let cases = [
        ("20,000", table(ONE_INPUT, &ONE_RULE.repeat(20_001))),
        ("200", table(&inputs, ONE_RULE)),
        ("200 characters", table(&named, ONE_RULE)),
        ("64 deep", nested(100_000, "[", "", "]")),
        ("2,000,000", format!("[{}]", "1,".repeat(2_000_001))),
        ("16 times", format!("a0: &a0 [1, 1]\n{}", many(60, doubled))),
    ];
    for (limit, text) in cases {
        it.check(limit, "decision", files(&text)).await;
    }
    let tests = many(10_001, |n| {
        format!("- {{name: t{n}, inputs: {{days_late: 1}}, expect: {{fee: 0}}}}\n")
    });
    let tested = json!({TABLE_PATH: TABLE, "tests/all.yaml": tests});
    it.check("10,000", "decision", tested).await;
    it.finish().await;
}

#[tokio::test]
async fn workflows_and_schemas_past_a_limit() {
    let mut it = Capped::new().await;
    let (fact, node) = ("  a: {type: number}\n", "- {id: n, expression: '1'}\n");
    let nodes = many(20_001, |n| format!("- {{id: n{n}, expression: '1'}}\n"));
    let facts = many(20_001, |n| format!("  a{n}: {{type: number}}\n"));
    for text in [workflow(fact, &nodes), workflow(&facts, node)] {
        it.check("20,000", "decision", json!({"workflow.yaml": text}))
            .await;
    }

    let twice = |n: usize| {
        let next = json!({"$ref": format!("#/$defs/d{}", n + 1)});
        (format!("d{n}"), json!({"allOf": [next, next]}))
    };
    let mut doubling = Map::from_iter((0..12).map(twice));
    doubling.insert("d12".into(), json!({"enum": ["a".repeat(1_000)]}));
    let patterns = (0..501).map(|n| (format!("p{n}"), json!({"pattern": format!("a{n}")})));
    let patterns = Map::from_iter(patterns);
    let schemas = [
        (
            "2 MiB",
            json!({"$ref": "#/$defs/d0", "$defs": doubling}).to_string(),
        ),
        ("32 deep", nested(40, "{\"items\":", "{}", "}")),
        ("500", json!({"properties": patterns}).to_string()),
    ];
    let flow = workflow("  a: {schema: schemas/a.json}\n", node);
    for (limit, schema) in schemas {
        let files = json!({"workflow.yaml": flow, "schemas/a.json": schema});
        it.check(limit, "decision", files).await;
    }
    it.finish().await;
}

#[tokio::test]
async fn expressions_past_a_limit() {
    let mut it = Capped::new().await;
    let lengthened = format!("string join(for b in 1..a return \"{}\")", "a".repeat(30));
    let cases = [
        ("65,536", format!("\"{}\"", "a".repeat(65_536))),
        ("64 levels", nested(10_000, "(", "a", ")")),
        ("200", format!("a{}", "+a".repeat(10_000))),
        (
            "4 variables",
            "for b in [a], c in [a], d in [a], e in [a], f in [a] return f".to_owned(),
        ),
        (
            "1,000,000 steps",
            "some b in 1..a, c in 1..a satisfies b < 0".to_owned(),
        ),
        ("100,000", "count(for b in 1..a * a return b)".to_owned()),
        ("1,000,000 bytes", lengthened),
        (
            "pattern",
            "matches(string(a), \"((a{100}){100}){100}\")".to_owned(),
        ),
    ];
    for (limit, expression) in cases {
        let node = format!("- {}\n", json!({"id": "n", "expression": expression}));
        let files = json!({
            "workflow.yaml": workflow("  a: {type: number}\n", &node),
            "tests/all.yaml": "- {name: t, inputs: {a: 50000}, expect: {n: 0}}",
        });
        it.check(limit, "decision", files).await;
    }
    it.finish().await;
}

#[tokio::test]
async fn other_kinds_past_a_limit() {
    let mut it = Capped::new().await;
    let test = |n| format!("- {{name: t{n}, function: F, inputs: {{}}, expect: 0}}\n");
    let endless = "[0 for a in range(9999) for b in range(9999) if a < 0]";
    let blocks = [
        ("256 KiB", format!("0 # {}", "a".repeat(256 << 10)), 1),
        ("limit_exceeded", endless.to_owned(), 1),
        ("limit_exceeded", "len(\"a\" * 2000000000)".to_owned(), 1),
        ("1 MiB", "\"a\" * 1100000".to_owned(), 1),
        ("2,000", "0".to_owned(), 2_001),
    ];
    for (limit, result, tests) in blocks {
        let block = format!("def F():\n    return {result}\n");
        let files = json!({"block.star": block, "tests/all.yaml": many(tests, test)});
        it.check(limit, "rules", files).await;
    }

    let protocols = Vec::from_iter((0..101).map(|n| format!("p{n}")));
    let gates = many(201, |n| format!("Phase {n} Qc (ask) → always_gated\n"));
    let catalogues = [
        (
            "100",
            "graph.json",
            json!({"nodes": protocols, "edges": []}).to_string(),
        ),
        (
            "200",
            "scout/SKILL.md",
            format!("── ELIDABLE CHECKPOINTS ──\n{gates}"),
        ),
    ];
    for (limit, path, text) in catalogues {
        let mut files = composition_pages::files(composition_pages::PLAIN);
        files[path] = text.into();
        it.check(limit, "composition", files).await;
    }

    let criterion = |n| format!("- [ ] ISC-C{n}: Search works | Verify: Test: suite\n");
    let documents = [
        ("2 MiB", criterion(1) + &"\n".repeat(2 * MIB)),
        ("2,000", many(2_001, criterion)),
        (
            "8 KiB",
            criterion(1).replace("works", &"5 ms ".repeat(99_999)),
        ),
    ];
    for (limit, text) in documents {
        it.check(limit, "criteria", json!({"PRD.md": text})).await;
    }
    it.finish().await;
}

#[tokio::test]
async fn imports_and_batches_past_a_limit() {
    let mut it = Capped::new().await;
    let model = |attributes: &str, inside: &str| {
        let space = "https://www.omg.org/spec/DMN/20191111/MODEL/";
        format!("<definitions xmlns=\"{space}\"{attributes}>{inside}</definitions>")
    };
    let attributes = many(101, |n| format!(" a{n}=\"\""));
    let doctype = "<!DOCTYPE definitions [<!ENTITY a \"b\">]>";
    let imports = [
        ("32 MiB", "a.dmn", model("", &" ".repeat(32 * MIB))),
        ("64", "a.dmn", model("", &nested(9_999, "<a>", "", "</a>"))),
        ("100", "a.dmn", model(&attributes, "")),
        ("4,000,000", "a.dmn", model("", &"<a/>".repeat(4_000_001))),
        ("5,000", "a.dmn", model("", &"<decision/>".repeat(5_000))),
        ("DOCTYPE", "a.dmn", doctype.to_owned() + &model("", "")),
        ("16 MiB", "a.csv", "a,b\n".repeat(4 * MIB + 1)),
    ];
    for (limit, name, text) in imports {
        it.post(limit, &format!("/imports?name={name}"), text).await;
    }

    let cases = json!({"inputs": vec![json!({"days_late": 1}); 10_001]});
    it.post("10,000", "/drafts/fees/batches", cases.to_string())
        .await;
    let sheet = |columns: usize, rows: usize| {
        let (header, row) = (many(columns, |n| format!(",c{n}")), ",".repeat(columns));
        format!("days_late{header}\n{}", format!("1{row}\n").repeat(rows))
    };
    it.batch_sheet("10,000", sheet(1, 10_001)).await;
    it.batch_sheet("1,000", sheet(1_000, 1)).await;
    it.batch_sheet("2,000,000", sheet(999, 2_001)).await;
    it.batch_sheet("16 MiB", sheet(1, 6 * MIB)).await;
    it.finish().await;
}

/// An archive whose directory says that its parts unpack to these sizes.
fn swollen(folder: &str, mebibytes: &[u32]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["workbook.xml", "a", "b", "c", "d"]
        .iter()
        .take(mebibytes.len())
    {
        let part = archive.start_file(format!("{folder}/{name}"), SimpleFileOptions::default());
        part.unwrap();
        archive.write_all(b"<a/>").unwrap();
    }
    let mut bytes = archive.finish().unwrap().into_inner();
    let entries = Vec::from_iter(memchr::memmem::find_iter(&bytes, b"PK\x01\x02"));
    for (at, size) in entries.into_iter().zip(mebibytes) {
        bytes[at + 24..at + 28].copy_from_slice(&(size << 20).to_le_bytes());
    }
    bytes
}

#[tokio::test]
async fn archives_past_a_limit() {
    let mut it = Capped::new().await;
    for parts in [&[65][..], &[52; 5]] {
        it.post("unpacks", "/sources?name=a.docx", swollen("word", parts))
            .await;
    }
    it.post("128 MiB", "/imports?name=a.xlsx", swollen("xl", &[129]))
        .await;
    it.finish().await;
}

#[tokio::test]
async fn work_past_a_limit() {
    let mut it = Capped::new().await;
    // Each node reads a long text thirty times, which is just under an expression's million steps.
    let node = |n| format!("- {{id: n{n}, expression: 'count(for b in 1..30 return a = a)'}}\n");
    let long = "a".repeat(500_000);
    let test = |n| format!("- {{name: t{n}, inputs: {{a: {long}}}, expect: {{n1: 30}}}}\n");
    let reading = workflow("  a: {type: string}\n", &many(22, node));
    let files = json!({"workflow.yaml": reading, "tests/all.yaml": many(5, test)});
    it.check("100,000,000", "decision", files).await;

    let files = json!({"workflow.yaml": reading});
    it.agent.submit("reading", files, None).await;
    it.owner.sign("reading").await;
    let reply = it.agent.run("reading", json!({"a": long})).await;
    it.note("20,000,000", &reply);
    assert_eq!(it.missed, [""; 0]);
    it.agent.run("reading", json!({"a": "a"})).await.expect(201);
}

#[tokio::test]
async fn a_batch_that_would_record_too_much_records_nothing() {
    let it = Capped::new().await;
    let rule = format!("- {{when: {{}}, then: {{fee: {}}}}}\n", "a".repeat(50_000));
    let wordy = table(ONE_INPUT, &rule).replace("fee, type: number", "fee, type: string");
    it.agent.submit("wordy", files(&wordy), None).await;
    it.owner.sign("wordy").await;
    let batch = |cases| json!({"inputs": vec![json!({"a": 1}); cases]});
    let path = "/drafts/wordy/batches";
    it.agent
        .post(path, batch(700))
        .await
        .refused(413, "limit_exceeded");
    assert_eq!(it.agent.get("/runs").await.expect(200)["items"], json!([]));
    it.agent.post(path, batch(10)).await.expect(201);
}
