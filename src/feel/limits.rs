//! Every bound on text and on work, so that no draft or fact can exhaust the stack, memory or time.

/// Bytes in one expression or cell.
pub const MAX_TEXT_BYTES: usize = 65_536;
/// Brackets, calls and branches within one another.
pub const MAX_NESTING: usize = 64;
/// The height of a syntax tree, which a chain such as `1 + 1 + 1` adds to without nesting.
pub const MAX_HEIGHT: usize = 200;
/// Variables of one `for`, `some` or `every`.
pub const MAX_LOOP_VARIABLES: usize = 4;
/// Lists and contexts within one another.
pub const MAX_VALUE_DEPTH: usize = 64;
/// Steps in one evaluation: a node evaluated, or an item or run of text read or built.
pub const MAX_STEPS: usize = 1_000_000;
/// The bytes of text that cost one step.
pub const BYTES_PER_STEP: usize = 16;
/// Steps allowed per byte of a constant when it is folded, which keeps parsing linear.
pub const FOLDING_STEPS_PER_BYTE: usize = 16;
/// Bytes in a built string.
pub const MAX_STRING_BYTES: usize = 1_000_000;
/// Items in a built list.
pub const MAX_LIST_ITEMS: usize = 100_000;
/// Bytes in a compiled regular expression.
pub const MAX_PATTERN_BYTES: usize = 1 << 20;
/// Steps spent on checking the patterns that a draft writes out.
pub const MAX_PATTERN_CHECK_STEPS: usize = 20_000_000;
/// Distinct notes kept.
pub const MAX_NOTES: usize = 100;
