//! A reduced, ordered decision diagram: a function from the answers to some questions to a leaf.
//!
//! Equal parts are shared, and a branch whose children are all equal is dropped. So the diagram
//! branches on a question exactly when the function depends on it.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use indexmap::IndexSet;

/// Which answers are allowed to some questions, in rising order of question.
pub type Region = [(usize, Vec<bool>)];

/// The work or the knowledge ran out before the function was known.
pub struct Undetermined;

pub struct Diagram<Leaf> {
    /// How many answers each question has.
    widths: Vec<usize>,
    vertices: IndexSet<Vertex<Leaf>>,
    root: usize,
}

#[derive(PartialEq, Eq, Hash)]
enum Vertex<Leaf> {
    Leaf(Leaf),
    Branch {
        question: usize,
        children: Vec<usize>,
    },
}

/// One pass of [`Diagram::update`].
struct Pass<'a, Change> {
    change: Change,
    steps_left: &'a mut usize,
    /// By vertex and by how much of the region is still to be met.
    done: HashMap<(usize, usize), usize>,
}

pub fn spend(steps_left: &mut usize, steps: usize) -> Result<(), Undetermined> {
    *steps_left = steps_left.checked_sub(steps).ok_or(Undetermined)?;
    Ok(())
}

impl<Leaf: Eq + Hash> Diagram<Leaf> {
    pub fn constant(widths: Vec<usize>, leaf: Leaf) -> Self {
        Self {
            widths,
            vertices: IndexSet::from([Vertex::Leaf(leaf)]),
            root: 0,
        }
    }

    /// Changes the function within a region. `change` sees each leaf found there, once.
    pub fn update(
        &mut self,
        region: &Region,
        steps_left: &mut usize,
        change: impl FnMut(&Leaf, &mut usize) -> Result<Leaf, Undetermined>,
    ) -> Result<(), Undetermined> {
        let mut pass = Pass {
            change,
            steps_left,
            done: HashMap::new(),
        };
        self.root = self.rebuild(self.root, region, &mut pass)?;
        Ok(())
    }

    /// It recurses once for each question, and a table has few.
    fn rebuild(
        &mut self,
        vertex: usize,
        region: &Region,
        pass: &mut Pass<'_, impl FnMut(&Leaf, &mut usize) -> Result<Leaf, Undetermined>>,
    ) -> Result<usize, Undetermined> {
        if let Some(&done) = pass.done.get(&(vertex, region.len())) {
            return Ok(done);
        }
        let restricted = region.first().map(|(question, _)| *question);
        let question = match (&self.vertices[vertex], restricted) {
            (Vertex::Leaf(leaf), None) => {
                let leaf = Vertex::Leaf((pass.change)(leaf, pass.steps_left)?);
                let rebuilt = self.vertices.insert_full(leaf).0;
                pass.done.insert((vertex, 0), rebuilt);
                return Ok(rebuilt);
            }
            (Vertex::Leaf(_), Some(question)) => question,
            (Vertex::Branch { question, .. }, _) => restricted.unwrap_or(*question).min(*question),
        };
        spend(pass.steps_left, self.widths[question])?;
        let mut children = Vec::with_capacity(self.widths[question]);
        for answer in 0..self.widths[question] {
            let child = self.child(vertex, question, answer);
            children.push(match region {
                [(first, allowed), ..] if *first == question && !allowed[answer] => child,
                [(first, _), rest @ ..] if *first == question => self.rebuild(child, rest, pass)?,
                _ => self.rebuild(child, region, pass)?,
            });
        }
        let rebuilt = match children.iter().all(|child| *child == children[0]) {
            true => children[0],
            false => {
                self.vertices
                    .insert_full(Vertex::Branch { question, children })
                    .0
            }
        };
        pass.done.insert((vertex, region.len()), rebuilt);
        Ok(rebuilt)
    }

    fn child(&self, vertex: usize, asked: usize, answer: usize) -> usize {
        match &self.vertices[vertex] {
            Vertex::Branch { question, children } if *question == asked => children[answer],
            _ => vertex,
        }
    }

    /// The function's one value, or else the questions that it depends on.
    pub fn value(&self) -> Result<&Leaf, BTreeSet<usize>> {
        if let Vertex::Leaf(leaf) = &self.vertices[self.root] {
            return Ok(leaf);
        }
        let (mut questions, mut seen, mut pending) =
            (BTreeSet::new(), BTreeSet::new(), vec![self.root]);
        while let Some(vertex) = pending.pop() {
            if let Vertex::Branch { question, children } = &self.vertices[vertex] {
                questions.insert(*question);
                pending.extend(children.iter().filter(|child| seen.insert(**child)));
            }
        }
        Err(questions)
    }
}
