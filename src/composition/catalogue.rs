//! Finds a catalogue among files, in either layout, and reads its protocols.

use indexmap::IndexSet;

use super::gate::{self, Gate};
use super::graph::{Graph, MAX_PROTOCOLS};
use super::{SKILL_FILE, chain};
use crate::files::{Files, hash_fields};
use crate::finding::Finding;
use crate::wording::{excerpt, list};

const GRAPH_FILES: [&str; 2] = [".claude/skills/verify/graph.json", "graph.json"];
/// Where the table of protocols is looked for, in this order.
const TABLE_FILES: [&str; 4] = ["protocols.md", "CLAUDE.md", "AGENTS.md", "README.md"];
/// The header is searched for every row, so only so much of it is read.
const MAX_COLUMNS: usize = 50;

#[derive(Debug, Clone, PartialEq)]
pub struct Protocol {
    /// In lower case, as in the graph and in a gate's id.
    pub name: String,
    /// As the table writes it.
    pub title: String,
    /// The slash command, without its slash.
    pub command: String,
    pub skill: String,
    pub deficit: Option<String>,
    pub resolution: Option<String>,
    /// Its `SKILL.md`.
    pub file: Option<String>,
    pub gates: Vec<Gate>,
    /// What is wrong with it. That matters only to a chain that uses it.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone)]
pub struct Catalogue {
    pub graph: Graph,
    pub protocols: Vec<Protocol>,
    /// The shortcuts that it adds: each name, and the chain that it stands for.
    pub shortcuts: Vec<(String, String)>,
    /// The folder that it starts in, with its slash, or nothing.
    pub root: String,
    /// The files that were read, by their paths in the draft.
    pub paths: Vec<String>,
    /// Changes with any byte of those files.
    pub digest: String,
}

/// The graphs nearest the top, each with the folder that its catalogue starts in.
fn graphs<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<(&'a str, &'a str)> {
    let rooted = |path: &'a str| {
        let root = GRAPH_FILES.iter().find_map(|it| path.strip_suffix(it))?;
        (root.is_empty() || root.ends_with('/')).then_some((path, root))
    };
    let mut graphs = Vec::from_iter(paths.filter_map(rooted));
    let depth = |it: &(&str, &str)| it.1.matches('/').count();
    let least = graphs.iter().map(depth).min();
    graphs.retain(|it| Some(depth(it)) == least);
    graphs
}

/// The protocol's folder and, in the longer layout, the skill's.
fn skill_folders(path: &str) -> Option<(&str, Option<&str>)> {
    match Vec::from_iter(path.split('/'))[..] {
        [protocol, SKILL_FILE] => Some((protocol, None)),
        [protocol, "skills", skill, SKILL_FILE] if !protocol.starts_with('.') => {
            Some((protocol, Some(skill)))
        }
        _ => None,
    }
}

/// The paths that may belong to a catalogue. Without a graph, its top is taken to be theirs.
pub fn select<'a>(paths: impl Iterator<Item = &'a str> + Clone) -> Vec<&'a str> {
    let graphs = graphs(paths.clone());
    let root = graphs.first().map_or("", |it| it.1);
    let belongs = |path: &&str| {
        let is_part = |it| TABLE_FILES.contains(&it) || skill_folders(it).is_some();
        graphs.iter().any(|it| it.0 == *path) || path.strip_prefix(root).is_some_and(is_part)
    };
    paths.filter(belongs).collect()
}

