//! The keys of a decision draft's files. The reader and the published JSON Schemas both come from
//! these records, and their comments are the schemas' descriptions.

pub mod record;

use serde_json::Value as Json;

use super::report::Report;
use super::{Aggregation, HitPolicy, ValueType};
use crate::finding::Reason;
use crate::yaml::Node;
use record::{
    Choice, Field, Keyed, Later, Lined, Name, OneOrMany, Read, Required, Scalar, ScalarOrFormula,
    Text, record,
};

pub type Cites = Option<OneOrMany<Lined<Citation>>>;

/// The JSON Schema of each kind of file, by its published name.
pub fn schemas() -> [(&'static str, Json); 5] {
    [
        ("table", schemars::schema_for!(Table).to_value()),
        ("workflow", schemars::schema_for!(Workflow).to_value()),
        ("tests", schemars::schema_for!(Vec<TestCase>).to_value()),
        (
            "rules-tests",
            schemars::schema_for!(Vec<FunctionCase>).to_value(),
        ),
        ("provenance", schemars::schema_for!(Provenance).to_value()),
    ]
}

record! {
    /// A decision table: tables/*.dmn.yaml.
    Table as "A table" {
        id: Required<Name>,
        name: Option<Text>,
        /// A label. A date or a number is read as text.
        version: Option<Text>,
        hit_policy: Required<Choice<HitPolicy>>,
        /// Only with COLLECT, over a single output.
        aggregation: Option<Choice<Aggregation>>,
        inputs: Required<Vec<Lined<Input>>>,
        outputs: Required<Vec<Lined<Output>>>,
        rules: Required<Vec<Later<Rule>>>,
        /// The outputs when no rule matches.
        default: Option<Keyed<ScalarOrFormula>>,
        /// The clauses behind the table as a whole. They cover its default.
        cites: Cites,
        /// Where the table comes from, in words.
        source: Option<Text>,
        provenance: Option<Provenance>,
        /// What an import left out or changed. The checks show each to the reviewer.
        import_notes: Option<Vec<Lined<ImportNote>>>,
    }
}

record! {
    Input as "An input" {
        name: Required<Name>,
        /// FEEL over the caller's facts. It defaults to the name.
        expression: Option<Lined<Text>>,
        r#type: Required<Choice<ValueType>>,
        /// The only values allowed.
        values: Option<Lined<Vec<Later<Scalar>>>>,
        nullable: Option<bool>,
        /// Only a person may supply it.
        judgement: Option<bool>,
        cites: Cites,
    }
}

record! {
    Output as "An output" {
        name: Required<Name>,
        r#type: Required<Choice<ValueType>>,
        /// The only values allowed, highest priority first.
        values: Option<Lined<Vec<Later<Scalar>>>>,
        nullable: Option<bool>,
    }
}

record! {
    Rule as "A rule" {
        id: Option<Name>,
        /// FEEL unary tests, by input. An omitted input or "-" matches anything.
        when: Option<Keyed<Scalar>>,
        /// A literal or a formula for every output.
        then: Required<Keyed<ScalarOrFormula>>,
        annotation: Option<Text>,
        cites: Cites,
    }
}

record! {
    /// A computed output.
    Formula as "A computed output" {
        /// FEEL over the table's inputs.
        feel: Required<Text>,
    }
}

record! {
    /// A clause id, an exact quote, or both.
    Citation as "A citation" {
        clause: Option<Text>,
        quote: Option<Text>,
    }
}

record! {
    /// Where a file comes from. FEEL never sees it.
    Provenance as "Provenance" {
        /// The model that wrote the file.
        generated_by: Option<Text>,
        source: Option<Text>,
        source_doc: Option<Text>,
        source_sha256: Option<Text>,
        unmapped: Option<Vec<Lined<Unmapped>>>,
        /// Refused from an agent. From a person it is an unverified claim.
        reviewed_by: Option<Later<Json>>,
        /// As reviewed_by.
        reviewed_at: Option<Later<Json>>,
    }
}

record! {
    /// A clause that no rule expresses, named by its id or a quote.
    Unmapped as "An unmapped entry" {
        clause: Option<Text>,
        quote: Option<Text>,
        /// The clause's words, shown where no source is pinned.
        text: Option<Text>,
        reason: Required<Choice<Reason>>,
        note: Option<Text>,
    }
}

record! {
    /// Something of another tool's file that was left out or changed.
    ImportNote as "An import note" {
        /// Its place in that file.
        at: Option<Text>,
        note: Required<Text>,
        /// It can change an answer, so the signer must waive it.
        changes_answers: Option<bool>,
    }
}

record! {
    /// The decision requirements graph: workflow.yaml.
    Workflow as "A workflow" {
        name: Option<Text>,
        /// A label. A date or a number is read as text.
        version: Option<Text>,
        /// Where the workflow comes from, in words.
        source: Option<Text>,
        provenance: Option<Provenance>,
        /// The facts of record, by name.
        input_data: Option<Keyed<FactOfRecord>>,
        nodes: Required<Vec<Lined<WorkflowNode>>>,
        /// What an import left out or changed. The checks show each to the reviewer.
        import_notes: Option<Vec<Lined<ImportNote>>>,
    }
}

record! {
    /// A fact that the caller supplies. It has a type or a schema.
    FactOfRecord as "A fact of record" {
        r#type: Option<Choice<ValueType>>,
        /// The path of a JSON Schema in the draft, or the schema itself.
        schema: Option<Later<Json>>,
        /// The only values allowed. It goes with a type.
        values: Option<Lined<Vec<Later<Scalar>>>>,
        nullable: Option<bool>,
    }
}

record! {
    /// It has exactly one of decision, expression, edge and todo.
    WorkflowNode as "A node" {
        id: Required<Name>,
        /// The path of a table in the draft.
        decision: Option<Lined<Text>>,
        /// FEEL over the node's inputs.
        expression: Option<Lined<Text>>,
        edge: Option<Edge>,
        /// What an edge node's value must pass.
        gate: Option<Gate>,
        todo: Option<Todo>,
        /// The facts and nodes that it reads.
        inputs: Option<OneOrMany<Lined<Name>>>,
        /// The table recommends, and a person accepts or overrides.
        requires_human: Option<bool>,
        decided_by: Option<Text>,
        cites: Cites,
    }
}

record! {
    /// A value that the caller's own agent produces.
    Edge as "An edge" {
        agent: Required<Text>,
    }
}

record! {
    Gate as "A gate" {
        /// The path of a JSON Schema in the draft, or the schema itself.
        schema: Required<Later<Json>>,
    }
}

record! {
    /// A fact whose origin a person must settle.
    Todo as "A TODO" {
        fact: Required<Text>,
        clause: Option<Lined<Text>>,
        r#type: Option<Choice<ValueType>>,
    }
}

record! {
    /// One case of a test file: tests/*.yaml.
    TestCase as "A test case" {
        name: Required<Text>,
        /// The facts, and any answers that a person would give.
        inputs: Required<Keyed<Json>>,
        /// The outputs, or {error: CODE}, or {status: awaiting_judgement}.
        expect: Required<Later<Json>>,
    }
}

record! {
    /// One case of a rules draft's test file: tests/*.yaml.
    #[expect(dead_code, reason = "“expect” is read from the bare tree, since it can be null")]
    FunctionCase as "A test case" {
        name: Required<Text>,
        function: Required<Text>,
        /// The arguments, by name.
        inputs: Option<Keyed<Json>>,
        /// What the function returns, or {error: CODE}.
        expect: Option<Later<Json>>,
    }
}