fn plain(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

impl Catalogue {
    pub fn read(files: &Files) -> Result<Self, Vec<Finding>> {
        let refuse = |message: String| {
            let remedy = "A catalogue is graph.json, a table of protocols in protocols.md, and PROTOCOL/SKILL.md for each. It may also be .claude/skills/verify/graph.json, CLAUDE.md and PROTOCOL/skills/SKILL/SKILL.md.";
            vec![Finding::error("bad_catalogue", message).with_remedy(remedy)]
        };
        let (graph_file, root) = match graphs(files.keys().map(String::as_str))[..] {
            [only] => only,
            [] => return Err(refuse("There is no graph.json.".into())),
            [(a, _), (b, _), ..] => {
                return Err(refuse(format!("Both {a} and {b} could be the graph.")));
            }
        };
        let graph = Graph::read(graph_file, &files[graph_file])?;
        let table = TABLE_FILES.iter().find_map(|name| {
            let (path, text) = files.get_key_value(&format!("{root}{name}"))?;
            Some((path, Table::read(&plain(text)))).filter(|it| !it.1.rows.is_empty())
        });
        let Some((table_file, table)) = table else {
            return Err(refuse(
                "There is no table with the columns Protocol and Slash.".into(),
            ));
        };
        let listed = table.rows.iter().map(|it| it.title.to_lowercase());
        let names = IndexSet::<String>::from_iter(graph.nodes.iter().cloned().chain(listed));
        if names.len() > MAX_PROTOCOLS {
            let message = format!("A catalogue may have {MAX_PROTOCOLS} protocols at most.");
            return Err(vec![
                Finding::error("limit_exceeded", message).in_file(table_file),
            ]);
        }
        let read = |name: String| {
            let row = table.rows.iter().find(|it| it.title.to_lowercase() == name);
            let mut protocol = Protocol::read(name, row, files, root);
            if !graph.nodes.contains(&protocol.name) {
                let message = format!(
                    "{} is not in the graph, so its place in the chain was not checked.",
                    protocol.name
                );
                protocol
                    .findings
                    .push(Finding::warning("not_in_graph", message).in_file(graph_file));
            }
            protocol
        };
        let protocols = Vec::from_iter(names.into_iter().map(read));
        let mut paths = vec![graph_file.to_owned(), table_file.clone()];
        paths.extend(protocols.iter().filter_map(|it| it.file.clone()));
        let fields = paths
            .iter()
            .flat_map(|it| [&it[root.len()..], files[it].as_str()]);
        Ok(Self {
            root: root.to_owned(),
            digest: hash_fields(fields),
            shortcuts: [graph.shortcuts.clone(), table.shortcuts].concat(),
            graph,
            protocols,
            paths,
        })
    }

    pub fn protocol(&self, name: &str) -> Option<&Protocol> {
        self.protocols.iter().find(|it| it.name == name)
    }

    /// The shortcuts that work with this catalogue, each with the protocols that it stands for.
    pub fn usable_shortcuts(&self) -> Vec<(&str, Vec<String>)> {
        let expand = |(name, _)| {
            let chain = chain::read(name, self).ok()?;
            Some((name, chain.into_iter().map(|it| it.name).collect()))
        };
        chain::shortcuts(self).filter_map(expand).collect()
    }
}

impl Protocol {
    fn read(name: String, row: Option<&Row>, files: &Files, root: &str) -> Self {
        let command = row.map(|it| it.command.clone()).filter(|it| !it.is_empty());
        let own = files.keys().filter_map(|path| {
            let (folder, skill) = skill_folders(path.strip_prefix(root)?)?;
            (folder.to_lowercase() == name).then_some((path, skill))
        });
        let mut own = Vec::from_iter(own);
        // A protocol's folder may hold helper skills beside the one that its command names.
        if own.len() > 1 {
            own.retain(|(_, skill)| {
                skill.is_none() || command.is_none() || *skill == command.as_deref()
            });
        }
        let mut findings = Vec::new();
        let (file, gates, skill) = match own[..] {
            [(path, folder)] => {
                let text = plain(&files[path]);
                let skill = skill_name(&text).or(folder.map(str::to_owned));
                (
                    Some(path.clone()),
                    gate::read(&name, path, &text, &mut findings),
                    skill,
                )
            }
            _ => {
                let message = match own.is_empty() {
                    true => format!(
                        "The catalogue has no SKILL.md for {name}, so its gates are unknown."
                    ),
                    false => format!(
                        "{} could each be the skill of {name}.",
                        list(own.iter().map(|it| it.0))
                    ),
                };
                let remedy = format!("Supply one: {root}{name}/SKILL.md.");
                findings.push(Finding::error("no_protocol_skill", message).with_remedy(remedy));
                (None, Vec::new(), None)
            }
        };
        let skill = skill
            .filter(|it| chain::is_name(it))
            .or(command.clone())
            .unwrap_or_else(|| name.clone());
        let purpose = row.and_then(|it| it.purpose.split_once('→').or(it.purpose.split_once("->")));
        Self {
            title: row.map_or(&name, |it| &it.title).clone(),
            command: command.unwrap_or_else(|| skill.clone()),
            deficit: purpose.map(|it| it.0.trim().to_owned()),
            resolution: purpose.map(|it| it.1.trim().to_owned()),
            name,
            skill,
            file,
            gates,
            findings,
        }
    }
}

/// Front matter is often not valid YAML, since descriptions hold colons. Only one line is needed.
pub fn skill_name(text: &str) -> Option<String> {
    let matter = text
        .trim_start()
        .strip_prefix("---")?
        .split("\n---")
        .next()?;
    let name = matter.lines().find_map(|line| line.strip_prefix("name:"))?;
    Some(name.trim().trim_matches(['"', '\'']).to_owned())
}

struct Row {
    title: String,
    command: String,
    /// `Deficit → Resolution`.
    purpose: String,
}

#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    shortcuts: Vec<(String, String)>,
}

impl Table {
    /// Columns are found by their headers, and other tables are passed over.
    fn read(text: &str) -> Self {
        let mut table = Self::default();
        let mut header: Option<Vec<String>> = None;
        for line in text.lines().map(str::trim).filter(|it| !it.is_empty()) {
            let cells = line.trim_matches('|').split('|').take(MAX_COLUMNS);
            let cells = Vec::from_iter(cells.map(|it| gate::one_line(&it.replace(['`', '*'], ""))));
            if cells.len() < 2 {
                header = None;
                continue;
            }
            let is_header =
                |it: &String| ["protocol", "shortcut"].contains(&it.to_lowercase().as_str());
            let (Some(names), false) = (&header, cells.iter().any(is_header)) else {
                header = Some(cells.iter().map(|it| it.to_lowercase()).collect());
                continue;
            };
            let cell = |starts: &[&str]| {
                let is_wanted = |name: &String| starts.iter().any(|it| name.starts_with(it));
                cells
                    .get(names.iter().position(is_wanted)?)
                    .map(String::as_str)
            };
            if let (Some(name), Some(chain)) =
                (cell(&["shortcut"]), cell(&["chain", "protocols", "expan"]))
            {
                if chain::is_name(name) {
                    table
                        .shortcuts
                        .push((name.to_lowercase(), chain.to_owned()));
                }
            } else if let (Some(title), Some(command)) =
                (cell(&["protocol"]), cell(&["slash", "command", "skill"]))
            {
                // A name may be a link, or have its Greek beside it.
                let title = title
                    .trim_start_matches('[')
                    .split([']', ' '])
                    .next()
                    .unwrap_or(title);
                let purpose = [cell(&["deficit"]), cell(&["resolution"])];
                if chain::is_name(title) {
                    table.rows.push(Row {
                        title: title.to_owned(),
                        command: excerpt(command.trim_start_matches('/')),
                        purpose: Vec::from_iter(purpose.into_iter().flatten()).join(" → "),
                    });
                }
            }
        }
        table
    }
}
